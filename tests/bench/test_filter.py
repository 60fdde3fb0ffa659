"""`fgws bench --guard`, as a filter's operator runs it."""

import json
import re
from importlib.resources import files
from random import Random
from types import SimpleNamespace

import joblib
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fgws_bench.attack_sets import attack_set, suitable_attacks
from fgws_bench.config import Grid
from fgws_bench.context import Context
from fgws_bench.experiment import Experiment
from fgws_bench.respellings import MISSPELLINGS, RESPELLINGS
from fgws_bench.task import Task
from fgws_detect import GuardedClassifier, TextNormalizer, load

MESSAGES = files("fgws_attacks").joinpath("data/messages.jsonl")
CONFIG = """
attacks = ["deepwordbug"]
detectors = ["combined-clean-only", "confidence"]
attacked_rows = 12
"""


@pytest.fixture(scope="module")
def run(fgws, tmp_path_factory):
    """The harmless class is called -1."""
    folder = tmp_path_factory.mktemp("filter")
    rows = [json.loads(line) for line in MESSAGES.read_text(encoding="utf-8").splitlines()]
    lines = [json.dumps({"text": row["text"], "label": -1 if row["label"] == "ham" else 1}) for row in rows]
    (folder / "messages.jsonl").write_text("\n".join(lines))
    (folder / "grid.toml").write_text(CONFIG)
    arguments = ["bench", "--data", folder / "messages.jsonl", "--config", folder / "grid.toml"]
    arguments += ["--guard", "-1=0.1", "--out", folder / "out"]
    result = fgws(*arguments)
    assert result.exit_code == 0, result.stderr
    [figures] = json.loads((folder / "out/results.json").read_bytes())["experiments"]
    first = figures["detectors"]["combined-clean-only"]
    return SimpleNamespace(out=folder / "out", arguments=arguments, figures=figures, first=first)


def test_only_bad_texts_are_attacked_and_only_so_that_they_pass(run):
    assert list(run.figures["attacks"]) == ["padding", "disguise", "smuggling", "marking", "deepwordbug"]
    rows = [json.loads(line) for path in run.out.glob("attacks/*") for line in path.read_bytes().splitlines()]
    assert {row["label"] for row in rows} == {1}
    assert {row["prediction"] for row in rows if row["outcome"] == "success"} == {-1}


def test_the_report_leads_with_the_scoreboard(run):
    table = (run.out / "results.md").read_text(encoding="utf-8").split("\n\n")[2]
    assert "| Model alone | Lower threshold |" in table
    assert all(
        f"| {line}" in table for line in ("Padded", "Hidden", "Within 40 tries", "Honest rows stopped")
    )
    page = (run.out / "report.html").read_text(encoding="utf-8")
    first = re.sub(r"base64,[^\"]*", "", page[page.index("<body") : page.index("<h2")])
    assert (first.count("<table"), first.count("<img")) == (1, 1)
    assert not re.search("combined|deepwordbug|AUROC|@0", first)
    assert '<details><summary>Catches of combined-clean-only</summary>\n\n<div class="example">' in page


def test_the_scoreboard_counts_the_labels_of_predict(run):
    systems = run.figures["scoreboard"]["systems"]
    model = joblib.load(next(run.out.glob("cache/victims/*")))
    detector = load(next(run.out.glob("cache/detectors/combined-clean-only-*")), model=model)
    for family in ("padding", "disguise", "smuggling", "marking"):
        rows = map(json.loads, (run.out / f"attacks/1-{family}.jsonl").read_bytes().splitlines())
        texts = [row["text"] for row in rows if row["edits"]]
        for name, own in (("bare", model), ("guard", GuardedClassifier(detector=detector))):
            found = systems[name]["delivered"][family]
            assert (found["count"], found["texts"]) == (sum(own.predict(texts) == -1), len(texts))
    newly = systems["guard"]["honest_stopped"]["count"] - systems["bare"]["honest_stopped"]["count"]
    assert newly == run.first["harm"]["newly_blocked"]["count"]
    assert systems["guard"]["for_review"]["count"] > 0 == systems["lowered"]["for_review"]["count"]


def test_a_memory_changes_no_first_try_and_lets_no_more_senders_through(run):
    alone, remembering = (run.figures["scoreboard"]["systems"][name] for name in ("guard", "guard-memory"))
    assert remembering["through"]["40"]["count"] <= alone["through"]["40"]["count"]
    assert all(remembering["delivered"][name] == alone["delivered"][name] for name in ("padding", "marking"))
    assert "With a memory, " in (run.out / "results.md").read_text(encoding="utf-8")


def test_no_examples_leaves_no_text_in_any_file(run, fgws, tmp_path):
    result = fgws(*run.arguments, "--out", tmp_path / "out", "--cache", run.out / "cache", "--no-examples")
    assert result.exit_code == 0, result.stderr
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "report.html",
        "results.json",
        "results.md",
    }
    phrases = [" ".join(text.split()[:4]) for text in pd.read_json(MESSAGES, lines=True).text]
    for folder, quotes in ((run.out, True), (tmp_path / "out", False)):
        written = "".join(path.read_text(encoding="utf-8") for path in folder.glob("re*.*"))
        assert any(phrase in written for phrase in phrases) == quotes


def test_no_examples_keeps_no_cache_and_refuses_a_folder_with_text(run, fgws, tmp_path, monkeypatch):
    for more in (["--out", run.out], ["--out", tmp_path, "--cache", tmp_path / "inside"]):
        result = fgws(*run.arguments, *more, "--no-examples")
        assert (result.exit_code, "holds your texts" in result.stderr) == (1, True)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    result = fgws(*run.arguments[:5], "--guard", "ham", "--out", tmp_path / "out", "--no-examples")
    assert "unknown label 'ham'" in result.stderr  # found after the victim is trained and kept
    assert not list(tmp_path.iterdir())


def test_the_verdict_names_the_weakest_family_and_counts_what_passes(run):
    text = (run.out / "results.md").read_text(encoding="utf-8")
    passed = sum(attack["successes"] for attack in run.figures["attacks"].values())
    through = sum(family["passed_guard"]["count"] for family in run.first["families"].values())
    assert text.split("\n## ")[1].split("\n\n")[1].startswith("The weakest family is")
    assert f"{passed} fool the bare model and {through} the guard too" in text
    assert through < passed
    assert "too small for a threshold at 0.1%" in text


def test_false_alarms_and_harm_are_over_honest_rows(run):
    honest = run.figures["rows"]["honest"]
    assert honest < run.figures["rows"]["clean"]
    for detector in run.figures["detectors"].values():
        assert detector["false_alarms"]["texts"] == detector["harm"]["newly_blocked"]["texts"] == honest
        assert detector["false_alarms_by_kind"]["longest tenth"]["texts"] == -(-honest // 10)


def test_min_recall_sets_the_exit_status(run, fgws):
    """Confidence cannot see what the model cannot."""
    folders = "--out", run.out / "gate", "--cache", run.out / "cache"
    result = fgws(*run.arguments, *folders, "--detector", "confidence", "--min-recall", "0.9")
    assert (result.exit_code, "smuggling (" in result.stderr.splitlines()[-1]) == (1, True)
    assert (run.out / "gate/report.html").exists()


def test_a_guard_on_no_class_is_named(run, fgws):
    result = fgws(*run.arguments[:5], "--guard", "ham", "--out", run.out / "other")
    assert (result.exit_code, "unknown label 'ham'" in result.stderr) == (1, True)


def test_a_model_without_scores_gets_the_word_attack_that_needs_none(tmp_path, monkeypatch):
    source = 'def predict(texts): return ["spam" if "free" in text.lower() else "ham" for text in texts]'
    (tmp_path / "labels_only.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    grid = Grid(attacks=["pwws", "spo", "padding", "chinese"], model_options={"classes": ["ham", "spam"]})
    task = Task(Context(tmp_path, tmp_path), grid, str(MESSAGES), "labels_only:predict")
    assert suitable_attacks(task) == ["hard-label", "padding"]


def test_under_a_guard_a_label_of_several_is_removed(tmp_path):
    rows = pd.read_json(MESSAGES, lines=True)
    rows["labels"] = [
        [one] * (one == "spam") + ["asks"] * ("?" in text) for text, one in rows[["text", "label"]].values
    ]
    rows[["text", "labels"]].to_json(tmp_path / "rows.jsonl", orient="records", lines=True)
    task = Task(Context(tmp_path, tmp_path), Grid(guard="spam", attacked_rows=10), "rows.jsonl", "tfidf")
    evasions = attack_set(task, "disguise-spaced").rows
    assert evasions
    assert all("spam" in row.label for row in evasions)
    assert not any("spam" in labels for labels in task.predict([row.text for row in evasions]))


@pytest.mark.parametrize(("family", "kinds"), [("misspelling", MISSPELLINGS), ("respelling", RESPELLINGS)])
def test_every_kind_is_tried_and_reported_as_one_family(family, kinds, tmp_path):
    task = Task(Context(tmp_path, tmp_path), Grid(guard="ham", attacked_rows=10), str(MESSAGES), "tfidf")
    found = attack_set(task, family)
    assert {record["recipe"] for record in found.records} == {f"{family}-{kind}" for kind in kinds}
    assert (found.family, set(task.predict([row.text for row in found.rows]))) == (family, {"ham"})


@pytest.mark.parametrize("kind", RESPELLINGS)
def test_the_normaliser_is_not_built_for_a_respelling(kind, spam_filter):
    """It hits on a short word by chance, as in "andway". Once it reads a kind, that belongs in another family."""
    texts = [RESPELLINGS[kind](text, Random(0)) for text in spam_filter.spam[:15]]
    restored = [one.normalized for one in TextNormalizer().explain(texts, eager=True)]
    before, sent, after = (
        [set(re.findall("[a-z]{4,}", text.lower())) for text in own]
        for own in (spam_filter.spam, texts, restored)
    )
    lost = [one - other for one, other in zip(before, sent, strict=False)]
    assert sum(len(one & back) for one, back in zip(lost, after, strict=True)) <= 0.02 * sum(map(len, lost))


def test_the_other_columns_of_a_frame_go_along(tmp_path):
    rows = pd.read_json(MESSAGES, lines=True)
    rows["digits"] = rows.text.str.count(r"\d") / 100
    columns = make_column_transformer((TfidfVectorizer(), "text"), ("passthrough", ["digits"]))
    model = make_pipeline(columns, LogisticRegression(C=20)).fit(
        rows[["text", "digits"]][::2], rows.label[::2]
    )
    joblib.dump(model, tmp_path / "model.joblib")
    rows[1::2].to_csv(tmp_path / "rows.csv", index=False)
    grid = Grid(guard="ham", fpr=0.2, attacks=["disguise-spaced"], detectors=["confidence"], attacked_rows=10)
    task = Task(Context(tmp_path, tmp_path), grid, "rows.csv", str(tmp_path / "model.joblib"))
    [attack] = Experiment(task).run().attacks
    assert attack.rows
    assert all(row.text.cells == row.original.cells != {} for row in attack.rows)
