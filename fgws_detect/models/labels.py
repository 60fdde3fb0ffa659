"""Matching the labels in a user's data to a model's classes, and checking that they are this model's at all."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError
from fgws_detect.text import Text
from fgws_detect.text.samples import is_null

from .answers import Answers

if TYPE_CHECKING:
    from .base import Model

Label = str | int | float | bool

_LABELS_CHECKED = 200


class LabelMap:
    """A label matches a class by name, whatever the letter case or number format.

    If the classes are not numbers, a whole number is a position. Results are then given as positions too.

    Examples
    --------
    >>> labels = LabelMap(["anger", "fear", "joy"])
    >>> labels.index(" Fear"), labels.indicators(["joy, anger", []]).astype(int).tolist()
    (1, [[1, 0, 1], [0, 0, 0]])
    """

    def __init__(self, classes: Sequence[Label]) -> None:
        self.classes = tuple(classes)
        self._by_name = {label_key(label): index for index, label in enumerate(classes)}
        numbered = any(isinstance(key, float) for key in self._by_name)
        self._by_position = {} if numbered else {float(index): index for index in range(len(classes))}

    def index(self, label: Any) -> int | None:
        """The class that `label` means; None for an empty label."""
        if label is None:
            return None
        key = label_key(label)
        if isinstance(label, str) and label in self.classes:
            return self.classes.index(label)
        if key in self._by_name:
            return self._by_name[key]
        if key in self._by_position:
            return self._by_position[float(key)]
        if key in ("", "<na>") or (isinstance(key, float) and math.isnan(key)):
            return None
        raise self._unknown(label)

    def position(self, label: Any) -> int:
        """As `index`, for a label that must not be empty."""
        if (index := self.index(label)) is None:
            raise self._unknown(label)
        return index

    def indicators(self, rows: Sequence[Any]) -> NDArray[np.bool_]:
        """Which classes each row names, as a table with a column for each class.

        A row is a list of labels, or a cell such as `joy, fear` or `["joy"]`. Where every row has a 0 or 1 for each
        class, that is the table.
        """
        lists = [self._listed(row) for row in rows]
        keys = [[label_key(label) for label in labels] for labels in lists]
        known = [row for row, given in zip(keys, rows, strict=True) if given is not None]
        is_table = all(len(row) == len(self.classes) and set(row) <= {0.0, 1.0} for row in known)
        table = np.zeros((len(rows), len(self.classes)), dtype=bool)
        for marks, labels, row in zip(table, lists, keys, strict=True):
            named = np.flatnonzero(row).tolist() if is_table else map(self.index, labels)
            marks[[index for index in named if index is not None]] = True
        return table

    def spelling(self, label: Any) -> tuple[Label, ...]:
        """The classes in the form that `label` has: their positions if it is one, and otherwise their names."""
        return tuple(range(len(self.classes))) if label_key(label) in self._by_position else self.classes

    def _listed(self, row: Any) -> list[Any]:
        if not isinstance(row, str):
            return list(row) if isinstance(row, Iterable) else [] if row is None else [row]
        parts = [row] if label_key(row) in self._by_name else re.split(r"""[][(),;|"']""", row)
        words = ([part] if label_key(part) in self._by_name else part.split() for part in parts)
        return [label for labels in words for label in labels]

    def _unknown(self, label: Any) -> InputError:
        positions = f", or their positions 0 to {len(self.classes) - 1}" if self._by_position else ""
        known = ", ".join(map(repr, self.classes[:20]))
        return InputError(f"unknown label {str(label)[:80]!r}: the model's classes are {known}{positions}")


def label_key(label: Any) -> str | float:
    """The label in lower case, or as a number, so that different spellings of it are equal."""
    name = str(label).strip().casefold()
    try:
        return float({"true": "1", "false": "0"}.get(name, name))
    except ValueError:
        return name


class ChanceError(InputError):
    """The model does no better than chance on the labels given."""


def check_better_than_chance(correct: int, total: int, class_count: float) -> None:
    """Labels that are swapped or belong to another task would make every later figure meaningless."""
    chance = 1 / class_count
    standard_error = math.sqrt(chance * (1 - chance) / max(total, 1))
    # A handful of rows proves little, so there the model must be clearly worse than chance.
    allowance = standard_error if total >= 30 else -2.3 * standard_error
    if total and correct / total <= chance + allowance:
        raise ChanceError(
            f"the model agrees with only {correct} of {total} labels, which is no better than chance; "
            "check that the labels mean the model's classes, or leave them out"
        )


def outcomes_of(model: "Model", texts: Sequence[Text], labels: Sequence[Any]) -> NDArray[np.bool_]:
    """Which outcomes truly hold for each text, in the shape of `Answers.holds`.

    A row whose label is missing gets the model's own decision. Labels that the model meets no better than chance
    raise `ChanceError`.
    """
    model.learn_outputs(texts, labels)
    holds = given_outcomes(model, labels)
    checked, missing = np.flatnonzero(holds.any(axis=1))[:_LABELS_CHECKED], np.flatnonzero(~holds.any(axis=1))
    answers = model.ask([texts[row] for row in [*checked, *missing]])
    if are_ample(holds):
        check_labels(answers[: len(checked)], holds[checked])
    holds[missing] = answers.holds[len(checked) :]
    return holds


def given_outcomes(model: "Model", labels: Sequence[Any]) -> NDArray[np.bool_]:
    """The outcomes that `labels` name, with no query. None holds in a row whose label is missing."""
    mapping = LabelMap(model.classes)
    if not model.multi_label:
        positions = [-1 if index is None else index for index in map(mapping.index, labels)]
        return np.asarray(np.array(positions, dtype=int)[:, None] == np.arange(len(model.classes)))
    # An empty cell or list is a text with no label. Only a null is a text that nobody has labelled.
    rows = [None if is_null(label) or label_key(label) == "<na>" else label for label in labels]
    marks, known = mapping.indicators(rows), np.array([row is not None for row in rows], dtype=bool)
    return np.hstack([~marks, marks]) & known[:, None]


def are_ample(holds: NDArray[np.bool_]) -> bool:
    """Whether at least half the rows have a label. Fewer were probably picked for review, and are a biased sample."""
    return bool(2 * holds.any(axis=1).sum() >= len(holds))


def check_labels(answers: Answers, holds: NDArray[np.bool_]) -> None:
    """Raise `ChanceError` unless `answers` agree with the outcomes that truly hold more often than by chance."""
    if not answers.multi_label:
        check_better_than_chance(int((answers.holds & holds).sum()), len(holds), holds.shape[1])
        return
    # The model's precision is compared with the base rate of the labels.
    count = holds.shape[1] // 2
    given, true = answers.holds[:, count:], holds[:, count:]
    if 0 < true.sum() < 0.75 * true.size:
        check_better_than_chance(int((given & true).sum()), int(given.sum()), 1 / true.mean())
