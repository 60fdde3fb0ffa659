"""Hardening on four fifths of the rows, to see on the others what it gains and costs."""

import math
import warnings
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from fgws_detect.arrays import Indices
from fgws_detect.models import Model

from ...evasions import FAMILIES
from ..options import Refitting
from .attacking import Attacker
from .augmenting import Augmenter
from .training_set import TrainingSet

_HELD_OUT, _MOST_HELD_OUT = 0.2, 4000
_ALLOWED_LOSS = 0.005
_AFTER_TRAINING = -1  # a turn of attacks that no round uses


def excess_loss(before: Any, after: Any) -> float:
    """How far accuracy falls by more than is allowed plus half a standard error. Each says which rows were right."""
    lost, gained = int((before & ~after).sum()), int((after & ~before).sum())
    return (lost - gained - math.sqrt(lost + gained) / 2) / max(1, len(before)) - _ALLOWED_LOSS


def _ever_milder(options: Refitting) -> list[Refitting]:
    fewer = replace(options, attacked_rows=-(-options.attacked_rows // 4))
    steps = [options, fewer, replace(options, rounds=0), replace(fewer, char_ngrams=False)]
    return [one for one in dict.fromkeys(steps) if one is options or one.rounds or one.char_ngrams]


class Trial:
    """`options` are those given or, if they cost clean accuracy, the first milder ones that do not."""

    def __init__(self, data: TrainingSet, guarded: int | None, options: Refitting) -> None:
        self.data, self.guarded, self.held = data, guarded, _held_out(data.classes, options.seed)
        rest = np.setdiff1d(range(len(data.texts)), self.held)
        self._augmenter = cache(lambda own: Augmenter(data, rest, guarded, own))
        self._before = data.adapt(data.fit(data.blank, data.originals(rest), options.seed))
        self._hardened, self._right = cache(self._harden), cache(self._is_right)
        losses = {}
        for own in _ever_milder(options):
            losses[own] = excess_loss(self._right(self._before), self._right(self._hardened(own, None)))
            if losses[own] <= 0:
                break
        self.options = min(losses, key=losses.__getitem__)
        if losses[self.options] > 0:
            warnings.warn(
                "Even mild hardening lowers this model's clean accuracy: read its report.", stacklevel=4
            )

    def figures(self) -> dict[str, Any]:
        """Plain values, with shares from 0 to 1. The attacks are measured only if the options ask for a report."""
        models = {"before": self._before, "after": self._hardened(self.options, None)}
        right = {when: self._right(model) for when, model in models.items() if len(self.held)}
        honest = self.data.classes[self.held] == self.guarded
        return {
            "rows": len(self.held),
            "accuracy": {when: float(own.mean()) for when, own in right.items()},
            "honest_stopped": {
                when: float(np.mean(~own[honest])) for when, own in right.items() if honest.any()
            },
            "attacks": self._attacks() if self.options.report and len(self.held) else {},
        }

    def _harden(self, options: Refitting, without: str | None) -> Model:
        augmenter = self._augmenter(options)
        return self.data.adapt(augmenter.fit(augmenter.rows(without)))

    def _is_right(self, model: Model) -> Any:
        return model.ask([self.data.texts[row] for row in self.held]).hold(self.data.classes[self.held])

    def _attacks(self) -> dict[str, Any]:
        options, attacks = self.options, {}
        attacker = Attacker(self.data, self.held, self.guarded, options)
        families = self._augmenter(options).families
        for recipe in [*options.recipes, *(name for name in FAMILIES if name not in families.values())]:
            family = families.get(recipe) if options.rounds else None
            if len(before := self._fools(attacker, recipe, self._before)):
                left_out, whole = (
                    float(self._fools(attacker, recipe, self._hardened(options, without)).mean())
                    for without in (family, None)
                )
                attacks[recipe] = {
                    "tries": len(before),
                    "before": float(before.mean()),
                    "left_out": left_out,
                    "trained_on": whole if family else None,
                }
        return attacks

    def _fools(self, attacker: Attacker, recipe: str, model: Model) -> Any:
        """Whether each try does. They are on rows that the original has right; under a guard, on the bad ones."""
        made = attacker.variants(model, recipe, _AFTER_TRAINING)
        made = [(row, text) for row, text in made if self.data.classes[row.source] != self.guarded]
        classes = self.data.classes_of([row for row, _ in made])
        answers = model.ask([row.text for row, _ in made])
        wins = ~answers.hold(classes) if self.guarded is None else answers.hold(self.guarded)
        return wins[self._before.ask([text for _, text in made]).hold(classes)]


def _held_out(classes: Indices, seed: int) -> Indices:
    order, share = np.random.default_rng(seed).permutation(len(classes)), _MOST_HELD_OUT / len(classes)
    by_class = (order[classes[order] == own] for own in np.unique(classes))
    return np.sort(np.concatenate([rows[: int(min(share, _HELD_OUT) * len(rows))] for rows in by_class]))
