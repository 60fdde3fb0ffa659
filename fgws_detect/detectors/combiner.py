"""From the signals' features to one score, in two stages."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_sample_weight

from fgws_detect.models.base import Floats

from .learners import Network

_FEWEST_ATTACKS = 20
_FEW_CLEAN, _FOLDS = 250, 4
_PASSED_ON = 0.4  # the share of clean texts that goes on to the second stage

Blocks = Sequence[Floats]
"""The features of each signal."""


@dataclass(frozen=True)
class PValueSum:
    """With no attacks to learn from: Fisher's sum of the p-values that clean text gives each first column."""

    clean: Floats
    """A sorted row for each signal."""

    @classmethod
    def fit(cls, blocks: Blocks) -> "PValueSum":
        return cls(np.sort([block[:, 0] for block in blocks]))

    def score(self, blocks: Blocks) -> Floats:
        total = np.zeros(len(blocks[0]))
        for clean, block in zip(self.clean, blocks, strict=True):
            # Interpolated, so that rounding cannot move a value across a tie; and still rising beyond the sample.
            values, firsts = np.unique(clean, return_index=True)
            spread = clean.std() + 0.1
            surprise = np.r_[
                -np.log((1 + len(clean) - firsts) / (1 + len(clean))), np.log(1 + len(clean)) + 3
            ]
            total += np.interp(block[:, 0], np.r_[values, values[-1] + 3 * spread], surprise)
        return total


@dataclass(frozen=True)
class Combiner:
    """The first stage sees the free signals. Only a text that it scores above `gate` costs more queries.

    Both stages are part of the one score that the threshold is set on, so the false-alarm rate holds.
    """

    first: Network | PValueSum
    second: Network | PValueSum
    gate: float

    @classmethod
    def fit(
        cls, free: Blocks, paid: Blocks, attacked: NDArray[np.bool_], groups: NDArray[np.intp], seed: int
    ) -> "Combiner":
        first, second = _fit_stage(free, attacked, seed), _fit_stage([*free, *paid], attacked, seed)
        clean = _score(first, free)[~attacked]
        if isinstance(first, Network) and len(clean) < _FEW_CLEAN:
            clean = _unseen_scores(free, attacked, groups, seed, clean)
        return cls(first, second, float(np.quantile(clean, 1 - _PASSED_ON)))

    def first_scores(self, free: Blocks) -> Floats:
        return _score(self.first, free)

    def second_scores(self, blocks: Blocks) -> Floats:
        """Always above the gate, and so above every text that was let go."""
        return self.gate + np.logaddexp(0, _score(self.second, blocks) - self.gate)

    def state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Combiner":
        kind = PValueSum if "clean" in state["first"] else Network
        return cls(kind(**state["first"]), kind(**state["second"]), state["gate"])


def _fit_stage(blocks: Blocks, attacked: NDArray[np.bool_], seed: int) -> Network | PValueSum:
    if attacked.sum() < _FEWEST_ATTACKS:
        return PValueSum.fit([block[~attacked] for block in blocks])
    weights = compute_sample_weight("balanced", attacked)
    return Network.fit(np.hstack(blocks), attacked, weights, penalty=1.0, members=4, seed=seed)


def _unseen_scores(
    free: Blocks, attacked: NDArray[np.bool_], groups: NDArray[np.intp], seed: int, seen: Floats
) -> Floats:
    """A network learns a few clean texts by heart, so a gate set on them would pass too many new ones on."""
    scores, features = seen.copy(), np.hstack(free)
    for held in (groups % _FOLDS == fold for fold in range(_FOLDS)):
        if len(set(attacked[~held])) == 2:
            weights = compute_sample_weight("balanced", attacked[~held])
            network = Network.fit(
                features[~held], attacked[~held], weights, penalty=1.0, members=1, seed=seed
            )
            scores[held[~attacked]] = network.log_odds(features[held & ~attacked])
    return scores


def _score(stage: Network | PValueSum, blocks: Blocks) -> Floats:
    return stage.log_odds(np.hstack(blocks)) if isinstance(stage, Network) else stage.score(blocks)
