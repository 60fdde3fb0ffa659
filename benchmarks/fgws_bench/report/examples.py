"""Catches, misses and false alarms, cut into pieces that the page can mark."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import regex

from fgws_detect.cli.terminal import escape
from fgws_detect.inspection import Inspection
from fgws_detect.languages import Language
from fgws_detect.text import Edit, Text, fields

from ..differences import edits_between
from ..figures.detection import Cell

_HIDDEN = regex.compile(r"\p{Default_Ignorable_Code_Point}{4,}")
_SHOWN = 6
_CONTEXT = 90
_MOST_PIECES = 25
_MANY_EDITS = 3


class Piece(NamedTuple):
    kept: str
    old: str = ""
    new: str = ""
    is_reading: bool = False
    """Whether `old` was only read as `new`, and stays as it was written."""


class Shown(NamedTuple):
    source: str
    record: Inspection
    attack: list[Piece] | None
    repair: list[Piece] | None


def examples(cells: Mapping[str, Cell], language: Language) -> dict[str, list[Shown]]:
    shown: set[Text] = set()

    def of(name: str, cell: Cell, flag: bool) -> Iterator[Shown]:
        for row, record in zip(cell.rows, cell.attacked.records, strict=True):
            if record.flag == flag and (original := row.original or row.text) not in shown:
                shown.add(original)
                attack = pieces(original, _changes(original, row.text, language))
                yield Shown(row.recipe or name, record, attack, _repair(record) if record.suspects else None)

    def from_each(flag: bool) -> list[Shown]:
        shown.clear()
        in_turn = chain.from_iterable(zip_longest(*(of(name, cell, flag) for name, cell in cells.items())))
        return list(islice(filter(None, in_turn), _SHOWN))

    alarms = [record for cell in islice(cells.values(), 1) for record in cell.clean.records if record.flag]
    return {
        "Catches": from_each(True),
        "Misses": from_each(False),
        "False alarms": [Shown("clean text", record, None, _repair(record)) for record in alarms[:_SHOWN]],
    }


def _changes(original: Text, text: Text, language: Language) -> list[Edit]:
    """Word by word, unless most of the text is rewritten: the few words left in common are then a distraction."""
    edits, sides = edits_between(original, text, language), fields(original)
    if len(edits) < _MANY_EDITS or 2 * sum(edit.end - edit.start for edit in edits) < sum(map(len, sides)):
        return edits
    return [
        Edit(0, len(sides[field]), fields(text)[field], field) for field in {edit.field for edit in edits}
    ]


def _repair(record: Inspection) -> list[Piece]:
    readings = {one.edit for one in record.suspects if one.kind == "reading"}
    return pieces(record.text, [one.edit for one in record.suspects], readings)


def pieces(text: Text, edits: Sequence[Edit], readings: Collection[Edit] = ()) -> list[Piece]:
    """Invisible and control characters are spelt out, and long unchanged stretches are shortened."""
    found: list[Piece] = []
    for field, side in enumerate(fields(text)):
        position = 0
        found += [Piece(" ‖ ")] * field
        for edit in sorted(edit for edit in edits if edit.field == field):
            start, end, new, _ = edit
            if start >= position:  # of two suspects that overlap, the first is shown
                kept, old, new = map(_shortened, (side[position:start], side[start:end], new))
                found.append(Piece(kept, old, new, edit in readings))
                position = end
        found.append(Piece(_shortened(side[position:])))
    return found if len(found) <= _MOST_PIECES else [*found[:_MOST_PIECES], Piece(" …")]


def _shortened(text: str) -> str:
    if len(text) > 3 * _CONTEXT:
        text = f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}"
    return escape(_HIDDEN.sub(lambda run: f"⟨{len(run[0])} invisible characters⟩", text))
