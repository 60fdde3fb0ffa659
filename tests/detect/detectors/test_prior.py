import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fgws_detect.detectors.combined.checks import Learned
from fgws_detect.detectors.combined.prior import prior, shipped, trust
from fgws_detect.detectors.combined.word_model import FEATURES


def test_the_shipped_weights_are_for_todays_features(spam_detector):
    (learned,) = (check for check in spam_detector.score_.checks if isinstance(check, Learned))
    for name, inputs in (
        ("words", FEATURES),
        ("first", learned.first.inputs),
        ("second", learned.second.inputs),
    ):
        assert list(shipped()[name]["spread"]) == [one for one in inputs if "spotted" not in one]


def test_without_its_inputs_only_the_cues_count():
    features = {"own.first": np.array([-1.0, 1.0]), "own.other": np.array([5.0, 0.0])}
    mlp = prior("first", features, np.ones(2, dtype=bool), ["own.first"])
    # Standardised they are -1 and 1; counted from -0.5, that is 0 and 1.5; and the clean mean is taken off.
    assert mlp.log_odds(features) == pytest.approx([-0.75, 0.75])


def test_a_few_misleading_attacks_cannot_overturn_it():
    random, attacked = np.random.default_rng(0), np.arange(200) < 20
    misleading, true = ({"own.cue": random.normal(size=200) + shift * attacked} for shift in (-2, 2))
    start = prior("first", misleading, ~attacked, ["own.cue"])

    def area(share):
        mlp = start.refitted(misleading, attacked, None, trust=share, penalty=1.0, members=1, seed=0)
        return roc_auc_score(attacked, mlp.log_odds(true))

    assert area(1) < 0.5
    assert area(trust(20)) > 0.85
