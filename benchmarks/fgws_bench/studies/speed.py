"""Calibration, and detection beside the bare model: DistilBERT on SST-2.

Each comparison is made in one run, with nothing taken from the cache.
"""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fgws_attacks import calibrate

from ..caching import uncached
from ..context import Context
from ..fitting import Fitter
from ..provenance import code_digest, provenance
from ..store import digest
from ..task import Task
from .common import standard_task
from .timing import beside_bare, timed

_WARM_UP = 32


def calibration(task: Task) -> dict[str, Any]:
    """Its time is also given in the bare model's time for one sentence, measured just before and just after."""
    texts, training = task.report.texts, {"train": task.train.texts, "train_labels": task.train.labels}
    with uncached(task.model):
        task.model.ask(texts[:_WARM_UP])
        bare, before = timed(task.model.ask, texts)[0], task.model.queries
        seconds, detector = timed(lambda: calibrate(task.model, *task.calibration, **training))  # type: ignore[arg-type]
        queries = task.model.queries - before
        a_sentence = (bare + timed(task.model.ask, texts)[0]) / 2 / len(texts)
    return {
        "seconds": round(seconds),
        "bare_sentences": round(seconds / a_sentence),
        "queries": queries,
        "report": detector.report_,
    }


def detection(task: Task) -> dict[str, Any]:
    fitter = Fitter(task)
    names = ("fgws", "combined", "combined-with-language-model")
    fgws, combined, surprised = (fitter.detector(fitter.plan(name)) for name in names)
    runs: dict[str, Any] = {"fgws": fgws.predict, "predict": combined.predict, "inspect": combined.inspect}
    runs["predict with a language model"] = surprised.predict
    with uncached(task.model):
        return beside_bare(task.model.ask, runs, task.report.texts, 60, batch=240)


def help_seconds() -> float:
    show = partial(
        subprocess.run, [str(Path(sys.executable).with_name("fgws")), "--help"], capture_output=True
    )
    return round(float(np.median([timed(show)[0] for _ in range(5)])), 2)


def kept(task: Task, part: Callable[[Task], dict[str, Any]]) -> dict[str, Any]:
    code = code_digest("fgws_detect", "fgws_attacks")
    key = f"speed/{part.__name__}/{digest(code, task.key, task.context.device)}"
    figures: dict[str, Any] = task.store.kept(
        key, lambda: part(task) | {"hardware": provenance()["hardware"]}
    )
    return figures


def run(context: Context) -> dict[str, Any]:
    task = standard_task(context, "sst2")
    parts = [calibration, detection]
    return {part.__name__: kept(task, part) for part in parts} | {"help_seconds": help_seconds()}
