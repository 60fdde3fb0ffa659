"""From the command's options to grids, and from grids to a folder of results."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fgws_detect.cli.terminal import say
from fgws_detect.errors import InputError
from fgws_detect.files import open_writer
from fgws_detect.files.writer import atomic_file

from .attack_sets import parse_stage
from .config import Grid
from .context import Context
from .defending import DEFENCES
from .detectors import candidate, is_saved
from .experiment import Experiment, Outcome
from .provenance import provenance
from .report.html import page
from .report.markdown import tables
from .report.verdict import verdict
from .splits import split_files
from .task import Task

RESULTS_FORMAT = 1


def holds_data_sets(path: Path) -> bool:
    return path.is_dir() and not split_files(path)


def check(grid: Grid) -> None:
    """A misspelt name is found now, and not after an hour."""
    if not grid.data:
        raise InputError("there is no data: give --data, or data in the config file")
    for name in grid.attacks:
        parse_stage(name)
    for name in (*grid.detectors, *grid.adaptive):
        if not is_saved(name):
            candidate(name)
    if unknown := set(grid.defences) - set(DEFENCES):
        raise InputError(f"unknown defence {min(unknown)!r}; choose from {', '.join(DEFENCES)}")


def run_grids(context: Context, grids: Sequence[Grid], out: Path) -> None:
    for grid in grids:
        check(grid)
    outcomes = list(_outcomes(context, grids))
    results = {
        "format": RESULTS_FORMAT,
        **provenance(),
        "experiments": [outcome.figures for outcome in outcomes],
    }
    write_json(out / "results.json", results)
    write_text(out / "results.md", tables(results))
    write_text(out / "report.html", page(results, outcomes))
    for number, outcome in enumerate(outcomes, start=1):
        for attack in (attack for attack in outcome.attacks if attack.records):
            with open_writer(out / "attacks" / f"{number}-{attack.name}.jsonl") as writer:
                writer.write(attack.records)
        say(f"{outcome.figures['data']}, {outcome.figures['victim']}: {' '.join(verdict(outcome.figures))}")
    say(f"The report is {out / 'report.html'}.")


def _outcomes(context: Context, grids: Sequence[Grid]) -> Iterator[Outcome]:
    for grid in grids:
        for data in grid.data:
            for victim in grid.victims:
                say(f"Running {victim} on {data}.")
                yield Experiment(Task(context, grid, data, victim)).run()


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as file:
        file.write(text.encode(errors="replace"))


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")
