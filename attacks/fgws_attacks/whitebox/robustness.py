"""How a model's accuracy falls as its embeddings may be moved further."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fgws_detect.errors import InputError
from fgws_detect.models import Model
from fgws_detect.models.labels import LabelMap
from fgws_detect.text import Text

from ..models.true_classes import classes_of
from .access import with_gradients
from .aim import Aim
from .bounded import Norm, fgsm, pgd, size
from .minimal import carlini_wagner, deepfool
from .surface import Surface, map_surfaces

_MINIMAL: dict[str, Callable[..., Tensor]] = {"deepfool": deepfool, "cw": carlini_wagner}
_SWEEP = (0.01, 0.03, 0.1, 0.3)  # as shares of ε


@dataclass(frozen=True, kw_only=True)
class Probe:
    """What is left as None follows the method: L∞ and 0.1 for `fgsm` and `pgd`, L2 and 1 for the others."""

    method: str = "pgd"
    eps: float | None = None
    sweep: Sequence[float] | None = None
    norm: Norm | None = None
    steps: int | None = None
    restarts: int = 0
    target: Any = None
    seed: int = 0


class _Result(NamedTuple):
    reached: bool
    right: bool
    confidence: float
    """Of the true class."""
    l2: float
    linf: float


def robustness(
    model: Model,
    texts: list[Text],
    labels: list[Any] | None,
    probe: Probe,
    advance: Callable[[int], None] = lambda done: None,
) -> dict[str, Any]:
    """Shares are from 0 to 1. Without labels, the model's own predictions stand in for them."""
    victim = with_gradients(model, probe.method)
    norm = probe.norm or ("l2" if probe.method in _MINIMAL else "linf")
    eps = {"linf": 0.1, "l2": 1.0}[norm] if probe.eps is None else probe.eps
    radii = sorted(
        {eps, *([round(share * eps, 12) for share in _SWEEP] if probe.sweep is None else probe.sweep)}
    )
    if not all(0 <= radius < np.inf for radius in radii):
        raise InputError("ε must be a number, and not a negative one")
    truth = classes_of(victim, texts, labels or [None] * len(texts))
    target = LabelMap(victim.classes).index(probe.target)
    answers = victim.ask(texts, exact=True)
    right = answers.hold(truth)
    tried = np.flatnonzero(right & (truth != target))
    before = [_Result(False, True, own, 0.0, 0.0) for own in answers.probabilities(truth)[tried].tolist()]
    advance(len(texts) - len(tried))

    def work(surface: Surface, rows: list[int], ids: Tensor) -> list[list[_Result]]:
        own = ids.new_tensor(truth[tried[rows]])
        aim = Aim(own, None if target is None else torch.full_like(own, target))
        sweep = _minimal_sweep if probe.method in _MINIMAL else _bounded_sweep
        results = sweep(surface, aim, probe, radii, norm, [before[row] for row in rows])
        advance(len(rows))
        return results

    by_text = map_surfaces(victim, [texts[row] for row in tried], work)
    figures = partial(_figures, before, spared=int(right.sum()) - len(tried), total=len(texts))
    sweep = [{"eps": radius, **figures([own[i] for own in by_text])} for i, radius in enumerate(radii)]
    return {
        "method": probe.method,
        "norm": norm,
        "rows": len(texts),
        "attacked": len(tried),
        "clean_accuracy": float(right.mean()),
        **sweep[radii.index(eps)],
        "sweep": sweep,
        **({"unbounded": figures([own[-1] for own in by_text])} if probe.method in _MINIMAL else {}),
    }


def _bounded_sweep(
    surface: Surface, aim: Aim, probe: Probe, radii: list[float], norm: Norm, before: list[_Result]
) -> list[list[_Result]]:
    results = [[start] for start in before]
    for radius in radii:
        # PGD keeps what it found in a smaller ball, and spends nothing on a row that is lost beyond doubt.
        keeps = probe.method == "pgd"
        open_rows = [
            i
            for i, own in enumerate(results)
            if not (keeps and own[-1].reached and own[-1].confidence < 0.01)
        ]
        found = {}
        if open_rows:
            rows = aim.labels.new_tensor(open_rows)
            part = replace(surface, forward=partial(_of_rows, surface, rows), movable=surface.movable[rows])
            options: dict[str, Any] = {
                "steps": probe.steps or 10,
                "restarts": probe.restarts,
                "seed": probe.seed,
            }
            attack: Callable[..., Tensor] = partial(pgd, **options) if keeps else fgsm
            delta = attack(part, aim.of(rows), eps=radius, norm=norm)
            found = dict(zip(open_rows, _judged(part, aim.of(rows), delta), strict=True))
        for i, own in enumerate(results):
            own.append(
                own[-1] if i not in found or (keeps and own[-1].reached > found[i].reached) else found[i]
            )
    return [own[1:] for own in results]


def _of_rows(surface: Surface, chosen: Tensor, delta: Tensor, rows: Tensor) -> Tensor:
    return surface.forward(delta, chosen[rows])


def _minimal_sweep(
    surface: Surface, aim: Aim, probe: Probe, radii: list[float], norm: Norm, before: list[_Result]
) -> list[list[_Result]]:
    """A row is lost at each radius that its one perturbation fits in. The last entry has no bound."""
    delta = _MINIMAL[probe.method](surface, aim, **({"steps": probe.steps} if probe.steps else {}))
    return [
        [found if found.reached and getattr(found, norm) <= radius else start for radius in (*radii, np.inf)]
        for start, found in zip(before, _judged(surface, aim, delta), strict=True)
    ]


def _judged(surface: Surface, aim: Aim, delta: Tensor) -> list[_Result]:
    """No attack grades its own work."""
    logits = surface.forward(delta, surface.rows())
    confidence = (logits - surface.shift).softmax(dim=1).gather(1, aim.labels[:, None])[:, 0]
    columns = (
        aim.margin(logits) > 0,
        Aim(aim.labels).margin(logits) <= 0,
        confidence,
        size(delta, "l2"),
        size(delta, "linf"),
    )
    return list(map(_Result, *(column.tolist() for column in columns)))


def _figures(before: list[_Result], after: list[_Result], *, spared: int, total: int) -> dict[str, Any]:
    def mean(values: Sequence[float]) -> float | None:
        return float(np.mean(values)) if values else None

    wins = [result for result in after if result.reached]
    return {
        "attacked_accuracy": (spared + sum(result.right for result in after)) / total,
        "success_rate": mean([result.reached for result in after]),
        "confidence_drop": mean(
            [old.confidence - new.confidence for old, new in zip(before, after, strict=True)]
        ),
        "mean_l2": mean([result.l2 for result in wins]),
        "mean_linf": mean([result.linf for result in wins]),
    }
