"""One scale for all checks: how surprising a value is among clean texts, as -ln p."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fgws_detect.models.base import Floats

_LEVELS = (0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9)
_FAR = 2.0**60
_PRIOR_TEXTS = 3  # a sample with few values in its tail counts the typical scale as this many more


@dataclass(frozen=True)
class Tail:
    """Interpolated up to the clean texts' 90th percentile, and exponential beyond, so that it keeps rising."""

    values: Floats
    surprises: Floats
    scale: float

    @classmethod
    def fit(cls, clean: Floats, typical_scale: float) -> "Tail":
        """`typical_scale` is by how much a value in the tail should exceed its start, where nothing else tells."""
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
        """With a last point far out on the exponential tail."""
        return np.append(self.values, self.values[-1] + _FAR * self.scale), np.append(
            self.surprises, self.surprises[-1] + _FAR
        )
