"""Boosted trees that scikit-learn fits and that then live as plain arrays, so that they outlast its upgrades."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.models.base import Floats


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
