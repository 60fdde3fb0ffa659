"""The embedding-space attacks against DistilBERT, on the first rows of SST-2's validation split."""

from functools import partial
from typing import Any

from fgws_attacks.whitebox.robustness import Probe, robustness

from ..context import Context
from ..store import digest
from .common import standard_task

_RADII, _LENGTHS = (0.0003, 0.001, 0.003, 0.01), (0.05, 0.1, 0.2, 0.4)
_RUNS = {
    "fgsm": (50, Probe(method="fgsm", sweep=_RADII)),
    "pgd": (50, Probe(sweep=_RADII)),
    "pgd, l2": (15, Probe(norm="l2", sweep=_LENGTHS)),
    "deepfool": (15, Probe(method="deepfool", sweep=_LENGTHS)),
    "cw": (15, Probe(method="cw", sweep=_LENGTHS, steps=20)),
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
