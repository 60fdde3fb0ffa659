"""Attacks beside TextAttack's, detection beside the bare model, and calibration: DistilBERT on SST-2.

Each comparison is made in one run, with nothing taken from the cache.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fgws_attacks import attack, calibrate
from fgws_attacks.reporting.records import to_record
from fgws_detect import as_model

from ..attack_sets import attack_figures, textattack_key
from ..caching import uncached
from ..context import Context
from ..fitting import Fitter
from ..peer import run_textattack
from ..provenance import code_digest, provenance
from ..store import digest
from ..task import Task
from .common import standard_task
from .timing import beside_bare, timed

SENTENCES = 60
_OURS: dict[str, dict[str, Any]] = {
    "pwws": {},
    "pwws, float32, unfiltered": {"substitutes": "unfiltered", "precision": "float32"},
    "pgd, unfiltered, no cap": {"recipe": "pgd", "substitutes": "unfiltered", "max_edits": 1},
}


def _summary(seconds: float, records: list[dict[str, Any]]) -> dict[str, Any]:
    figures = attack_figures(records)
    return figures | {
        "seconds": round(seconds, 1),
        "successes_a_second": round(figures["successes"] / seconds, 3),
    }


def _ours(task: Task, *, precision: str | None = None, **options: Any) -> dict[str, Any]:
    model = as_model(task.victim, device=task.context.device, precision=precision or task.context.precision)
    attack(model, ["A fine film to warm up on."], **options)
    clock = [0.0]
    for network in (vars(model)["network"], vars(model)["_fast_network"]):
        network.register_forward_pre_hook(lambda *_: clock.append(-time.perf_counter()))
        network.register_forward_hook(lambda *_: clock.append(time.perf_counter()))
    seconds, results = timed(partial(attack, model, *task.report.first(SENTENCES), **options))
    inside = round(100 * sum(clock) / seconds, 1)
    return _summary(seconds, list(map(to_record, results))) | {"percent_in_forward_passes": inside}


def attacks(task: Task) -> dict[str, Any]:
    figures = {}
    if task.context.textattack:
        part = task.report.first(SENTENCES)
        peer = run_textattack(task, "textattack-pwws", part)
        task.store.put({textattack_key(task, "textattack-pwws", part): peer})
        figures["textattack-pwws"] = _summary(peer["seconds"], peer["results"])
    return figures | {name: _ours(task, **options) for name, options in _OURS.items()}


def calibration(task: Task) -> dict[str, Any]:
    before, training = task.model.queries, {"train": task.train.texts, "train_labels": task.train.labels}
    with uncached(task.model):
        seconds, detector = timed(lambda: calibrate(task.model, *task.calibration, **training))  # type: ignore[arg-type]
    return {"seconds": round(seconds), "queries": task.model.queries - before, "report": detector.report_}


def detection(task: Task) -> dict[str, Any]:
    fitter = Fitter(task)
    runs = {name: fitter.detector(fitter.plan(name)).inspect for name in ("fgws", "combined")}
    with uncached(task.model):
        return beside_bare(task.model.ask, runs, task.report.texts, 100)


def help_seconds() -> float:
    show = partial(
        subprocess.run, [str(Path(sys.executable).with_name("fgws")), "--help"], capture_output=True
    )
    return round(float(np.median([timed(show)[0] for _ in range(5)])), 2)


def kept(task: Task, part: Callable[[Task], dict[str, Any]]) -> dict[str, Any]:
    code = code_digest("fgws_detect", "fgws_attacks")
    key = f"speed/{part.__name__}/{digest(code, task.key, task.context.device, task.context.textattack)}"
    figures: dict[str, Any] = task.store.kept(
        key, lambda: part(task) | {"hardware": provenance()["hardware"]}
    )
    return figures


def run(context: Context) -> dict[str, Any]:
    task = standard_task(context, "sst2")
    parts = [calibration, attacks, detection]
    return {part.__name__: kept(task, part) for part in parts} | {"help_seconds": help_seconds()}
