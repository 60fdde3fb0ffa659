"""Rates and areas, in percent, with their 95% intervals."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from scipy.stats import binomtest

FEW = 30
"""Of fewer cases than this, the report gives a count and no percentage."""
_RESAMPLES = 300


def percent(share: Any) -> float:
    return round(100 * float(share), 1)


def rate(hits: Sequence[Any] | np.ndarray) -> dict[str, Any] | None:
    """With Wilson's interval."""
    if not len(hits):
        return None
    count = int(np.sum(hits))
    interval = list(map(percent, binomtest(count, len(hits)).proportion_ci(method="wilson")))
    return {"value": percent(count / len(hits)), "interval": interval, "count": count, "texts": len(hits)}


def resampled(groups: Sequence[Hashable], seed: int = 0) -> np.ndarray:
    """How often each row is drawn: once in the first line, then in bootstrap samples of whole groups."""
    numbers: dict[Hashable, int] = {}
    rows = [numbers.setdefault(group, len(numbers)) for group in groups]
    chances = np.full(len(numbers), 1 / len(numbers))
    draws = np.random.default_rng(seed).multinomial(len(numbers), chances, _RESAMPLES)
    return np.vstack([np.ones(len(numbers)), draws])[:, rows]


def auroc(clean: Sequence[float], attacked: Sequence[float], groups: Sequence[Hashable]) -> dict[str, Any]:
    """A tie counts half. `groups` names the original of each clean text and then of each attack."""
    weights, order = resampled(groups), np.argsort(clean)
    ordered = np.asarray(clean)[order]
    below = np.pad(weights[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    beaten = (
        below[:, ordered.searchsorted(attacked, "left")] + below[:, ordered.searchsorted(attacked, "right")]
    ) / 2
    own = weights[:, len(clean) :]
    return _estimate((beaten * own).sum(axis=1), below[:, -1] * own.sum(axis=1), len(attacked))


def grouped_rate(hits: Sequence[Any] | np.ndarray, groups: Sequence[Hashable]) -> dict[str, Any] | None:
    """As `rate`, where several rows may come from one original."""
    plain = rate(hits)
    if plain is None or len(set(groups)) == len(groups):
        return plain
    weights = resampled(groups)
    drawn = _estimate(weights @ np.asarray(hits, dtype=float), weights.sum(axis=1), len(hits))
    # Where every row is a hit the bootstrap's interval has no width, and Wilson's has.
    ends = [*plain["interval"], *drawn["interval"]]
    return plain | {"interval": [min(ends), max(ends)]}


def precision(recall: float, false_alarms: float, prevalence: float) -> float | None:
    """The share of flags that are attacks, when `prevalence` of the rows are."""
    flags = recall * prevalence + false_alarms * (1 - prevalence)
    return percent(recall * prevalence / flags) if flags else None


def balanced_f1(recall: float, false_alarms: float) -> float:
    """With as many attacks as clean texts, as papers report it."""
    return percent(2 * recall / (1 + recall + false_alarms))


def _estimate(counts: np.ndarray, totals: np.ndarray, texts: int) -> dict[str, Any]:
    values = counts[totals > 0] / totals[totals > 0]
    interval = np.quantile(values[1:], [0.025, 0.975])
    return {"value": percent(values[0]), "interval": list(map(percent, interval)), "texts": texts}
