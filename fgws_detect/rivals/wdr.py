"""Word-level differential reaction (Mosca, Agarwal, Rando and Groh, ACL 2022).

Departure: the boosted trees are scikit-learn's, not XGBoost's.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.utils.class_weight import compute_sample_weight

from fgws_detect.arrays import Floats, Indices
from fgws_detect.detectors.base import Assessment
from fgws_detect.detectors.splitting import Examples
from fgws_detect.errors import InputError
from fgws_detect.models.answers import Answers
from fgws_detect.text import Edit, Text, apply_edits, fields, find_words

from .base import Rival

_MOST_WORDS = 512


@dataclass(frozen=True)
class Trees:
    """Boosted trees as plain arrays, which outlast scikit-learn's upgrades: a row a tree, and a column a node."""

    feature: Indices
    threshold: Floats
    left: Indices
    right: Indices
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
            children = np.where(goes_left, self.left[trees, nodes], self.right[trees, nodes])
            nodes = np.where(inner, children, nodes)
        return np.asarray(self.value[trees, nodes].sum(axis=1))


class WDRDetector(Rival):
    """The margin with each word in turn made unknown, sorted, into boosted trees. Needs attacks to fit on.

    The model must give scores.
    It takes the parameters of `fgws_detect.detectors.options.DetectorOptions`.

    Examples
    --------
    >>> def model(texts):
    ...     return [0.9 if "good" in text else 0.2 for text in texts]
    >>> texts = [f"Part {n} is good" for n in range(60)] + [f"Part {n} is g00d" for n in range(20)]
    >>> detector = WDRDetector(model).fit(texts, [0] * 60 + [1] * 20)
    >>> detector.predict(["Part one is good", "Part one is g00d"]).tolist()
    [0, 1]
    """

    __module__ = "fgws_detect.rivals"
    kind = "wdr"
    _learned_attributes = ("trees_",)

    def _learn(self, examples: Examples) -> None:
        self._check_has_scores()
        if not examples.attacked.any():
            raise InputError("WDR is trained on attacks: pass y")
        boosting = GradientBoostingClassifier(
            init="zero", max_features="sqrt", random_state=self.random_state
        )
        reactions, _ = self._reactions(examples.texts)
        used = max(1, int(reactions.any(axis=0).sum()))
        weights = compute_sample_weight("balanced", examples.attacked)
        self.trees_ = Trees.from_boosting(boosting.fit(reactions[:, :used], examples.attacked, weights))

    def _assess(self, texts: list[Text]) -> Assessment:
        reactions, answers = self._reactions(texts)
        return Assessment(self.trees_.log_odds(reactions), answers)

    def _reactions(self, texts: list[Text]) -> tuple[Floats, Answers]:
        model = self.model_
        answers = model.decide(texts)
        reactions = np.zeros((len(texts), _MOST_WORDS))
        for row, (text, predicted) in enumerate(zip(texts, self._outcomes(answers).tolist(), strict=True)):
            words = [word for field, side in enumerate(fields(text)) for word in find_words(side, field)]
            words = list(model.within_window(text, words)[:_MOST_WORDS])
            masked = model.ask(
                [apply_edits(text, [Edit(w.start, w.end, model.unknown, w.field)]) for w in words]
            )
            reactions[row, : len(words)] = np.sort(masked.margins(predicted))
        return reactions, answers

    def _state(self) -> dict[str, Any]:
        return asdict(self.trees_)

    def _restore(self, state: dict[str, Any]) -> None:
        self.trees_ = Trees(**state)
