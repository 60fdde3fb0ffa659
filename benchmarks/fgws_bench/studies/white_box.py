"""The embedding-space attacks against DistilBERT, on the first rows of SST-2's validation split."""

from functools import partial
from typing import Any

from fgws_attacks.whitebox.robustness import Probe, robustness

from ..context import Context
from ..store import digest
from .common import standard_task

_RADII = (0.001, 0.003, 0.01, 0.03)
_RUNS = {
    "fgsm": (40, Probe(method="fgsm", sweep=_RADII)),
    "pgd": (40, Probe(sweep=_RADII)),
    "pgd, l2": (10, Probe(norm="l2", eps=2, sweep=(0.25, 0.5, 1))),
    "deepfool": (10, Probe(method="deepfool", eps=2, sweep=(0.25, 0.5, 1))),
    "cw": (10, Probe(method="cw", eps=2, sweep=(0.25, 0.5, 1), steps=25)),
}


def run(context: Context) -> dict[str, Any]:
    task = standard_task(context, "sst2")
    return {
        name: task.store.kept(
            f"white-box/{digest(task.key, rows, probe)}",
            partial(robustness, task.model, *task.report.first(rows), probe),
        )
        for name, (rows, probe) in _RUNS.items()
    }
