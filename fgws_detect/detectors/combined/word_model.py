"""From a word's features to the log-odds that an attack put it there."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats, Indices
from fgws_detect.vocabulary.vocabulary import RARITY, SWAP

from .mlp import MLP
from .prior import prior, trust

FEATURES = (
    *RARITY,
    *SWAP,
    *("left_domain_pmi", "left_general_pmi", "right_domain_pmi", "right_general_pmi"),
    *("guess", "guess_pmi_gain", "corrected", "text_length", "opening"),
)

_FEWEST_CHANGED = 30
_MOST_WORDS = 40_000
_PENALTY, _FOLDS = 0.1, 3


@dataclass(frozen=True)
class WordModel:
    """Without an `mlp`, as in format 1 with no attacks, a likely original, a correction or the spotter must do."""

    mlp: MLP | None = None

    @classmethod
    def fit(
        cls, features: Mapping[str, Floats], changed: Floats, groups: Indices, seed: int
    ) -> tuple["WordModel", Floats]:
        """`changed` is 1 for a word that an attack put in, 0 for one that it did not, and NaN where nobody knows.

        Also gives each word's log-odds by a model that never saw its group. The model knows its own examples too
        well for those to show the learned check how far to trust it.
        """
        own, known, is_changed = {name: features[name] for name in FEATURES}, ~np.isnan(changed), changed == 1
        start = prior("words", own, changed == 0, [])
        if min(is_changed.sum(), (changed == 0).sum()) < _FEWEST_CHANGED:
            return cls(start), start.log_odds(own)
        # Long texts are mostly unchanged words: take a sample of those, and give it their whole weight.
        share = min(1.0, _MOST_WORDS / known.sum())
        used = is_changed | (known & (np.random.default_rng(seed).random(len(known)) < share))
        weights, trusted = np.where(is_changed, share, 1.0), trust(len(np.unique(groups[is_changed])))

        def fit(rows: NDArray[np.bool_]) -> MLP:
            given = {name: column[rows] for name, column in own.items()}, is_changed[rows], weights[rows]
            return start.refitted(*given, trust=trusted, penalty=_PENALTY, members=1, seed=seed)

        mlp = fit(used)
        unseen = mlp.log_odds(own)
        for held in (groups % _FOLDS == fold for fold in range(_FOLDS)):
            if len(set(is_changed[used & ~held])) == 2:
                unseen[held] = fit(used & ~held).log_odds(own)[held]
        return cls(mlp), unseen

    @property
    def inputs(self) -> list[str]:
        return (self.mlp and self.mlp.inputs) or []

    def log_odds(self, features: Mapping[str, Floats]) -> Floats:
        if self.mlp:
            return self.mlp.log_odds(features)
        return np.minimum(features["guess"], 8) / 2 + 4 * features["corrected"] + features["spotted"] - 4

    def state(self) -> dict[str, Any] | None:
        return asdict(self.mlp) if self.mlp else None

    @classmethod
    def from_state(cls, state: dict[str, Any] | None) -> "WordModel":
        return cls(MLP(**state) if state else None)
