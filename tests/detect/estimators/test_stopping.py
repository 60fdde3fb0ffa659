"""Under a guard, the label that a pipeline acts on never delivers a row that is under review."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fgws_attacks.evasions import evade
from fgws_detect import GuardedClassifier, as_model
from fgws_detect.errors import InputError
from fgws_detect.estimators.stopping import stopped
from fgws_detect.models import Answers

CLEAN = [f"we had {food} on {day}" for food in ("rice", "fish", "soup", "pie") for day in range(1, 16)]
UNREADABLE = "xqzt vbnk wrtp lkjh gfds qwrt zxcv"


def test_padded_spam_is_stopped_unless_the_guard_only_watches(spam_detector, spam_filter):
    padded = [evade("padding-after", text, harmless=spam_filter.ham[-30:]) for text in spam_filter.spam[10:]]
    found = [one.text for one in spam_detector.inspect(padded) if one.reason == "padding"]
    assert len(found) >= 10
    guard, watcher = (GuardedClassifier(detector=spam_detector, on_review=way) for way in (None, "pass"))
    assert {(one.label, one.verdict) for one in guard.inspect(found)} == {("spam", "review")}
    assert (
        set(guard.predict(found))
        == set(guard.classes_[guard.predict_proba(found).argmax(axis=1)])
        == {"spam"}
    )
    assert {(one.label, one.verdict) for one in watcher.inspect(found)} == {("ham", "review")}
    assert np.allclose(watcher.predict_proba(found), spam_filter.model.predict_proba(found))


def test_a_repair_that_the_model_is_unsure_of_still_stops_the_row():
    def model(texts):
        return [0.58 if "idiot" in text else 0.05 for text in texts]

    guard = GuardedClassifier(model, fpr={0: 0.05}).fit(CLEAN)
    (found,) = guard.inspect(["what an id!ot"])
    assert (found.label, found.verdict, found.confidence) == (1, "review", pytest.approx(0.58))
    assert guard.predict_proba(["what an id!ot"]) == pytest.approx(np.array([[0.42, 0.58]]))


def test_it_gets_the_class_of_its_repair_or_else_the_likeliest_other():
    def model(texts):
        return [[0.3, 0.15, 0.55] if "idiot" in text else [0.9, 0.075, 0.025] for text in texts]

    guard = GuardedClassifier(
        as_model(model, classes=["ok", "spam", "abuse"]), fpr={"ok": 0.05}, repair="none"
    )
    texts = ["what an id!ot", UNREADABLE]
    assert guard.fit(CLEAN).predict(texts).tolist() == ["abuse", "spam"]
    assert guard.predict_proba(texts) == pytest.approx(np.array([[0.3, 0.15, 0.55], [0, 0.75, 0.25]]))


def test_with_several_labels_the_guarded_one_is_added():
    def model(texts):
        return [[0.9 if word in text else 0.1 for word in ("prize", "xqzt")] for text in texts]

    guard = GuardedClassifier(as_model(model, classes=["spam", "odd"], multi_label=True), fpr={"spam": 0.05})
    (found,) = guard.fit(CLEAN).inspect([UNREADABLE])
    assert (found.inspection.prediction, found.label, found.verdict) == (["odd"], ["spam", "odd"], "review")
    assert (guard.predict_proba([UNREADABLE]) > 0.5).tolist() == guard.predict([UNREADABLE]).tolist()


def test_a_model_that_gives_only_labels():
    def model(texts):
        return ["spam" if "prize" in text else "ham" for text in texts]

    guard = GuardedClassifier(as_model(model, classes=["ham", "spam"]), fpr={"ham": 0.05}).fit(CLEAN)
    assert guard.predict([UNREADABLE, "your pr1ze", CLEAN[0]]).tolist() == ["spam", "spam", "ham"]


@pytest.mark.parametrize(
    "row", [None, 7, "Claim your prize" + " " * 2_000_001], ids=["null", "number", "long"]
)
def test_a_row_that_cannot_be_scored_is_stopped_or_else_an_error(row, spam_detector):
    rows = ["See you at six", row]
    assert GuardedClassifier(detector=spam_detector).predict(rows).tolist() == ["ham", "spam"]
    with pytest.raises(InputError, match="row 1: "):
        GuardedClassifier(detector=spam_detector, on_review="pass").predict(rows)


def test_with_no_guard_review_keeps_the_models_label():
    guard = GuardedClassifier(lambda texts: [0.05] * len(texts)).fit(CLEAN)
    assert [(one.label, one.verdict) for one in guard.inspect([UNREADABLE])] == [(0, "review")]
    with pytest.raises(InputError, match="which classes let it through"):
        guard.set_params(on_review="stop").predict([UNREADABLE])


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(0, 10_000), st.integers(2, 5))
def test_no_stopped_answer_is_or_favours_a_guarded_class(seed, classes):
    random = np.random.default_rng(seed)
    guarded = random.permutation(np.arange(classes) < random.integers(1, classes))
    bare, repaired = (Answers.likeliest(np.log(random.dirichlet([0.5] * classes, 20))) for _ in range(2))
    answers = stopped(bare, repaired, guarded, np.ones(20, dtype=bool))
    assert not guarded[answers.predicted].any()
    assert (answers.log_probs.argmax(axis=1) == answers.predicted).all()
    assert np.exp(answers.log_probs).sum(axis=1) == pytest.approx(1)
