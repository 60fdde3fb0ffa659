"""Rows a second with a memory on a disk, against none, and the memory's size.

The traffic is Reddit comments and the filter's own test rows, mixed. The settings take turns, each on text that the
process has not seen. The larger memory has ten times the rows of the smaller.
"""

import shutil
from itertools import islice
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

import numpy as np

from fgws_detect import Memory

from ...datasets import read_records
from ..timing import timed
from .filling import fill
from .filters import Filter

_TIMES_LARGER, _TURNS = 10, 4
_LARGEST_BATCH = 1_000


def figures(own: Filter, full: Memory, scratch: Path) -> dict[str, Any]:
    """`full` is on a disk, and is left as it is."""
    folders = {name: Path(shutil.copytree(str(full.path), scratch / name)) for name in ("smaller", "larger")}
    fill(own, Memory(folders["larger"]), _TIMES_LARGER * len(full))
    memories = {name: Memory(folder) for name, folder in folders.items()}
    found: dict[str, dict[str, Any]] = {"none": {}} | {
        name: {"rows": len(memories[name]), "megabytes": round(_size(folder) / 1e6, 1)}
        for name, folder in folders.items()
    }
    traffic = _traffic(own)
    stream, batch = iter(traffic), min(_LARGEST_BATCH, len(traffic) // (len(found) * (_TURNS + 2)))

    def seconds(size: int, turns: int) -> dict[str, list[float]]:
        taken: dict[str, list[float]] = {name: [] for name in found}
        for name in [*found] * turns:
            texts = list(islice(stream, size))
            taken[name].append(timed(own.detector.inspect, texts, memory=memories.get(name))[0] / len(texts))
        return taken

    seconds(batch, 1)  # only warms up
    for kind, taken, middle in (
        ("in_batches", seconds(batch, _TURNS), np.mean),
        ("one_at_a_time", seconds(1, 1 + batch // 10), median),
    ):
        for name, each in taken.items():
            share = round(float(100 * middle(taken["none"]) / middle(each)), 1)
            found[name][kind] = {"rows_a_second": round(float(1 / middle(each))), "percent_of_none": share}
    return {"rows_a_batch": batch, **found}


def _traffic(own: Filter) -> list[str]:
    comments = (
        row["text"]
        for path in sorted(own.task.context.data.glob("goemotions/*"))
        for row in read_records(path)
    )
    texts = list(dict.fromkeys([*comments, *own.task.report.texts]))
    return Random(0).sample(texts, len(texts))


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())
