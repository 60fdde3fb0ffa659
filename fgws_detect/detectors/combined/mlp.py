"""A small network that scikit-learn fits and that then lives as plain arrays, so that it outlasts upgrades."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fgws_detect.models.base import Floats

_CLIP = 5.0
_UPDATES = 2500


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

    @classmethod
    def fit(
        cls,
        features: Mapping[str, Floats],
        y: NDArray[np.bool_],
        weights: Floats | None,
        *,
        penalty: float,
        members: int,
        seed: int,
    ) -> "MLP":
        """The mean of several small networks, laid side by side as one."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        X = np.column_stack(list(features.values()))
        mean, scale = X.mean(axis=0), np.where(X.std(axis=0) > 1e-6, X.std(axis=0), np.inf)
        batch = min(256, len(X))
        epochs = min(200, max(5, _UPDATES * batch // len(X)))
        options = {"alpha": penalty, "batch_size": batch, "max_iter": epochs, "learning_rate_init": 0.005}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            fitted = [
                MLPClassifier((24,), random_state=seed + member, **options).fit(
                    np.clip((X - mean) / scale, -_CLIP, _CLIP), y, sample_weight=weights
                )
                for member in range(members)
            ]
        return cls(
            mean,
            scale,
            np.hstack([one.coefs_[0] for one in fitted]),
            np.hstack([one.intercepts_[0] for one in fitted]),
            np.hstack([one.coefs_[1][:, 0] for one in fitted]) / members,
            float(np.mean([one.intercepts_[1] for one in fitted])),
            list(features),
        )

    def log_odds(self, features: Mapping[str, Floats]) -> Floats:
        X = np.array([features[name] for name in self.inputs or features], dtype=float).T
        inputs = np.clip((X - self.mean) / self.scale, -_CLIP, _CLIP)
        result: Floats = np.maximum(inputs @ self.hidden + self.hidden_bias, 0) @ self.output + self.bias
        return result
