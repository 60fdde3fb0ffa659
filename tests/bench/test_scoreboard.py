"""The scoreboard's systems, rounds and words."""

from importlib.resources import files
from random import Random

import numpy as np
import pytest

from fgws_attacks import attack
from fgws_attacks.evasions import evade
from fgws_bench.config import Grid
from fgws_bench.context import Context
from fgws_bench.experiment import Experiment
from fgws_bench.fitting import Fitter
from fgws_bench.report.examples import Piece, _repair
from fgws_bench.report.scoreboard import beaten, board, lead, table
from fgws_bench.scoreboard.rounds import Rounds, first_arrivals, senders
from fgws_bench.scoreboard.systems import SYSTEMS, Contest, Judged, System, threshold_at
from fgws_bench.scoring import Scorer
from fgws_bench.statistics import rate
from fgws_bench.task import Task
from fgws_detect import GuardedClassifier
from fgws_detect.inspection import Inspection, Suspect

MESSAGES = str(files("fgws_attacks").joinpath("data/messages.jsonl"))
GRID = Grid(guard="ham", fpr=0.1, attacks=["disguise-spaced"], detectors=["confidence"], attacked_rows=8)


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scoreboard")
    return Contest(Scorer(Fitter(Task(Context(folder, folder), GRID, MESSAGES, "tfidf"))), "confidence")


def stopping(rule):
    return lambda texts: Judged(np.array(list(map(rule, texts))), np.zeros(len(texts), dtype=bool))


@pytest.mark.parametrize("seed", range(20))
def test_a_threshold_stops_as_many_as_are_allowed_and_no_more(seed):
    random = Random(seed)
    scores = np.array([random.randrange(30) for _ in range(random.randint(1, 50))], dtype=float)
    allowed = random.randint(0, len(scores))
    threshold = threshold_at(scores, allowed / len(scores))
    assert sum(scores > threshold) <= allowed
    assert sum(scores >= threshold) > allowed or allowed == len(scores)


def test_senders_try_in_rounds_until_they_are_through():
    seen = []
    judge = stopping(lambda text: seen.append(text) or text.islower())
    assert first_arrivals(judge, [["a", "B", "c"], ["D", "e"], ["f"], ["g", "h", "I"]]) == [2, 1, np.inf, 3]
    assert seen == list("aDfgBhI")


def test_the_senders_are_those_of_the_recipe(contest):
    task, sent = contest.task, senders(contest.task)
    options = {"budget": 41, "target": "ham", "harmless_texts": task.honest.texts}
    results = attack(task.model, *task.attackable.first(8), "retry", **options)
    arrivals = first_arrivals(contest.bare(None), sent)
    assert arrivals == [one.queries - 1 if one.outcome == "success" else np.inf for one in results]
    assert [own[one.queries - 2] for own, one in zip(sent, results, strict=True)] == [r.text for r in results]


@pytest.mark.parametrize("name", ["lowered", "normalized", "characters", "characters-trained"])
def test_a_rival_costs_as_many_honest_calibration_rows_as_the_guard(name, contest):
    honest = [text for text, label in zip(*contest.task.calibration, strict=True) if label == "ham"]
    assert SYSTEMS[name].start(contest, None)(honest).stopped.sum() == contest.guard_stops.sum() > 0


def test_the_character_model_never_learns_from_the_family_tested_or_from_test_rows(contest, monkeypatch):
    task, attacked = contest.task, {}
    monkeypatch.setattr(task, "attack", lambda part, rows, family, _: attacked.update({family: part}) or [])
    Contest(contest.scorer, "confidence").trained_characters("padding")
    assert set(attacked) == {"disguise", "smuggling", "marking", "misspelling", "respelling"}
    assert all(set(part.texts) == set(task.train.texts) for part in attacked.values())


def test_the_hardened_model_has_a_guard_of_its_own_and_leaves_the_victim_alone(contest):
    task, hardened = contest.task, contest.hardened
    texts = [evade("disguise-dotted", text) for text in task.attackable.texts]
    bare, alone, guarded = (
        SYSTEMS[name].start(contest, "disguise")(texts).stopped.sum()
        for name in ("bare", "hardened", "hardened-guard")
    )
    assert bare < alone <= guarded == hardened.guard(None)(texts).stopped.sum()
    assert hardened.task.model.estimator.hardening_report_["rows"] == len(task.train.texts)
    fitter = hardened.scorer.fitter
    assert fitter.detector(fitter.plan("confidence")).model_ is hardened.task.model is not task.model


def test_a_system_with_a_memory_meets_the_honest_rows_after_the_senders(contest):
    def start(contest, family):
        seen = []
        return stopping(lambda text: seen.append(text) or len(seen) > 3)

    figures = Rounds(contest, contest.task.report, []).figures(System("Tired", "", start))
    assert [own["count"] for own in figures["through"].values()] == [3, 3, 3]
    assert figures["honest_stopped"]["value"] == 100


def test_a_detector_that_cannot_have_a_memory_leaves_its_column_out(contest):
    figures = Experiment(contest.task).run().figures
    assert list(board([figures]).systems) == [name for name in SYSTEMS if name != "guard-memory"]
    assert "Guard + memory was not run: a memory needs an AdversarialDetector" in " ".join(figures["notes"])


def test_a_memory_catches_up_on_the_rows_whose_verdicts_came_from_the_cache(contest, monkeypatch):
    fit, calls, inspect = contest.scorer.fitter.plan("combined-clean-only"), [], GuardedClassifier.inspect

    def noting(guard, texts):
        calls.append((len(guard.memory), list(texts)))
        return inspect(guard, texts)

    monkeypatch.setattr(GuardedClassifier, "inspect", noting)
    ham, (spam, *_) = contest.task.honest.texts[:2], contest.task.attackable.texts
    for rounds in ([[ham[0]], [ham[1]]], [[ham[0]], [ham[1]], [spam]]):
        last = list(map(contest.scorer.remembering(fit), rounds))[-1]
    assert calls == [(0, ham[:1]), (1, ham[1:]), (0, [*ham, spam])]
    assert [one.label for one in last] == ["spam"]


def test_a_model_of_the_users_with_labels_only_and_no_training_text(tmp_path, monkeypatch):
    source = """def predict(texts):
    assert all(len(text) < 700 for text in texts), "too long"
    return ["spam" if any(map(str.isdigit, text)) or "!" in text else "ham" for text in texts]"""
    (tmp_path / "own_filter.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    grid = GRID.model_copy(
        update={"model_options": {"classes": ["ham", "spam"]}, "detectors": ["combined-clean-only"]}
    )
    figures = (
        Experiment(Task(Context(tmp_path, tmp_path), grid, MESSAGES, "own_filter:predict")).run().figures
    )
    not_run = ("lowered", "hardened", "hardened-guard")
    assert list(board([figures]).systems) == [name for name in SYSTEMS if name not in not_run]
    notes = " ".join(figures["notes"])
    assert "Lower threshold was not run: the model gives only labels" in notes
    assert "Hardened was not run: it needs a scikit-learn pipeline" in notes
    assert "The character models learnt from only 106 rows" in notes


def experiment(texts, **systems):
    """Each system is the counts of padded rows delivered, senders through, honest rows stopped and reviews."""

    def figures(name, *counts):
        padded, through, honest, review = (rate([True] * one + [False] * (texts - one)) for one in counts)
        return {
            "title": name,
            "is_ours": name == "guard",
            "delivered": {"padding": padded},
            "through": dict.fromkeys(("1", "10", "40"), through),
            "through_by_try": [through["value"]] * 40,
            "honest_stopped": honest,
            "for_review": review,
        }

    scoreboard = {"systems": {name: figures(name, *counts) for name, counts in systems.items()}}
    return {"data": "sms", "victim": "tfidf", "scoreboard": scoreboard}


def test_each_filter_counts_alike_in_the_mean():
    small = experiment(100, bare=(90, 100, 0, 0), guard=(10, 20, 1, 1))
    large = experiment(1000, bare=(700, 1000, 10, 0), lowered=(1, 1, 1, 0), guard=(10, 400, 20, 20))
    mean = board([small, {"scoreboard": None}, large])
    rows = {row[0]: row[1:] for row in table(mean, hints=False).rows}
    assert (rows["Padded"], rows["Rows for review, in 1,000"]) == (["80%", "5.5%"], ["0", "15"])
    assert lead(mean)[:3] == [
        "30% of senders get past the guard at the first try, 30% within 10 tries and 30% within 40 tries.",
        "Past the model alone it is 100%, 100% and 100%.",
        "The guard stops 1.5% of honest rows, and the model alone 0.5%.",
    ]
    assert mean.curves["guard"] == [30] * 40
    assert beaten(mean) == ["No simpler defence lets less through than the guard, on any line."]


def test_every_rival_that_beats_the_guard_is_named():
    systems = {
        "bare": (9, 9, 0, 0),
        "lowered": (2, 1, 1, 0),
        "characters": (1, 1, 1, 0),
        "guard": (3, 1, 1, 1),
    }
    assert beaten(board([experiment(10, **systems)])) == [
        "“characters” beats the guard on padded rows (1 of 10 against 3 of 10).",
        "On some of those, so does “lowered”.",
    ]


def test_a_reading_is_not_shown_as_a_repair():
    suspects = (
        Suspect(0, 4, "fr33", "free", kind="restoration"),
        Suspect(6, 10, "c4sh", "cash", kind="reading"),
    )
    assert _repair(Inspection("fr33 #c4sh", suspects=suspects))[:2] == [
        Piece("", "fr33", "free", is_reading=False),
        Piece(" #", "c4sh", "cash", is_reading=True),
    ]
