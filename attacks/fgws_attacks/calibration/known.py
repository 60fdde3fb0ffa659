"""Attacks that the user already has: their own rows, `fgws attack`'s output or TextAttack's CSV log."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from fgws_detect.errors import InputError
from fgws_detect.files import ReadOptions, open_table
from fgws_detect.models import Model
from fgws_detect.text import Text, as_rows, row_problem

from ..engine import AttackResult

_LOG_COLUMN = "perturbed_text"
_READ = {
    *("outcome", "original", "original_pair", "text_pair", "label"),
    *("result_type", "original_text", "ground_truth_output", _LOG_COLUMN),
}
_MARK = re.compile(r"\[\[|\]\]")
# In the plain style a side's name has no brackets, so only the usual names tell a pair from an e-mail's header.
_SIDE = r"(?:\[{4}[^\]]{1,40}\]{4}|Premise|Hypothesis|Context|(?:Sentence|Question|Text)[12]?): "
_PAIR = re.compile(f"{_SIDE}(.*?)(?:\\n|>>>>){_SIDE}(.*)", re.DOTALL)


class KnownAttack(NamedTuple):
    text: Text
    original: Text | None
    label: Any = None
    """The true one."""


def read_known_attacks(source: Any, reading: ReadOptions | None = None) -> list[KnownAttack]:
    """From a file, or from texts, `AttackResult`s or dicts. Attempts marked as unsuccessful are left out."""
    if isinstance(source, str | os.PathLike):
        rows: Iterable[Any] = _read_rows(source, reading or ReadOptions())
    else:
        rows = source.to_dict("records") if hasattr(source, "columns") else source
    found = [attack for row in rows if (attack := _as_attack(row)) and not row_problem(attack.text)]
    if not found:
        raise InputError("there is no successful attack with a text among the known attacks")
    return list({attack[:2]: attack for attack in found}.values())


def that_fool(model: Model, attacks: list[KnownAttack]) -> list[KnownAttack]:
    """An attack made against another model is an example only if it changes this one's answer too."""
    texts = [text for attack in attacks for text in attack[:2] if text is not None]
    holds = dict(zip(texts, model.decide(texts).holds.tolist(), strict=True))
    return [a for a in attacks if a.original is None or holds[a.text] != holds[a.original]]


def _read_rows(path: str | os.PathLike[str], reading: ReadOptions) -> list[dict[str, Any]]:
    if os.fspath(path) != "-":  # standard input can be opened only once
        with suppress(InputError):
            log = replace(reading, text_column=_LOG_COLUMN, pair_column=None, label_column=None)
            return _rows_under(path, log, _LOG_COLUMN)
    return _rows_under(path, reading, "text")


def _rows_under(path: str | os.PathLike[str], reading: ReadOptions, name: str) -> list[dict[str, Any]]:
    with open_table(path, reading) as table:
        rows = []
        for row in table:
            named = ((key.strip().lower().replace(" ", "_"), cell) for key, cell in row.cells.items())
            cells = {key: cell for key, cell in named if key in _READ}
            own = (
                {name: row.text[0], "text_pair": row.text[1]}
                if isinstance(row.text, tuple)
                else {name: row.text}
            )
            rows.append(cells | own | ({} if row.label is None else {"label": row.label}))
        return rows


def _as_attack(row: Any) -> KnownAttack | None:
    if isinstance(row, KnownAttack):
        return row
    if isinstance(row, AttackResult):
        row = asdict(row)
    if not isinstance(row, Mapping):
        return KnownAttack(as_rows([row])[0], None)
    if str(row.get("outcome", row.get("result_type", "success"))).strip().lower() not in (
        "success",
        "successful",
    ):
        return None
    if _LOG_COLUMN in row:
        text, original = _from_log(row[_LOG_COLUMN]), _from_log(row.get("original_text"))
    else:
        text, original = _with_pair(row, "text"), _with_pair(row, "original")
    label = row.get("label", row.get("ground_truth_output"))
    return (
        KnownAttack(text, None if row_problem(original) or not original else original, label)
        if text
        else None
    )


def _with_pair(row: Mapping[str, Any], name: str) -> Any:
    return (row.get(name), row[f"{name}_pair"]) if row.get(f"{name}_pair") else row.get(name)


def _from_log(cell: Any) -> Any:
    """The log marks changed words with [[ ]], writes line breaks as <SPLIT> and names the sides of a pair."""
    if not isinstance(cell, str):
        return None
    text = cell.replace("<SPLIT>", "\n")
    if pair := _PAIR.fullmatch(text):
        return tuple(_MARK.sub("", side) for side in pair.groups())
    return _MARK.sub("", text)
