import pickle
from functools import partial

import numpy as np
import pytest
from sklearn.base import clone

from fgws_attacks import calibrate
from fgws_detect import GuardedClassifier, as_model
from fgws_detect.errors import InputError


def test_it_undoes_flips_and_spares_clean_text(calibrated, review_sample, review_attacks):
    guard = GuardedClassifier(detector=calibrated)
    verdicts = guard.inspect([result.text for result in review_attacks])
    undone = np.array(
        [one.label == result.label for one, result in zip(verdicts, review_attacks, strict=True)]
    )
    assert undone.mean() > 0.1
    assert {one.verdict for one, is_undone in zip(verdicts, undone, strict=True) if not is_undone} == {
        "review"
    }
    assert guard.score(review_sample.texts[200:], review_sample.labels[200:]) > 0.95


def test_every_row_gets_a_label_and_a_verdict(calibrated, review_attacks):
    guard = pickle.loads(pickle.dumps(clone(GuardedClassifier(detector=calibrated))))
    rows = [None, review_attacks[0].original, *(result.text for result in review_attacks[:20])]
    verdicts = guard.inspect(rows)
    with pytest.warns(UserWarning, match="1 of 22 rows could not be scored"):
        assert [verdict.label for verdict in verdicts] == guard.predict(rows).tolist()
    assert [verdict.verdict for verdict in verdicts[:2]] == ["review", "clean"]
    assert "repaired" in {verdict.verdict for verdict in verdicts}


@pytest.mark.parametrize("calibrator", [None, partial(calibrate, recipes=["deepwordbug"])])
def test_it_fits_a_model_and_calibrates_on_other_rows(calibrator, review_model, review_sample):
    unfitted = clone(review_model)
    guard = GuardedClassifier(unfitted, calibrator=calibrator).fit(review_sample.texts, review_sample.labels)
    assert not hasattr(unfitted, "classes_")
    assert len(guard.detector_.train) == 270
    assert np.allclose(guard.predict_proba(review_sample.texts[:5]).sum(axis=1), 1)
    assert guard.score(review_sample.texts, review_sample.labels) > 0.85


def test_an_unfitted_model_needs_labels(review_model, review_sample):
    with pytest.raises(InputError, match="y must hold"):
        GuardedClassifier(clone(review_model)).fit(review_sample.texts)


def test_a_given_rate_is_used_on_a_copy(spam_detector, spam_filter):
    guard = GuardedClassifier(detector=spam_detector, fpr=0.5)
    flags = [one.inspection.flag for one in guard.inspect(spam_filter.ham)]
    assert sum(flags) > 3 * spam_detector.predict(spam_filter.ham).sum()
    assert (guard.detector_.fpr, spam_detector.fpr) == ({"ham": 0.5}, {"ham": 0.05})


def test_a_rate_that_cannot_be_used_is_warned_of(spam_detector):
    with pytest.warns(UserWarning, match="fpr cannot be used.*999 clean texts"):
        assert GuardedClassifier(detector=spam_detector, fpr=0.001).fit(["a"]).detector_ is spam_detector


def test_an_unknown_kind_of_repair_is_refused(spam_detector):
    with pytest.raises(InputError, match="all, disguises, none"):
        GuardedClassifier(detector=spam_detector, repair="typos").inspect(["a"])


def test_several_labels_a_text():
    def model(texts):
        return [[0.9 if word in text else 0.1 for word in ("prize", "urgent")] for text in texts]

    clean = [f"See you at {hour} on {day}" for hour in range(24) for day in ("Monday", "Friday")]
    adapted = as_model(model, classes=["spam", "rush"], multi_label=True)
    guard = GuardedClassifier(adapted, fpr={"spam": 0.05}).fit(clean)
    (found,) = guard.inspect(["An urgent pr1ze"])
    assert (found.inspection.prediction, found.label, found.verdict) == (
        ["rush"],
        ["spam", "rush"],
        "repaired",
    )
    assert guard.predict(["An urgent pr1ze", clean[0]]).tolist() == [[1, 1], [0, 0]]
    assert guard.predict_proba(clean[:1]) == pytest.approx(np.array([[0.1, 0.1]]))
