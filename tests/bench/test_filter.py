"""`fgws bench --guard`, as a filter's operator runs it."""

import json
from importlib.resources import files
from types import SimpleNamespace

import pytest

from fgws_bench.attack_sets import suitable_attacks
from fgws_bench.config import Grid
from fgws_bench.context import Context
from fgws_bench.task import Task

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


def test_the_verdict_leads_with_the_weakest_family_and_counts_what_passes(run):
    text = (run.out / "results.md").read_text(encoding="utf-8")
    passed = sum(attack["successes"] for attack in run.figures["attacks"].values())
    through = sum(family["passed_guard"]["count"] for family in run.first["families"].values())
    assert text.split("\n\n")[3].startswith("The weakest family is")
    assert f"{passed} pass the bare model and {through} pass the guard" in text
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
