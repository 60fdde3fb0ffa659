"""PGD training of MiniLM on SST-2, beside as much plain training from the same start."""

from dataclasses import replace
from functools import partial
from typing import Any

from fgws_attacks.hardening.options import Training
from fgws_attacks.whitebox.robustness import Probe, robustness

from ..context import Context
from .common import hardened, standard_task

_TRAINED, _CHOSEN_ON, _ATTACKED = 4000, 100, 300
_WIDER = 1.5
_RADII = (0.002, 0.0025, 0.003, 0.004)


def run(context: Context) -> dict[str, Any]:
    task = standard_task(context, "sst2", victims=["transformer"], training={"rows": _TRAINED, "epochs": 1})
    train, plain = task.train.first(_TRAINED), Training(method="plain", epochs=1, device=context.device)
    baseline = hardened(context, task.model.source, train, plain)
    # The radius is chosen on calibration rows: where the baseline keeps about half its accuracy.
    probe = Probe(eps=_RADII[-1], sweep=_RADII)
    trial = task.store.kept(
        "adversarial-training/radius",
        partial(robustness, baseline, *task.calibration.first(_CHOSEN_ON), probe),
    )
    eps = min(trial["sweep"], key=lambda row: abs(row["attacked_accuracy"] - trial["clean_accuracy"] / 2))[
        "eps"
    ]
    robust = hardened(
        context, task.model.source, train, replace(plain, method="pgd", eps=_WIDER * eps, steps=2)
    )
    figures: dict[str, Any] = {"eps": eps, "training_eps": _WIDER * eps, "training_rows": _TRAINED}
    for name, model in {"baseline": baseline, "pgd": robust}.items():
        right = model.ask(task.report.texts).predicted == list(map(model.classes.index, task.report.labels))
        attacked = robustness(model, *task.report.first(_ATTACKED), Probe(eps=eps, sweep=()))
        figures[name] = {
            "clean_accuracy": float(right.mean()),
            "clean_rows": len(right),
            "under_pgd": attacked,
        }
    return figures
