"""Matching the labels in a user's data to a model's classes."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError

Label = str | int | float | bool


class LabelMap:
    """A label matches a class by name, whatever the letter case or number format.

    If the classes are not numbers, a whole number is a position. Results are then given as positions too.

    Parameters
    ----------
    classes : sequence
        The model's.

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
        """The classes as someone who wrote `label` names them."""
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
    """What two spellings of one label have in common."""
    name = str(label).strip().casefold()
    try:
        return float({"true": "1", "false": "0"}.get(name, name))
    except ValueError:
        return name
