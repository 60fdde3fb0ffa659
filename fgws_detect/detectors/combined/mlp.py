"""A small network that scikit-learn fits and that then lives as plain arrays, so that it outlasts upgrades."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats

_CLIP = 5.0
_ON_ONE_THREAD = 2**18
"""OpenBLAS spreads a product with more multiplications over threads. For so little work they only wait, and for long
if other processes have the cores."""
_UPDATES, _MOST_EPOCHS = 1000, 80


@dataclass(frozen=True)
class MLP:
    """One hidden layer. Unlike trees it is smooth, so that rounding in a feature cannot make the score jump."""

    mean: Floats
    scale: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    bias: float
    inputs: list[str] | None = None
    """The names of its features. Format 1 has none, and takes them all in the order given."""

    def refitted(
        self,
        features: Mapping[str, Floats],
        y: NDArray[np.bool_],
        weights: Floats | None,
        *,
        trust: float,
        penalty: float,
        members: int,
        seed: int,
    ) -> "MLP":
        """New networks over the same inputs, laid beside this one. Their mean has the share `trust` of the result."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        X = self.standardised(features)
        batch = min(256, len(X))
        epochs = min(_MOST_EPOCHS, max(5, _UPDATES * batch // len(X)))
        options = {"alpha": penalty, "batch_size": batch, "max_iter": epochs, "learning_rate_init": 0.01}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            # scikit-learn turns Ctrl-C into this warning, and goes on with a half-trained network.
            warnings.filterwarnings("error", "Training interrupted", UserWarning)
            networks = [MLPClassifier((24,), random_state=seed + one, **options) for one in range(members)]
            try:
                fitted = [network.fit(X, y, sample_weight=weights) for network in networks]
            except UserWarning as warning:
                raise warning.__context__ or warning from None
        return replace(
            self,
            hidden=np.hstack([self.hidden, *(one.coefs_[0] for one in fitted)]),
            hidden_bias=np.hstack([self.hidden_bias, *(one.intercepts_[0] for one in fitted)]),
            output=np.hstack(
                [(1 - trust) * self.output, *(trust / members * one.coefs_[1][:, 0] for one in fitted)]
            ),
            bias=(1 - trust) * self.bias + trust * float(np.mean([one.intercepts_[1] for one in fitted])),
        )

    def standardised(self, features: Mapping[str, Floats]) -> Floats:
        X = np.array([features[name] for name in self.inputs or features], dtype=float)
        X -= self.mean[:, None]
        X /= self.scale[:, None]
        return np.minimum(np.maximum(X, -_CLIP, out=X), _CLIP, out=X).T

    def log_odds(self, features: Mapping[str, Floats]) -> Floats:
        X = self.standardised(features)
        log_odds, floor = np.empty(len(X)), -self.hidden_bias
        step = _ON_ONE_THREAD // (1 + self.hidden.size) or 1
        for start in range(0, len(X), step):
            hidden = X[start : start + step] @ self.hidden  # relu(x + b) = max(x, -b) + b
            log_odds[start : start + step] = np.maximum(hidden, floor, out=hidden) @ self.output
        return np.asarray(log_odds + (self.bias + self.hidden_bias @ self.output))
