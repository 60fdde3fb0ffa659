import pickle
from functools import partial

import numpy as np
import pytest
from sklearn.base import clone

from fgws_attacks import calibrate
from fgws_detect import GuardedClassifier
from fgws_detect.errors import InputError


def test_it_undoes_flips_and_spares_clean_text(calibrated, review_sample, review_attacks):
    guard = GuardedClassifier(detector=calibrated)
    verdicts = guard.inspect([result.text for result in review_attacks])
    undone = np.array(
        [one.label == result.label for one, result in zip(verdicts, review_attacks, strict=True)]
    )
    assert undone.mean() > 0.25
    assert {one.verdict for one, is_undone in zip(verdicts, undone, strict=True) if not is_undone} == {
        "review"
    }
    assert guard.score(review_sample.texts[200:], review_sample.labels[200:]) > 0.95


def test_every_row_gets_a_label_and_a_verdict(calibrated, review_attacks):
    guard = pickle.loads(pickle.dumps(clone(GuardedClassifier(detector=calibrated))))
    rows = [None, review_attacks[0].original, *(result.text for result in review_attacks[:20])]
    verdicts = guard.inspect(rows)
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
