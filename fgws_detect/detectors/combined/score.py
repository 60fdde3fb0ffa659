"""From the checks to one score: the greatest surprise that any of them shows."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.detectors.conformal import BEYOND_LIMIT
from fgws_detect.detectors.splitting import Examples
from fgws_detect.errors import InputError
from fgws_detect.models.base import Floats

from .checks import CHECKS, Check, Learned
from .evidence import Evidence
from .signals import AnySignal
from .signals.base import Features
from .tails import Tail

_ORDINARY = 2.0
"""Any clean text has a few mild surprises, which would outrank the learned check's mild attacks. So the other checks
say nothing up to here, and are heard in full from twice as much."""
_UNGUARDED = -1.5
"""Added to their weight where no class is guarded. The blunt evasions that they are for stand out all the same."""
_CLOSE = 1.5
_RARE = 7.0
"""Beyond this surprise a tail is guesswork. It rises only slowly from there, so that no check drowns another."""


@dataclass(frozen=True)
class ScaledCheck:
    """A check's surprise is the mean of its features', rescaled. Format 1 has no tails, and one raw feature."""

    check: Check
    features: dict[str, Tail]
    mean: Tail | None
    weight: float = 0.0

    @classmethod
    def fit(cls, check: Check, clean: Features, weight: float) -> "ScaledCheck":
        tails = {name: Tail.fit(values, check.typical_scale) for name, values in clean.items()}
        mean = Tail.fit(cls(check, tails, None)._mean(clean), 0.7) if len(tails) > 1 else None
        return cls(check, tails, mean, weight)

    def surprise(self, evidence: Evidence) -> Floats:
        features = self.check.measure(evidence)
        if not self.features:
            return next(iter(features.values()))
        surprise = self.mean.surprise(self._mean(features)) if self.mean else self._mean(features)
        if not isinstance(self.check, Learned):
            surprise = np.maximum(surprise + self.weight, 0)
            surprise = np.clip(2 * (surprise - _ORDINARY), 0, surprise)
        surprise = np.minimum(surprise, _RARE) + np.log1p(np.maximum(surprise - _RARE, 0))
        return np.where(next(iter(features.values())) < BEYOND_LIMIT, surprise, BEYOND_LIMIT)

    def _mean(self, features: Features) -> Floats:
        return np.asarray(sum(tail.surprise(features[name]) for name, tail in self.features.items())) / len(
            self.features
        )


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
        scaled = []
        for check in checks:
            features = check.fit(parts, examples, seed)
            rows = honest & (next(iter(features.values())) < BEYOND_LIMIT)
            weight = check.weight + _UNGUARDED * (not parts[0].domain.guarded.any())
            scaled.append(ScaledCheck.fit(check, {name: own[rows] for name, own in features.items()}, weight))
        return cls(scaled)

    def surprises(self, evidence: Evidence) -> Floats:
        """A row for each check and a column for each text. A text's score is the highest in its column."""
        return np.array([one.surprise(evidence) for one in self.scaled])

    def reason(self, surprises: Floats) -> Check:
        """The check behind one text's flag. The learned one reacts to anything odd, so it yields in a close call."""
        return self.checks[np.argmax(surprises - [_CLOSE * isinstance(one, Learned) for one in self.checks])]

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
            scaled.append(ScaledCheck(kind.from_state(one["learned"]), tails, mean, one["weight"]))
        return cls(scaled)
