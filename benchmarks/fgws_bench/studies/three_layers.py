"""Sanitising, adversarial training and a confidence filter, on waimai with the first two layers of Chinese BERT.

Each configuration is attacked as a whole. The filter sends the least sure 5% of clean texts to review, and the
`chinese` attack knows that and goes on past it.
"""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fgws_attacks import attack
from fgws_attacks.hardening.options import Training
from fgws_attacks.whitebox.aim import Aim
from fgws_attacks.whitebox.bounded import pgd
from fgws_attacks.whitebox.surface import Surface, map_surfaces
from fgws_detect import TextNormalizer
from fgws_detect.arrays import Floats
from fgws_detect.models.answers import Answers

from ..context import Context
from ..datasets import load_split
from ..defending import Defence, Defended
from ..splits import Part
from ..statistics import percent
from ..victims import ENCODERS
from .common import hardened

_TRAINED, _CLEAN, _PERTURBED, _DISGUISED = 3000, 500, 150, 80
_LONGEST, _BUDGET, _EPS = 30, 150, 0.003


class Setup(NamedTuple):
    model: Any
    sanitize: Defence = list
    threshold: float = 0.0


def _split(context: Context, name: str, rows: int) -> Part:
    part = Part(*load_split(context.data, "waimai", name))
    return part.take([row for row, text in enumerate(part.texts) if len(text) <= _LONGEST][:rows])


def _outcome(log_probs: Floats, labels: list[int], threshold: float) -> dict[str, Any]:
    answers = Answers.likeliest(log_probs)
    accepted, right = answers.probabilities(answers.predicted) >= threshold, answers.predicted == labels
    return {
        "accuracy": percent(right[accepted].mean()),
        "coverage": percent(accepted.mean()),
        "texts": len(labels),
    }


def _perturbations(model: Any, part: Part) -> list[Any]:
    def work(surface: Surface, rows: list[int], ids: Any) -> Any:
        return pgd(surface, Aim(ids.new_tensor(part.take(rows).labels)), eps=_EPS)

    return map_surfaces(model, part.texts, work)


def _perturbed(model: Any, part: Part, deltas: list[Any]) -> Floats:
    import torch

    def work(surface: Surface, rows: list[int], ids: Any) -> Any:
        return (
            surface.forward(torch.stack([deltas[row] for row in rows]), surface.rows())
            .log_softmax(dim=1)
            .tolist()
        )

    return np.array(map_surfaces(model, part.texts, work))


def _disguised(setup: Setup, part: Part) -> list[Any]:
    options: dict[str, Any] = {"language": "zh", "budget": _BUDGET, "min_confidence": setup.threshold or None}
    return [
        result.text for result in attack(Defended(setup.sanitize, setup.model), *part, "chinese", **options)
    ]


def _figures(setup: Setup, test: Part, source: Setup | None = None) -> dict[str, Any]:
    """With `source`, the attacks are made against that and carried over."""
    model, sanitize, threshold = setup
    some, few = test.first(_PERTURBED), test.first(_DISGUISED)
    some = Part(sanitize(some.texts), some.labels)
    deltas, disguised = _perturbations((source or setup).model, some), _disguised(source or setup, few)
    return {
        "clean": _outcome(model.log_probs(sanitize(test.texts)), test.labels, threshold),
        "pgd": _outcome(_perturbed(model, some, deltas), some.labels, threshold),
        "chinese": _outcome(model.log_probs(sanitize(disguised)), few.labels, threshold),
    }


def run(context: Context) -> dict[str, Any]:
    train, held, test = (
        _split(context, *part) for part in (("train", _TRAINED), ("validation", 300), ("test", _CLEAN))
    )
    plain = Training(method="plain", epochs=1, learning_rate=1e-4, device=context.device)
    start = hardened(context, ENCODERS["zh"], train, replace(plain, layers=2)).source
    baseline, robust, distilled = (
        hardened(context, start, train, replace(plain, **changes))
        for changes in ({}, {"method": "pgd", "eps": _EPS, "steps": 2}, {"method": "distill"})
    )
    sanitize = TextNormalizer("zh").fit(load_split(context.data, "waimai", "train")[0]).transform
    threshold = float(np.quantile(np.exp(robust.log_probs(sanitize(held.texts)).max(axis=1)), 0.05))
    runs = {
        "baseline": partial(_figures, Setup(baseline), test),
        "sanitising": partial(_figures, Setup(baseline, sanitize), test),
        "adversarial training": partial(_figures, Setup(robust), test),
        "all three": partial(_figures, Setup(robust, sanitize, threshold), test),
        "distillation": partial(_figures, Setup(distilled), test),
        "distillation, transferred attacks": partial(_figures, Setup(distilled), test, Setup(baseline)),
    }
    figures = {name: context.store.kept(f"three-layers/{name}", make) for name, make in runs.items()}
    return {"eps": _EPS, "threshold": round(threshold, 3), **figures}
