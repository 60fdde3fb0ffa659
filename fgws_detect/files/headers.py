"""Finding columns by name, and the header among the first rows of a sheet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, islice
from typing import Any

from fgws_detect.errors import InputError

from .cells import ArrowCell
from .limits import MAX_COLUMNS

HEADER_SEARCH_ROWS = 50
_NAMES_SHOWN = 12
_LONGEST_NAME = 1000
"""No option names a column by more characters, so longer cells need not be looked into."""


def _folded(name: object) -> str:
    return " ".join(str(name)[:_LONGEST_NAME].replace("_", " ").split()).casefold()


def find_column(wanted: str, names: Iterable[str]) -> str | None:
    """The column called ``wanted``: exactly, or else but for case, spaces and underscores."""
    key = _folded(wanted)
    matches = [name for name in names if _folded(name) == key]
    matches = [name for name in matches if name == wanted] or matches
    if len(matches) > 1:
        raise InputError(f"several columns could be {wanted!r}: {_listed(matches)}; rename one")
    return matches[0] if matches else None


def cell(cells: Mapping[str, Any], column: str) -> Any:
    """A row's cell in ``column``, however the row spells that name, or None. ``a.b`` may be the field b of a."""
    if column not in cells:
        outer, _, inner = str(column).partition(".")
        fields: Any = cell(cells, outer) if inner else None
        if hasattr(fields, "_asdict"):  # a Beam row
            fields = fields._asdict()
        if isinstance(fields, Mapping):
            return cell(fields, inner)
        try:
            column = find_column(column, cells) or column
        except InputError:
            return None
    value = cells.get(column)
    return value.value() if type(value) is ArrowCell else value


def text_in(cells: Mapping[str, Any], text_column: str, pair_column: str | None) -> Any:
    """A row's text cell as it stands, or a 2-tuple of cells for a pair."""
    text = cell(cells, text_column)
    return text if pair_column is None else (text, cell(cells, pair_column))


def nested_names(cells: Mapping[str, Any]) -> Iterator[str]:
    """The dotted names of the fields inside a row's cells."""
    for name, value in cells.items():
        if isinstance(value, Mapping):
            dotted = (f"{name[:_LONGEST_NAME]}.{inner}" for inner in chain(value, nested_names(value)))
            yield from (one for one in islice(dotted, MAX_COLUMNS) if len(one) <= _LONGEST_NAME)


def missing_column(wanted: str, names: Sequence[str], *, source: str, option: str) -> InputError:
    found = f"its columns are {_listed(names)}" if names else "it has no columns at all"
    return InputError(f"{source} has no column {wanted!r}; {found}; name one with {option}")


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(str(name)[:40]) for name in names[:_NAMES_SHOWN])
    return shown + (", ..." if len(names) > _NAMES_SHOWN else "")


def filled(cells: Sequence[Any]) -> list[str]:
    """The cells that hold something, as text."""
    return [str(cell) for cell in cells if cell is not None and str(cell).strip()]


def find_header(rows: Sequence[Sequence[Any]], text_column: str) -> int | None:
    """The index of the first row that names the text column and has only a title above it.

    A data cell may happen to read "text". So the rows above count as a title only if they are
    narrower than the header, or comments, or set off from it by an empty row.
    """
    widest, after_gap = 0, False
    for index, row in enumerate(rows):
        names = filled(row)
        if find_column(text_column, names) is not None:
            return index if widest < len(names) or after_gap else None
        if names and not names[0].startswith("#"):
            widest = max(widest, len(names))
        after_gap = not names and index <= 5
    return None


def likely_header(rows: Sequence[Sequence[Any]]) -> list[str]:
    """The first of the widest rows, to show a user whose column was not found."""
    return max((filled(row) for row in rows[:6]), key=len, default=[])


def distinct(header: Iterable[Any]) -> list[str]:
    """Names for a header's cells, with repeats numbered so that no column hides another."""
    names = ["" if cell is None else str(cell) for cell in header]
    taken, result = set(names), dict[str, None]()
    numbers = count(1)
    for name in names:
        unique = name
        while unique in result or (unique != name and unique in taken):
            unique = f"{name}.{next(numbers)}"
        result[unique] = None
    return list(result)
