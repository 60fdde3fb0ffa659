"""Matching the labels in a user's data to a model's classes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError
from fgws_detect.text import Text

from .base import Label, Model

_LABELS_CHECKED = 200


class ChanceError(InputError):
    """The model does no better than chance on the labels given."""


class LabelMap:
    """A label matches a class by name, whatever the letter case or number format.

    If the classes are not numbers, a whole number is a position. Results are then given as positions too.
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
        positions = f", or their positions 0 to {len(self.classes) - 1}" if self._by_position else ""
        known = ", ".join(map(repr, self.classes[:20]))
        raise InputError(f"unknown label {str(label)[:80]!r}: the model's classes are {known}{positions}")

    def spelling(self, label: Any) -> tuple[Label, ...]:
        """The classes as someone who wrote `label` names them."""
        return tuple(range(len(self.classes))) if label_key(label) in self._by_position else self.classes


def label_key(label: Any) -> str | float:
    """What two spellings of one label have in common."""
    name = str(label).strip().casefold()
    try:
        return float({"true": "1", "false": "0"}.get(name, name))
    except ValueError:
        return name


def check_better_than_chance(correct: int, total: int, class_count: int) -> None:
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


def classes_of(model: Model, texts: list[Text], labels: list[Any]) -> NDArray[np.intp]:
    """Each text's label as a position among the classes; the model's own prediction where it has none."""
    if all(label is None for label in labels):
        predicted: NDArray[np.intp] = model.log_probs(texts).argmax(axis=1)
        return predicted
    model.log_probs(texts[:1])  # a callable shows its classes only by answering
    given = map(LabelMap(model.classes).index, labels)
    classes = np.array([-1 if index is None else index for index in given])
    checked, missing = np.flatnonzero(classes >= 0)[:_LABELS_CHECKED], np.flatnonzero(classes < 0)
    predicted = model.log_probs([texts[row] for row in [*checked, *missing]]).argmax(axis=1)
    correct = int((predicted[: len(checked)] == classes[checked]).sum())
    check_better_than_chance(correct, len(checked), len(model.classes))
    classes[missing] = predicted[len(checked) :]
    return classes
