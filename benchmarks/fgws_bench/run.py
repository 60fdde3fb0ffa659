"""From the command's options to grids, and from grids to a folder of results."""

import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import rich.table

from fgws_detect.cli.terminal import console, escape, say
from fgws_detect.errors import InputError
from fgws_detect.files import open_writer
from fgws_detect.files.stores import atomic_file

from .attack_sets import parse_attack
from .config import Grid
from .context import Context
from .defending import DEFENCES
from .detectors import detector_named, is_saved
from .experiment import Experiment, Outcome
from .provenance import provenance
from .report import scoreboard
from .report.html import page
from .report.markdown import tables
from .report.tables import Table
from .report.verdict import verdict
from .splits import split_files
from .task import Task

RESULTS_FORMAT = 2


def holds_data_sets(path: Path) -> bool:
    return path.is_dir() and not split_files(path)


def check(grid: Grid) -> None:
    """A misspelt name is found now, and not after an hour."""
    if not grid.data:
        raise InputError("there is no data: give --data, or data in the config file")
    for name in grid.attacks:
        parse_attack(name)
    for name in (*grid.detectors, *grid.adaptive):
        if not is_saved(name):
            detector_named(name)
    if unknown := set(grid.defences) - set(DEFENCES):
        raise InputError(f"unknown defence {min(unknown)!r}; choose from {', '.join(DEFENCES)}")


def run_grids(context: Context, grids: Sequence[Grid], out: Path) -> list[dict[str, Any]]:
    """Write the results and the report into `out`, and give back the figures of each experiment."""
    for grid in grids:
        check(grid)
    outcomes, failures = [], []
    for grid, data, victim in _experiments(grids):
        say(f"Running {victim} on {data}.")
        try:
            outcomes.append(Experiment(Task(context, grid, data, victim)).run())
        except InputError as error:  # the others are still worth having
            failures.append(f"{Path(data).name}, {victim}: {error}")
    if outcomes:
        _write(outcomes, out, examples=context.examples)
    if failures:
        raise InputError("; ".join(failures))
    return [outcome.figures for outcome in outcomes]


def _experiments(grids: Sequence[Grid]) -> list[tuple[Grid, str, str]]:
    """Each once: `--model` can make two grids alike."""
    every = [(grid, *pair) for grid in grids for pair in product(grid.data, grid.victims)]
    return list(
        {(one[0].model_dump_json(exclude={"data", "victims"}), *one[1:]): one for one in every}.values()
    )


def _write(outcomes: list[Outcome], out: Path, *, examples: bool) -> None:
    results = {
        "format": RESULTS_FORMAT,
        **provenance(),
        "experiments": [outcome.figures for outcome in outcomes],
    }
    write_json(out / "results.json", results)
    write_text(out / "results.md", tables(results))
    write_text(out / "report.html", page(results, outcomes, with_examples=examples))
    for number, outcome in enumerate(outcomes, start=1):
        for attack in (attack for attack in outcome.attacks if attack.records and examples):
            with open_writer(out / "attacks" / f"{number}-{attack.name}.jsonl") as writer:
                writer.write(attack.records)
        if not outcome.figures["scoreboard"]:
            say(
                f"{outcome.figures['data']}, {outcome.figures['victim']}: {' '.join(verdict(outcome.figures))}"
            )
    if mean := scoreboard.board(results["experiments"]):
        _show(scoreboard.table(mean, hints=False))
        say(" ".join(scoreboard.lead(mean) + scoreboard.beaten(mean)))
    say(f"The report is {out / 'report.html'}.")


def _show(table: Table) -> None:
    shown = rich.table.Table(table.header[0], title=escape(table.title), box=None, padding=(0, 0, 0, 1))
    for name in table.header[1:]:
        shown.add_column(name, justify="right", max_width=max(map(len, name.split())))
    for row in table.rows:
        shown.add_row(*row)
    console().print(shown)


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as file:
        file.write(text.encode(errors="replace"))


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")
