"""Reading all of a file's texts into memory."""

import math
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.text.samples import MAX_CHARACTERS, characters_in

from . import limits
from .cells import python_cells
from .reader import open_table
from .records import Cells, ReadOptions

_DEFAULTS = ReadOptions()
_FEW_ROWS, _UNREADABLE_SHARE = 10, 0.01
"""Unreadable rows are not like the others: they may be all those with a comma. So only a few may be left out."""


@dataclass(frozen=True)
class Sample:
    """A file's usable texts, in memory.

    ``labels`` is None when no row has one, and otherwise has None where a row lacks its own.
    ``source_rows`` counts from 0. ``skipped`` is the number of rows without a usable text.
    """

    texts: list[Any]
    labels: list[Any] | None
    source_rows: list[int]
    skipped: int


def read_texts(
    path: str | os.PathLike[str],
    options: ReadOptions = _DEFAULTS,
    *,
    limit: int | None = None,
    with_cells: Callable[[Any, Cells], Any] | None = None,
) -> Sample:
    """Read a file's texts or pairs, up to ``limit``, leaving out blank and unreadable rows.

    Pass a model's ``row`` as ``with_cells``, and each text carries the other cells that the model reads.
    """
    texts, labels, source_rows, skipped = list[Any](), [], [], 0
    unreadable, first_error, size = 0, None, 0
    with open_table(path, options) as table:
        for number, row in enumerate(table):
            if len(texts) == limit:
                break
            sides = row.text if table.pair_column and row.error is None else [row.text]
            error = row.error
            if characters_in(row.text) > MAX_CHARACTERS:
                error = f"row {number + 1} has over {MAX_CHARACTERS:,} characters"
            if error or not all(isinstance(side, str) and side.strip() for side in sides):
                skipped, unreadable, first_error = skipped + 1, unreadable + bool(error), first_error or error
                continue
            texts.append(with_cells(row.text, python_cells(row.cells)) if with_cells else row.text)
            labels.append(_label(row.label))
            source_rows.append(number)
            size += limits.size_of([row.text, row.label, getattr(texts[-1], "cells", None)])
            if table.stored_bytes is not None:
                what = f"the texts of {table.name}"
                limits.check_unpacking(size, table.stored_bytes, what=what, remedy="pass fewer of them")
    if unreadable > max(_FEW_ROWS, _UNREADABLE_SHARE * (unreadable + len(texts))):
        raise InputError(
            f"{unreadable:,} rows of {table.name} cannot be read, so the other {len(texts):,} are no fair sample; "
            f"mend or remove them: {first_error}"
        )
    if not texts and limit != 0:
        cause = f": {first_error}" if first_error else ""
        raise InputError(f"{table.name} has no text in its column {table.text_column!r}{cause}")
    if unreadable:
        warnings.warn(
            f"Left out {unreadable:,} unreadable row(s) of {table.name}: {first_error}", stacklevel=2
        )
    labelled = any(label is not None for label in labels)
    return Sample(texts, labels if labelled else None, source_rows, skipped)


def _label(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip() or None
    return None if isinstance(value, float) and math.isnan(value) else value
