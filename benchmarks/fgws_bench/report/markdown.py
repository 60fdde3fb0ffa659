"""results.md."""

import re
from collections.abc import Iterable
from typing import Any

from fgws_detect.cli.terminal import escape

from . import scoreboard
from .tables import Table, details, headline, overview, summary
from .verdict import verdict


def tables(results: dict[str, Any]) -> str:
    experiments = results["experiments"]
    parts = ["# Benchmark results"]
    if mean := scoreboard.board(experiments):
        parts += _board(mean)
        parts.append(
            "\n".join(f"- {_plain(s['title'])}: {_plain(s['about'])}" for s in mean.systems.values())
        )
    if len((others := overview(experiments)).rows) > 1:
        parts.append(_table(others))
    for figures in experiments:
        parts.append(f"## {_plain(figures['data'])}, {_plain(figures['victim'])}")
        if (own := scoreboard.board([figures])) and own != mean:
            parts += _board(own)
        parts.append(_plain(" ".join(verdict(figures))))
        parts += map(_table, [*summary(figures), headline(figures), *details(figures)])
        parts += map(_plain, [*figures["grid"]["published"], *figures["notes"]])
    return "\n\n".join([*parts, _plain(describe_run(results))]) + "\n"


def _board(board: scoreboard.Board) -> list[str]:
    return [
        _table(scoreboard.table(board)),
        _plain(" ".join(scoreboard.lead(board) + scoreboard.beaten(board))),
    ]


def describe_run(results: dict[str, Any]) -> str:
    hardware = results["hardware"]
    versions = ", ".join(f"{name} {number}" for name, number in results["versions"].items())
    return f"{hardware['processor']}, {hardware['cores']} cores, {hardware['gpu'] or 'no GPU'}. {versions}."


def _table(table: Table) -> str:
    rows = [map(_plain, table.header), ["---"] * len(table.header), *(map(_plain, row) for row in table.rows)]
    return f"{_plain(table.title)}:\n\n" + "\n".join(map(_row, rows))


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&])", r"\\\1", escape(text))
