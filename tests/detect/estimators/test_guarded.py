import pickle
from functools import partial

import numpy as np
import pytest
from sklearn.base import clone

from fgws_attacks import calibrate
from fgws_detect import GuardedClassifier
from fgws_detect.errors import InputError
from fgws_detect.inspection import Inspection
from fgws_detect.rivals import ConfidenceDetector


def test_it_undoes_flips_and_spares_clean_text(calibrated, review_sample, review_attacks):
    guard = GuardedClassifier(detector=calibrated)
    assert guard.score([r.text for r in review_attacks], [r.label for r in review_attacks]) > 0.6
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


@pytest.mark.parametrize(
    ("p_value", "repaired", "label", "verdict"),
    [(0.04, "bad", 0, "repaired"), (0.04, "so-so", 1, "review"), (0.005, "so-so", 0, "repaired")],
)
def test_a_weak_flag_needs_a_convincing_repair(p_value, repaired, label, verdict):
    chances = {"good": 0.99, "bad": 0.01, "so-so": 0.3}
    detector = ConfidenceDetector(lambda texts: [chances.get(text, 0.5) for text in texts]).fit(["good"] * 19)
    detector.inspect = lambda texts: [Inspection("good", True, 1.0, p_value, 1, (), repaired, 0)]
    (found,) = GuardedClassifier(detector=detector, normalize=False).inspect(["good"])
    assert (found.label, found.verdict) == (label, verdict)
