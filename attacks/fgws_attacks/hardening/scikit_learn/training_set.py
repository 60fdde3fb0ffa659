"""A model with its training rows, in the container that its `fit` takes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from fgws_detect.arrays import Indices
from fgws_detect.errors import InputError, require
from fgws_detect.models import Model, as_model
from fgws_detect.models.labels import label_key
from fgws_detect.models.scikit_learn.adapter import EstimatorModel
from fgws_detect.text import Text, as_rows, as_texts, fields
from fgws_detect.text.samples import FrameText

from ...models.true_classes import classes_of
from .cloning import fit_clone, unfitted


class Row(NamedTuple):
    """A training text or a variant of it. It has the label and the other cells of the row `source`."""

    source: int
    text: Text


class TrainingSet:
    """`model` is the user's or, if that is not fitted, a fitted clone. `classes` are positions in its classes."""

    def __init__(self, model: Any, X: Any, labels: Any, sample_weight: Any = None) -> None:
        estimator = model.estimator if isinstance(model, EstimatorModel) else model
        is_new = not is_fitted(estimator)
        given = X if hasattr(X, "columns") else as_texts(X)
        if not len(given):
            raise InputError("there is no training text")
        self._X = X if given is X else _container(given, estimator, is_table=getattr(X, "ndim", 1) == 2)
        named = [None] * len(self._X) if labels is None else as_rows(labels)
        self._weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
        for name, values in (("labels", named), ("weights", self._weights)):
            if values is not None and len(values) != len(self._X):
                raise InputError(f"there are {len(self._X):,} texts but {len(values):,} {name}")
        if is_new:
            model = estimator = fit_clone(estimator, self._X, _one_spelling(named), self._weights, seed=0)
        self.model, self.blank = as_model(model), unfitted(estimator)
        self.texts = as_texts(given, self.model.text_column)
        if is_new:  # a weak model would be taken for one with swapped labels
            self.classes = np.unique(_one_spelling(named), return_inverse=True)[1]
        else:
            self.classes = classes_of(self.model, self.texts, named)
        self._labels = np.asarray(estimator.classes_)
        if len(missing := np.setdiff1d(range(len(self._labels)), self.classes)):
            raise InputError(f"no training row has the model's class {self.model.classes[missing[0]]!r}")

    def originals(self, rows: Indices) -> list[Row]:
        return [Row(row, self.texts[row]) for row in rows.tolist()]

    def classes_of(self, rows: Sequence[Row]) -> Indices:
        return self.classes[[row.source for row in rows]]

    def table(self, rows: Sequence[Row]) -> tuple[Any, Any]:
        """`X` and `y` of these rows."""
        texts, y = [row.text for row in rows], self._labels[self.classes_of(rows)]
        if isinstance(self._X, list):
            return texts, y
        sides = np.array([list(map(str, fields(text))) for text in texts], dtype=object)
        if isinstance(self._X, np.ndarray):
            return sides, y
        frame = nw.maybe_reset_index(nw.from_native(self._X, eager_only=True)[[row.source for row in rows]])
        names = [texts[0].column] if isinstance(texts[0], FrameText) else frame.columns
        columns = [
            nw.new_series(name, side.tolist(), backend=frame.implementation)
            for name, side in zip(names, sides.T, strict=True)
        ]
        return frame.with_columns(*columns).to_native(), y

    def fit(self, blank: Any, rows: Sequence[Row], seed: int) -> Any:
        """A fitted clone of `blank`. `rows` are in the order of their sources, each original first."""
        sources = np.array([row.source for row in rows])
        weights = None if self._weights is None else self._weights[sources]
        return fit_clone(blank, *self.table(rows), weights, seed, sources)

    def adapt(self, fitted: Any) -> Model:
        """With the user's threshold and text column."""
        return as_model(fitted, threshold=self.model.threshold, text_column=self.model.text_column)


def is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    except (TypeError, AttributeError) as error:
        raise InputError(
            f"a {type(estimator).__name__} cannot be trained again: give a scikit-learn pipeline, "
            "or the name or folder of a Hugging Face model"
        ) from error
    return True


def _container(texts: list[Text], estimator: Any, *, is_table: bool) -> Any:
    """Rows that come without a frame, as from a file, get the one that a fitted model has seen."""
    if (columns := getattr(estimator, "feature_names_in_", None)) is not None:
        cells = [{t.column: str(t), **t.cells} if isinstance(t, FrameText) else fields(t) for t in texts]
        if not isinstance(texts[0], FrameText) and len(cells[0]) != len(columns):
            raise InputError(f"the model reads a frame with the columns {', '.join(columns)}")
        return require("pandas", "bench").DataFrame(cells, columns=columns)
    is_table |= not isinstance(texts[0], str) or getattr(estimator, "n_features_in_", None) == 1
    return np.array(list(map(fields, texts)), dtype=object) if is_table else texts


def _one_spelling(labels: list[Any]) -> Any:
    """Labels that differ only in case or number format are one class, as it is first spelt."""
    if any(isinstance(label, tuple) for label in labels):
        raise InputError(
            "this needs a model that chooses one class a text, and these texts have several labels"
        )
    if any(label is None or label_key(label) == "<na>" or label != label for label in labels):
        raise InputError("the model is not fitted, so every training row needs a label")
    first: dict[Any, Any] = {}
    return np.array([first.setdefault(label_key(label), label) for label in labels])
