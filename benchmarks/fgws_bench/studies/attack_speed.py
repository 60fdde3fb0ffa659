"""Attacks beside TextAttack's, in one run and with nothing taken from the cache: DistilBERT on SST-2."""

import time
from functools import partial
from typing import Any

from fgws_attacks import attack
from fgws_attacks.reporting.records import to_record
from fgws_detect import as_model

from ..attack_sets import attack_figures, textattack_key
from ..context import Context
from ..peer import run_textattack
from ..task import Task
from .common import standard_task
from .timing import timed

SENTENCES = 40
_OURS: dict[str, dict[str, Any]] = {
    "pwws": {},
    "pwws, unfiltered": {"substitutes": "unfiltered"},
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
    for network in {vars(model)["network"], vars(model)["_fast_network"]}:
        network.register_forward_pre_hook(lambda *_: clock.append(-time.perf_counter()))
        network.register_forward_hook(lambda *_: clock.append(time.perf_counter()))
    seconds, results = timed(partial(attack, model, *task.report.first(SENTENCES), **options))
    inside = round(100 * sum(clock) / seconds, 1)
    return _summary(seconds, list(map(to_record, results))) | {"percent_in_forward_passes": inside}


def run(context: Context) -> dict[str, Any]:
    task, figures = standard_task(context, "sst2"), {}
    if task.context.textattack:
        part = task.report.first(SENTENCES)
        peer = run_textattack(task, "textattack-pwws", part)
        task.store.put({textattack_key(task, "textattack-pwws", part): peer})
        figures["textattack-pwws"] = _summary(peer["seconds"], peer["results"])
    return figures | {name: _ours(task, **options) for name, options in _OURS.items()}
