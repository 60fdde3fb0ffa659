import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

from fgws_detect.detectors.combined.prior import untrained


def test_an_interrupt_ends_the_fit_and_leaves_no_half_trained_network(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    features, y = {"a": np.arange(40.0)}, np.arange(40) > 20
    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        untrained(features, ~y, {}).refitted(features, y, None, trust=0.4, penalty=1, members=1, seed=0)
