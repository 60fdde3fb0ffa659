"""Small models that scikit-learn fits and that then live as plain arrays, so that they outlast its upgrades."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from fgws_detect.models.base import Floats

_CLIP = 5.0
_UPDATES = 2500


@dataclass(frozen=True)
class Network:
    """One hidden layer. Unlike trees it is smooth, so that rounding in a feature cannot make the score jump."""

    mean: Floats
    scale: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    bias: float

    @classmethod
    def fit(
        cls,
        X: Floats,
        y: NDArray[np.bool_],
        weights: Floats | None,
        *,
        penalty: float,
        members: int,
        seed: int,
    ) -> "Network":
        """The mean of several small networks, laid side by side as one."""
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
        )

    def log_odds(self, X: Floats) -> Floats:
        inputs = np.clip((X - self.mean) / self.scale, -_CLIP, _CLIP)
        result: Floats = np.maximum(inputs @ self.hidden + self.hidden_bias, 0) @ self.output + self.bias
        return result


@dataclass(frozen=True)
class Trees:
    """A sum of regression trees. Each array has a row for each tree and a column for each node."""

    feature: NDArray[np.intp]
    threshold: Floats
    left: NDArray[np.intp]
    right: NDArray[np.intp]
    value: Floats

    @classmethod
    def from_boosting(cls, boosting: Any) -> "Trees":
        """From a binary `GradientBoostingClassifier(init="zero")`."""
        trees = [estimator.tree_ for estimator in boosting.estimators_[:, 0]]
        width = max(tree.node_count for tree in trees)

        def table(name: str) -> Any:
            return np.array([np.resize(getattr(tree, name).ravel(), width) for tree in trees])

        names = ("feature", "threshold", "children_left", "children_right")
        feature, threshold, left, right = map(table, names)
        return cls(np.maximum(feature, 0), threshold, left, right, table("value") * boosting.learning_rate)

    def log_odds(self, X: Floats) -> Floats:
        values = X.astype(np.float32)  # as scikit-learn compares them
        rows, trees = np.arange(len(X))[:, None], np.arange(len(self.left))
        nodes = np.zeros((len(X), len(trees)), dtype=np.intp)
        while (inner := self.left[trees, nodes] >= 0).any():
            goes_left = values[rows, self.feature[trees, nodes]] <= self.threshold[trees, nodes]
            nodes = np.where(
                inner, np.where(goes_left, self.left[trees, nodes], self.right[trees, nodes]), nodes
            )
        result: Floats = self.value[trees, nodes].sum(axis=1)
        return result
