import csv
import json

import joblib
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from fgws_attacks.engine import AttackResult
from fgws_attacks.recipes import all_recipes
from fgws_attacks.reporting.display import difference
from fgws_attacks.reporting.journal import Journal
from fgws_attacks.reporting.metrics import Metrics
from fgws_attacks.reporting.quality import MEASURES
from fgws_attacks.reporting.records import from_record, to_record
from fgws_attacks.settings import Settings
from fgws_detect.cli.main import main
from fgws_detect.languages import get_language
from fgws_detect.text import Edit, apply_edits


@pytest.fixture
def fgws(tmp_path, monkeypatch, review_model, review_sample):
    monkeypatch.chdir(tmp_path)
    joblib.dump(review_model, "model.joblib")
    with open("in.csv", "w", newline="") as file:
        rows = zip(review_sample.texts[:12], review_sample.labels, strict=False)
        csv.writer(file).writerows([("text", "label"), *rows, ("", "positive")])

    def run(arguments, source="in.csv"):
        return CliRunner().invoke(main, ["attack", source, "--model", "model.joblib", *arguments.split()])

    return run


@pytest.fixture
def interrupt(monkeypatch):
    """Makes the next run stop as it is about to write its sixth row."""
    append = Journal.append

    def stop_once(journal, result):
        if result.source_row == 5:
            monkeypatch.setattr(Journal, "append", append)
            raise KeyboardInterrupt
        append(journal, result)

    return lambda: monkeypatch.setattr(Journal, "append", stop_once)


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def success(original, *edits, queries=10):
    text = apply_edits(original, edits)
    return AttackResult(0, original, text, 1, "pwws", "success", 0, queries, edits, 0.9, 0.3)


def test_every_row_is_written_with_its_edits(fgws, tmp_path):
    done = fgws("--out out.jsonl --show 2 --summary figures.json --sample judge.csv --sample-size 3")
    rows = read(tmp_path / "out.jsonl")
    assert [row["source_row"] for row in rows] == list(range(13))
    assert rows[12]["outcome"] == "skipped"
    for row in rows[:12]:
        assert row["text"] == apply_edits(row["original"], [Edit(**edit) for edit in row["edits"]])
    wins = {row["text"] for row in rows if row["outcome"] == "success"}
    assert json.loads((tmp_path / "figures.json").read_text())["success_rate"] == len(wins) / 12
    assert done.stdout == ""
    assert "Success rate" in done.stderr
    assert done.stderr.count("row ") >= 2
    judged = list(csv.DictReader((tmp_path / "judge.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert len(wins & {row["text"] for row in judged}) == 3
    assert "label" not in judged[0]
    assert {p.name for p in tmp_path.iterdir()} == {
        "in.csv",
        "model.joblib",
        "out.jsonl",
        "figures.json",
        "judge.csv",
    }


def test_standard_output_and_parquet_hold_the_same_rows(fgws, tmp_path):
    piped = [json.loads(line) for line in fgws("--out - --limit 4").stdout.splitlines()]
    fgws("--out out.parquet --limit 4")
    assert len(piped) == 4
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == piped


@pytest.mark.parametrize(
    ("out", "journal"), [("out.jsonl", "out.jsonl"), ("out.csv", "out.csv.partial.jsonl")]
)
def test_an_interrupted_run_ends_as_an_unbroken_one(out, journal, fgws, interrupt, tmp_path):
    whole = fgws(f"--recipe random --out whole-{out}")
    interrupt()
    assert fgws(f"--recipe random --out {out}").exit_code == 1
    assert len(read(tmp_path / journal)) == 5
    with (tmp_path / journal).open("a") as file:
        file.write('{"source_row": 5, "orig')
    resumed = fgws(f"--recipe random --out {out}")
    assert (tmp_path / out).read_bytes() == (tmp_path / f"whole-{out}").read_bytes()
    figures = whole.stderr.partition("Queries in this run")[0]
    assert resumed.stderr.startswith("Going on after the 5 rows of an interrupted run.\n" + figures)
    assert not list(tmp_path.glob(f"{out}.*"))


def test_an_unfinished_run_is_not_mixed_with_another(fgws, interrupt, tmp_path):
    interrupt()
    fgws("--out out.jsonl")
    assert "another --seed" in fgws("--out out.jsonl --seed 1").stderr
    (tmp_path / "other.txt").write_text("A good film\n")
    assert "another row 0" in fgws("--out out.jsonl", "other.txt").stderr
    assert len(read(tmp_path / "out.jsonl")) == 5
    assert fgws("--out out.jsonl --seed 1 --restart").exit_code == 0
    assert len(read(tmp_path / "out.jsonl")) == 13


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--recipe nope", "unknown recipe"),
        ("--text-column review", "review"),
        ("--target neutral", "unknown label"),
        ("--recipe pso --hownet nowhere", "--hownet"),
        ("--summary in.csv", "also an input"),
        ("--sample out.jsonl", "different files"),
        ("--language zh --measure grammar", "language en only"),
    ],
)
def test_bad_input_gets_one_line_and_costs_no_file(arguments, message, fgws, tmp_path):
    (tmp_path / "out.jsonl").write_text("earlier")
    done = fgws(f"--out out.jsonl {arguments}")
    assert (done.exit_code, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr
    assert (tmp_path / "out.jsonl").read_text() == "earlier"


def test_a_broken_line_is_skipped_and_a_bad_label_is_located(fgws, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "A fine film"}\n{"text": \n')
    broken = json.loads(fgws("--out -", "a.jsonl").stdout.splitlines()[1])
    assert broken["outcome"] == "skipped"
    assert "JSON" in broken["reason"]
    (tmp_path / "b.csv").write_text("text,label\nA fine film,positive\nA film,n/a\n")
    assert "row 1: unknown label 'n/a'" in fgws("--out -", "b.csv").stderr


def test_the_list_says_what_is_at_hand(hownet):
    def listing(folder):
        lines = CliRunner().invoke(main, ["attack", "--list", "--hownet", folder]).stdout.splitlines()
        return {head.split()[0]: needs.strip() for head, needs in zip(lines[::2], lines[1::2], strict=True)}

    assert listing(hownet).keys() == all_recipes().keys()
    assert listing(hownet)["pso"].endswith("needs HowNet; ready")
    assert "not at hand" in listing("nowhere")["pso"]
    assert listing("nowhere")["spo"].endswith("ready, without HowNet")


def test_a_pair_has_columns_for_its_second_side():
    result = success(("a b", "c d"), Edit(0, 1, "x"), Edit(2, 3, "y", 1))
    record = to_record(result)
    assert (record["text"], record["text_pair"], record["original_pair"]) == ("x b", "c y", "c d")
    assert record["pair_edits"] == [{"start": 2, "end": 3, "replacement": "y"}]
    assert from_record(record) == result


def test_figures_by_hand():
    results = [
        success("it is a good film", Edit(6, 12, "an epic")),
        AttackResult(1, "x", "x", 1, "pwws", "budget", 1, 30, (), 0.9, 0.7),
        AttackResult(2, "x", "x", 1, "pwws", "skipped", 0, 1),
        AttackResult(3, None, None, None, "pwws", "skipped"),
    ]
    expected = {
        "rows": 4,
        "success_rate": 1 / 2,
        "accuracy_before": 2 / 3,
        "accuracy_under_attack": 1 / 3,
        "confidence_drop": 0.4,
        "queries": 20,
        "queries_of_failures": 30,
        "share_of_words_changed": 1 / 5,
        "edit_distance": 5,
        "jaccard": 3 / 7,
    }
    figures = Metrics(get_language("en")).add(results).figures()
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_measures_on_request_see_the_damage():
    measures = [measure(Settings()) for measure in MEASURES.values()]
    assert Metrics(get_language("en"), measures).figures()["perplexity_after"] is None
    result = success("This is a good film.", Edit(10, 14, "gxod"))
    figures = Metrics(get_language("en"), measures).add([result]).figures()
    assert figures["perplexity_after"] > 3 * figures["perplexity_before"]
    assert figures["grammar_error_increase"] == 1
    assert 0.3 < figures["similarity"] < 0.95


def test_a_difference_cannot_drive_the_terminal():
    shown = difference("\x1b[2J [red]good", [Edit(10, 14, "go\u200bod")])
    assert shown.plain == "\\x1b[2J [red][good → go\\u200bod]"
    assert [span.style for span in shown.spans] == ["red", "bold green"]
