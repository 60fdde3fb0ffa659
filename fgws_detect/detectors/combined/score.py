"""From the checks to one score: each feature becomes a surprise, and the score is that of the most surprised check."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats
from fgws_detect.detectors.conformal import BEYOND_LIMIT
from fgws_detect.detectors.splitting import Examples
from fgws_detect.errors import InputError

from .checks import CHECKS, Check, Learned
from .evidence import Evidence
from .signals import AnySignal
from .signals.base import Features

_LEVELS = (0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9)
_FAR = 2.0**60  # in scales: the last point of a tail, so that interpolation covers any value
_PRIOR_TEXTS = 3  # a sample with few values in its tail counts the typical scale as this many more
_ORDINARY = 2.0
"""Surprises under this are set to 0, and those up to twice as much are ramped up, except the learned check's. Any
clean text has a few mild surprises, which would otherwise outrank that check's mild attacks."""
_UNGUARDED = -2.5
"""Added to the checks' weights where no class is guarded, which leaves most false alarms to the learned check."""
_CLOSE = 1.5  # by how much the learned check must lead to give the reason
_LONG = 0.95  # the quantile of the honest rows' lengths from which a row is long
_RARE = 7.0
"""Beyond this a surprise is extrapolated far from any sample. It rises only logarithmically from there."""


@dataclass(frozen=True)
class Tail:
    """How surprising a value is among those of clean texts, as -ln p.

    It is interpolated up to their 90th percentile, and exponential beyond, so that it keeps rising.
    """

    values: Floats
    surprises: Floats
    scale: float

    @classmethod
    def fit(cls, clean: Floats, typical_scale: float) -> "Tail":
        """`typical_scale` is the prior for the scale: the mean excess of a value over the 90th percentile."""
        clean = np.sort(clean) if len(clean) else np.zeros(1)
        values = np.unique(np.quantile(clean, _LEVELS, method="lower"))
        excess = clean[clean > values[-1]] - values[-1]
        # A few wild values must not flatten the tail for all the others.
        bounded = np.minimum(excess, 6 * np.median(excess)) if len(excess) else excess
        scale = float((bounded.sum() + _PRIOR_TEXTS * typical_scale) / (len(excess) + _PRIOR_TEXTS))
        at_least = np.r_[len(clean) - clean.searchsorted(values), len(excess)]
        # Many clean texts can tie at the last value. The step from there is a slope, or rounding could climb it.
        surprises = -np.log((1 + at_least) / (1 + len(clean)))
        return cls(
            np.r_[values, values[-1] + scale / 2], surprises + np.r_[np.zeros(len(values)), 0.5], scale
        )

    def surprise(self, values: Floats) -> Floats:
        return np.asarray(np.interp(values, *self._line))

    @cached_property
    def _line(self) -> tuple[Floats, Floats]:
        last_value, last_surprise = self.values[-1] + _FAR * self.scale, self.surprises[-1] + _FAR
        return np.append(self.values, last_value), np.append(self.surprises, last_surprise)


@dataclass(frozen=True)
class ScaledCheck:
    """A check's surprise is the mean of its features', rescaled. Format 1 has no tails, and one raw feature."""

    check: Check
    features: dict[str, Tail]
    mean: Tail | None
    weight: float = 0.0
    longest: float | None = None
    """The length in words of a long honest row. A row k times as long has ln k taken off its surprise."""

    @classmethod
    def fit(cls, check: Check, clean: Features, weight: float, longest: float) -> "ScaledCheck":
        tails = {name: Tail.fit(values, check.typical_scale) for name, values in clean.items()}
        mean = Tail.fit(cls(check, tails, None)._mean(clean), 0.7) if len(tails) > 1 else None
        return cls(check, tails, mean, weight, longest if check.grows_with_length else None)

    def surprise(self, features: Features, evidence: Evidence) -> Floats:
        own = self.mean.surprise(self._mean(features)) if self.mean else self._mean(features)
        if not self.longest:
            return own
        multiples = np.maximum(self.check.multiples(evidence, self.longest), 1)
        return np.asarray(np.maximum(own - np.log(multiples), 0))

    def _mean(self, features: Features) -> Floats:
        first, *others = (tail.surprise(features[name]) for name, tail in self.features.items())
        return sum(others, first) / len(self.features) if others else first


@dataclass(frozen=True)
class Score:
    scaled: list[ScaledCheck]

    @classmethod
    def fit(
        cls,
        checks: list[Check],
        parts: Sequence[Evidence],
        examples: Examples,
        honest: NDArray[np.bool_],
        seed: int,
    ) -> "Score":
        """`parts` is the evidence of `examples`, and the `honest` ones set each check's scale."""
        scaled, lengths = [], np.concatenate([part.batch.sizes for part in parts])[honest]
        longest = float(np.quantile(lengths, _LONG)) if len(lengths) else 0.0
        for check in checks:
            features = check.fit(parts, examples, honest, seed)
            rows = honest & (next(iter(features.values())) < BEYOND_LIMIT)
            weight = check.weight + _UNGUARDED * (not parts[0].domain.guarded.any())
            clean = {name: own[rows] for name, own in features.items()}
            scaled.append(ScaledCheck.fit(check, clean, weight, longest))
        return cls(scaled)

    def surprises(self, evidence: Evidence) -> Floats:
        """A row for each check and a column for each text. A text's score is the highest in its column."""
        measured = [one.check.measure(evidence) for one in self.scaled]
        leading = np.array([next(iter(features.values())) for features in measured])
        if not self.scaled[0].features:  # format 1
            return leading
        surprises = np.array(list(map(ScaledCheck.surprise, self.scaled, measured, repeat(evidence))))
        weights, is_learned = self._columns
        weighted = np.maximum(surprises + weights, 0)
        ramped = np.minimum(np.maximum(2 * (weighted - _ORDINARY), 0), weighted)
        surprises = np.where(is_learned, surprises, ramped)
        surprises = np.minimum(surprises, _RARE) + np.log1p(np.maximum(surprises - _RARE, 0))
        return np.where(leading < BEYOND_LIMIT, surprises, BEYOND_LIMIT)

    @cached_property
    def _columns(self) -> tuple[Floats, NDArray[np.bool_]]:
        """Each check's weight, and whether it is the learned one."""
        is_learned = [[isinstance(check, Learned)] for check in self.checks]
        return np.array([[one.weight] for one in self.scaled]), np.array(is_learned)

    def reason(self, surprises: Floats) -> Check:
        """The check behind one text's flag. The learned one reacts to anything odd, so it yields in a close call."""
        return self.checks[np.argmax(surprises - _CLOSE * self._columns[1][:, 0])]

    @property
    def checks(self) -> list[Check]:
        return [one.check for one in self.scaled]

    @property
    def signals(self) -> list[AnySignal]:
        return [signal for check in self.checks if isinstance(check, Learned) for signal in check.signals]

    def versions(self) -> dict[str, int]:
        checks = {f"check {check.name}": check.version for check in self.checks}
        return checks | {f"signal {signal.name}": signal.version for signal in self.signals}

    def features(self, evidence: Evidence) -> Features:
        return {
            f"{check.name}.{name}": column
            for check in self.checks
            for name, column in (check.inputs(evidence) | check.measure(evidence)).items()
        }

    def state(self) -> list[dict[str, Any]]:
        return [
            {
                "name": one.check.name,
                "version": one.check.version,
                "learned": one.check.state(),
                "tails": {name: asdict(tail) for name, tail in one.features.items()},
                "mean_tail": one.mean and asdict(one.mean),
                "weight": one.weight,
                "longest": one.longest,
            }
            for one in self.scaled
        ]

    @classmethod
    def from_state(cls, state: list[dict[str, Any]]) -> "Score":
        kinds, scaled = {(kind.name, kind.version): kind for kind in CHECKS}, []
        for one in state:
            if not (kind := kinds.get((one["name"], one["version"]))):
                raise InputError(
                    f"the detector has version {one['version']} of the check {one['name']}: upgrade fgws-detect"
                )
            tails = {name: Tail(**tail) for name, tail in one["tails"].items()}
            mean = one["mean_tail"] and Tail(**one["mean_tail"])
            check = kind.from_state(one["learned"])
            scaled.append(ScaledCheck(check, tails, mean, one["weight"], one["longest"]))
        return cls(scaled)
