"""The worst perturbation within a radius: FGSM (Goodfellow, Shlens and Szegedy, 2015) and PGD (Madry et al., 2018).

Departures: PGD returns its best point and not its last, with FGSM's among the candidates, and leaves a row once the
model is 99% sure of the wrong answer. Its step is 2.5 ε / steps, so that it can cross the ball.
"""

from typing import Literal

import torch
from torch import Tensor

from .aim import Aim
from .surface import Surface

Norm = Literal["linf", "l2"]

_SURE = 4.6  # the log-odds of 99%


def size(delta: Tensor, norm: Norm) -> Tensor:
    """Of each row's whole perturbation."""
    sizes: Tensor = torch.linalg.vector_norm(delta.flatten(1), torch.inf if norm == "linf" else 2, dim=1)
    return sizes


def steepest(gradient: Tensor, norm: Norm) -> Tensor:
    """The step of size 1 that gains most."""
    return (
        gradient.sign() if norm == "linf" else gradient / size(gradient, norm).clamp(min=1e-30)[:, None, None]
    )


def projected(delta: Tensor, eps: float, norm: Norm) -> Tensor:
    if norm == "linf":
        return delta.clamp(-eps, eps)
    return delta * (eps / size(delta, norm).clamp(min=1e-30)).clamp(max=1)[:, None, None]


def random_start(
    surface: Surface, eps: float, norm: Norm, generator: torch.Generator | None = None
) -> Tensor:
    noise = (2 * torch.rand(surface.zeros().shape, generator=generator) - 1).to(
        surface.movable
    ) * surface.movable
    return eps * noise if norm == "linf" else eps / 2 * steepest(noise, norm)


def fgsm(surface: Surface, aim: Aim, *, eps: float, norm: Norm = "linf") -> Tensor:
    return eps * steepest(surface.gradient(surface.zeros(), surface.rows(), aim.gain)[1], norm)


def pgd(
    surface: Surface,
    aim: Aim,
    *,
    eps: float,
    norm: Norm = "linf",
    steps: int = 10,
    restarts: int = 0,
    seed: int = 0,
) -> Tensor:
    """The first run starts from the text. Each restart, for the rows that still resist, starts at random."""
    best, generator = _Best(surface, aim), torch.Generator().manual_seed(seed)
    for run in range(1 + restarts):
        rows = surface.rows()[~best.reached]
        delta = (random_start(surface, eps, norm, generator) if run else surface.zeros())[rows]
        for step in range(steps):
            if not len(rows):
                break
            logits, gradient = surface.gradient(delta, rows, aim.of(rows).gain)
            best.offer(delta, rows, logits)
            if run == step == 0:
                best.offer(eps * steepest(gradient, norm), rows)
            unsure = best.gain[rows] < _SURE
            delta = projected(delta + 2.5 * eps / steps * steepest(gradient, norm), eps, norm)[unsure]
            rows = rows[unsure]
        best.offer(delta, rows)
    return best.delta


def training_pgd(surface: Surface, aim: Aim, *, eps: float, norm: Norm, steps: int) -> Tensor:
    """From a random start to the last point, with no passes spent on keeping the best."""
    delta = random_start(surface, eps, norm)
    for _ in range(steps):
        step = steepest(surface.gradient(delta, surface.rows(), aim.gain)[1], norm)
        delta = projected(delta + min(1.25, 2.5 / steps) * eps * step, eps, norm)
    return delta


class _Best:
    """For each row, the best point so far: one that reaches the aim before any that does not."""

    def __init__(self, surface: Surface, aim: Aim) -> None:
        self.surface, self.aim, self.delta = surface, aim, surface.zeros()
        self.gain = self.delta.new_full((len(self.delta),), -torch.inf)
        self.reached = torch.zeros_like(self.gain, dtype=torch.bool)

    def offer(self, delta: Tensor, rows: Tensor, logits: Tensor | None = None) -> None:
        if not len(rows):
            return
        logits = self.surface.forward(delta, rows).detach() if logits is None else logits
        gain, reached = self.aim.of(rows).gain(logits), self.aim.of(rows).margin(logits) > 0
        better = torch.where(reached == self.reached[rows], gain > self.gain[rows], reached)
        won = rows[better]
        self.delta[won], self.gain[won], self.reached[won] = delta[better], gain[better], reached[better]
