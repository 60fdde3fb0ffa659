"""The smallest perturbation, in L2, that reaches the aim.

DeepFool (Moosavi-Dezfooli, Fawzi and Frossard, 2016). Departures: it weighs the ten likeliest other classes only.
A transformer's logits are flat where it is sure, so a step along their tangent would land far beyond the boundary:
steps are kept short, and the result is drawn back to the boundary along its own line.

Carlini and Wagner's L2 attack (2017), without the box that pixels need. Departures: Adam's rate is the length of a
whole step and not of one coordinate's, since texts differ in size, and it decays in each search.
"""

import math
from functools import partial

import torch
from torch import Tensor

from .aim import Aim
from .bounded import size
from .surface import Surface

_RIVALS = 10
_HALVINGS = 16  # a sure model's whole margin can go within a twentieth of the way
_FIRST_STEP, _GROWTH = 0.03, 0.25  # the longest step: this much, and this share of the way so far


def deepfool(surface: Surface, aim: Aim, *, steps: int = 50, overshoot: float = 0.02) -> Tensor:
    total, rows = surface.zeros(), surface.rows()
    for _ in range(steps):
        point = (1 + overshoot) * total[rows]
        logits = surface.forward(point, rows).detach()
        resists = aim.of(rows).margin(logits) <= 0
        rows, point, logits = rows[resists], point[resists], logits[resists]
        if not len(rows):
            break
        step = _step_to_nearest_boundary(surface, aim.of(rows), point, rows, logits)
        longest = _FIRST_STEP + _GROWTH * size(point, "l2")
        total[rows] += (longest / size(step, "l2")).clamp(max=1)[:, None, None] * step
    return _drawn_back(surface, aim, (1 + overshoot) * total)


def _step_to_nearest_boundary(
    surface: Surface, aim: Aim, point: Tensor, rows: Tensor, logits: Tensor
) -> Tensor:
    leader = logits.argmax(dim=1, keepdim=True)
    others = logits.scatter(1, leader, -torch.inf).topk(min(_RIVALS, logits.shape[1] - 1)).indices
    nearest, step = torch.full_like(logits[:, 0], torch.inf), torch.zeros_like(point)
    for rival in others.T if aim.targets is None else [aim.targets]:
        lead = partial(_lead, leader=leader, rival=rival[:, None])
        gradient = surface.gradient(point, rows, lead)[1]
        slope = size(gradient, "l2").clamp(min=1e-12)
        distance = (lead(logits).abs() + 1e-4) / slope
        closer = distance < nearest
        nearest[closer], step[closer] = (
            distance[closer],
            ((distance / slope)[:, None, None] * gradient)[closer],
        )
    return step


def _lead(logits: Tensor, leader: Tensor, rival: Tensor) -> Tensor:
    return (logits.gather(1, rival) - logits.gather(1, leader))[:, 0]


def _drawn_back(surface: Surface, aim: Aim, delta: Tensor) -> Tensor:
    low, high = torch.zeros_like(delta[:, :1, :1]), torch.ones_like(delta[:, :1, :1])
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        reached = (aim.margin(surface.forward(middle * delta, surface.rows())) > 1e-3)[:, None, None]
        low, high = torch.where(reached, low, middle), torch.where(reached, middle, high)
    return high * delta


def carlini_wagner(
    surface: Surface,
    aim: Aim,
    *,
    steps: int = 100,
    searches: int = 5,
    rate: float = 0.1,
    confidence: float = 0.0,
) -> Tensor:
    """A row that never reaches the aim gets no perturbation."""
    best, rows = surface.zeros(), surface.rows()
    smallest = best.new_full((len(best),), torch.inf)
    weight, low, high = torch.full_like(smallest, 0.01), torch.zeros_like(smallest), smallest.clone()
    scale = (surface.width * surface.movable.sum(dim=1, keepdim=True)).clamp(min=1).rsqrt()
    for _ in range(searches):
        free, succeeded = surface.zeros(), torch.zeros_like(smallest, dtype=torch.bool)
        optimizer = torch.optim.Adam([free], rate)
        for step in range(steps):
            delta = scale * free
            logits, gradient = surface.gradient(
                delta, rows, lambda z: (confidence - aim.margin(z)).clamp(min=0)
            )
            reached, sizes = aim.margin(logits) > confidence + 1e-4, size(delta, "l2")
            better = reached & (sizes < smallest)
            best[better], smallest[better] = delta[better], sizes[better]
            succeeded |= reached
            free.grad = 2 * delta + weight[:, None, None] * gradient
            optimizer.param_groups[0]["lr"] = rate * math.cos(math.pi / 2 * step / steps) ** 4
            optimizer.step()
        low, high = torch.where(succeeded, low, weight), torch.where(succeeded, weight, high)
        weight = torch.where(high.isfinite(), (low + high) / 2, 10 * weight)
    return best
