"""From a word's features to the log-odds that an attack put it there."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.models.answers import Floats, Indices

from ..mlp import MLP
from .table import RARITY, SWAP

FEATURES = (
    *RARITY,
    *SWAP,
    *(
        "left_domain_pmi",
        "left_general_pmi",
        "right_domain_pmi",
        "right_general_pmi",
        "guess",
        "guess_pmi_gain",
    ),
    *("corrected", "text_length", "opening", "spotted"),
)

_FEWEST_CHANGED = 30
_MOST_WORDS = 80_000
_PENALTY, _FOLDS = 0.03, 4


@dataclass(frozen=True)
class WordModel:
    """Without attacks to learn from there is no `mlp`: a likely original, a correction or the spotter must do."""

    mlp: MLP | None = None

    @classmethod
    def fit(
        cls, features: Mapping[str, Floats], changed: Floats, groups: Indices, seed: int
    ) -> tuple["WordModel", Floats]:
        """`changed` is 1 for a word that an attack put in, 0 for one that it did not, and NaN where nobody knows.

        Also gives each word's log-odds by a model that never saw its group. The model knows its own examples too
        well for those to show the learned check how far to trust it.
        """
        known, is_changed = ~np.isnan(changed), changed == 1
        if min(is_changed.sum(), (changed == 0).sum()) < _FEWEST_CHANGED:
            return cls(), cls().log_odds(features)
        # Long texts are mostly unchanged words: take a sample of those, and give it their whole weight.
        share = min(1.0, _MOST_WORDS / known.sum())
        used = is_changed | (known & (np.random.default_rng(seed).random(len(known)) < share))
        weights = np.where(is_changed, share, 1.0)

        def fit(rows: NDArray[np.bool_], members: int) -> MLP:
            own = {name: features[name][rows] for name in FEATURES}
            return MLP.fit(own, is_changed[rows], weights[rows], penalty=_PENALTY, members=members, seed=seed)

        mlp = fit(used, 2)
        unseen = mlp.log_odds(features)
        for held in (groups % _FOLDS == fold for fold in range(_FOLDS)):
            if len(set(is_changed[used & ~held])) == 2:
                unseen[held] = fit(used & ~held, 1).log_odds(features)[held]
        return cls(mlp), unseen

    def log_odds(self, features: Mapping[str, Floats]) -> Floats:
        if self.mlp:
            return self.mlp.log_odds(features)
        return np.minimum(features["guess"], 8) / 2 + 4 * features["corrected"] + features["spotted"] - 4

    def state(self) -> dict[str, Any] | None:
        return asdict(self.mlp) if self.mlp else None

    @classmethod
    def from_state(cls, state: dict[str, Any] | None) -> "WordModel":
        return cls(MLP(**state) if state else None)
