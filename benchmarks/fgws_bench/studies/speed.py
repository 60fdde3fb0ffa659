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
from fgws_detect import AdversarialDetector, as_model, load

from ..attack_sets import attack_figures, textattack_key
from ..caching import uncached
from ..context import Context
from ..fitting import Fitter
from ..peer import run_textattack
from ..provenance import provenance
from ..store import digest
from ..task import Task
from .common import standard_task

SENTENCES = 60
_OURS: dict[str, dict[str, Any]] = {
    "pwws": {},
    "pwws, float32, unfiltered": {"substitutes": "unfiltered", "precision": "float32"},
    "pgd, unfiltered, no cap": {"recipe": "pgd", "substitutes": "unfiltered", "max_edits": 1},
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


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
    """Each is timed on texts new to it, after others that load its word lists."""
    fitter, texts = Fitter(task), task.report.texts
    runs: dict[str, Callable[[Any], Any]] = {"bare": task.model.log_probs}
    runs |= {name: fitter.detector(fitter.plan(name)).inspect for name in ("fgws", "combined")}
    seconds = {}
    for name, work in runs.items():
        work(task.calibration.texts[:200])
        with uncached(task.model):
            seconds[name] = timed(partial(work, texts))[0]
    return {
        name: {"texts_a_second": round(len(texts) / own, 1), "times_bare": round(own / seconds["bare"], 2)}
        for name, own in seconds.items()
    }


def gpu(task: Task) -> dict[str, Any]:
    """The scheduler against one example at a time and against the bare network, and the flags against a CPU's."""
    import torch

    model, texts = task.model, task.train.texts[:2000]
    before = model.queries
    together, _ = timed(partial(attack, model, texts))
    queries = model.queries - before
    singly, _ = timed(partial(attack, model, texts[:100], parallel=1))
    network, tokens = (
        vars(model)["_fast_network"],
        round(np.mean([len(text.split()) for text in texts]) * 1.4),
    )
    ids = torch.randint(1000, 2000, (2048, tokens), device=network.device)
    with torch.inference_mode():
        network(input_ids=ids).logits.cpu()
        bare, _ = timed(lambda: [network(input_ids=ids).logits for _ in range(20)][-1].cpu())
    detector = AdversarialDetector(model).fit(task.calibration.texts)
    detector.save(folder := task.context.cache / "gpu-detector")
    flags = [one.predict(task.report.texts) for one in (detector, load(folder, device="cpu"))]
    return {
        "times_one_at_a_time": round(singly / 100 / (together / len(texts)), 1),
        "queries_a_second": round(queries / together),
        "bare_texts_a_second": round(20 * len(ids) / bare),
        "flags_unlike_a_cpu": int((flags[0] != flags[1]).sum()),
    }


def help_seconds() -> float:
    show = partial(
        subprocess.run, [str(Path(sys.executable).with_name("fgws")), "--help"], capture_output=True
    )
    return round(float(np.median([timed(show)[0] for _ in range(5)])), 2)


def kept(task: Task, part: Callable[[Task], dict[str, Any]]) -> dict[str, Any]:
    key = f"speed/{part.__name__}/{digest(task.key, task.context.device, task.context.textattack)}"
    figures: dict[str, Any] = task.store.kept(
        key, lambda: part(task) | {"hardware": provenance()["hardware"]}
    )
    return figures


def run(context: Context) -> dict[str, Any]:
    task = standard_task(context, "sst2")
    parts = [
        calibration,
        attacks,
        detection,
        *([gpu] if getattr(task.model, "device", "cpu") != "cpu" else []),
    ]
    return {part.__name__: kept(task, part) for part in parts} | {"help_seconds": help_seconds()}
