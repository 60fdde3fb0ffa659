"""A plain callable from a list of texts to scores."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from fgws_detect.errors import InputError
from fgws_detect.text import Text

from .base import Floats, Label, Model, log_of, normalize_logits

_BATCH = 256
_EXPECTED = (
    "the model must return for each text a row of probabilities or logits, "
    "a {label: probability} dict, or the probability of the second of two classes"
)


class FunctionModel(Model):
    rounding = 1e-4  # there may well be a float32 network behind it

    def __init__(self, function: Callable[[list[Text]], Any], classes: Sequence[Label] | None = None) -> None:
        self.function = function
        self._classes = () if classes is None else tuple(np.asarray(classes).tolist())

    @property
    def classes(self) -> tuple[Label, ...]:
        if not self._classes:
            self.log_probs(["text"])
        return self._classes

    def _log_probs(self, texts: list[Text], exact: bool) -> Floats:
        order = np.argsort([len(str(text)) for text in texts], kind="stable")
        batches = (
            [texts[i] for i in order[start : start + _BATCH]] for start in range(0, len(texts), _BATCH)
        )
        return np.vstack([self._ask(batch) for batch in batches])[np.argsort(order)]

    def _ask(self, texts: list[Text]) -> Floats:
        scores = self._table(self.function(texts), len(texts))
        self._classes = self._classes or tuple(range(scores.shape[1]))
        if scores.shape[1] != len(self._classes):
            raise InputError(
                f"the model gave {scores.shape[1]} scores a text for {len(self._classes)} classes"
            )
        # Row by row, so that an answer never depends on the rest of the batch.
        are_probabilities = (scores >= 0).all(axis=1) & np.isclose(scores.sum(axis=1), 1, atol=0.02)
        return normalize_logits(np.where(are_probabilities[:, None], log_of(scores), scores))

    def _table(self, output: Any, count: int) -> Floats:
        try:
            if isinstance(output, list) and output and isinstance(output[0], Mapping):
                self._classes = self._classes or tuple(sorted(output[0]))
                output = [[row[label] for label in self._classes] for row in output]
            given = np.asarray(output.tolist() if hasattr(output, "detach") else output)
            scores = given.astype(float)
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(_EXPECTED) from error
        if scores.ndim not in (1, 2) or len(scores) != count:
            raise InputError(_EXPECTED)
        if scores.size > count:
            return scores
        if given.dtype.kind != "f" or scores.min() < 0 or scores.max() > 1:
            raise InputError(_EXPECTED)
        return np.column_stack([1 - scores, scores])

    def bundle(self, folder: Path) -> str:
        try:
            joblib.dump(self, folder / "model.joblib")
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError("only a function at the top level of a module can be bundled") from error
        return "model.joblib"
