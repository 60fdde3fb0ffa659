"""The lessons as a detector keeps them, and what they do to scores."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.detectors.conformal import BEYOND_LIMIT
from fgws_detect.detectors.scoring import Scored
from fgws_detect.lexicons.hashing import Hashes
from fgws_detect.text import Text

from .keys import NO_KEYS, exact_keys, loose_keys
from .likeness import Likeness
from .terms import cleared_terms, repeated_terms, replaced


@dataclass(frozen=True, eq=False)
class Lessons:
    """All that reviewers have taught a detector. The first five parts hold for any model."""

    history: list[dict[str, Any]] = field(default_factory=list)
    """For each call of `learn`, its date, counts and figures."""
    reported: Hashes = field(default_factory=lambda: NO_KEYS)
    cleared: Hashes = field(default_factory=lambda: NO_KEYS)
    terms: Hashes = field(default_factory=lambda: NO_KEYS)
    """The sorted digests of the bad rows, of the harmless rows, and of the terms for which those were flagged."""
    likeness: Likeness = field(default_factory=Likeness)

    checked: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))
    """The outcomes whose rows can be flagged as reported."""
    slope: float = 0.0
    offset: float = 0.0
    """These put a likeness on the scale of the other checks."""
    lowest: float = 0.0
    """The score of a cleared row."""
    ordinary: float = 0.0
    """A cleared term is overlooked only in a row that scores no higher than this without it."""

    def applied(self, texts: list[Text], scored: Scored, rescore: Callable[[list[Text]], Scored]) -> Scored:
        """`scored` is what the other checks say of the `texts`, and `rescore` asks them about other texts."""
        scores, (rows,) = scored.scores.copy(), self.checked[scored.outcomes].nonzero()
        odd = rows[scores[rows] > self.ordinary].tolist() if len(self.terms) else []
        found = zip(odd, cleared_terms([texts[row] for row in odd], self.terms), strict=True)
        if without := {row: replaced(texts[row], terms) for row, terms in found if terms}:
            again, places = rescore(list(without.values())), np.array(list(without))
            is_ordinary = (again.scores <= self.ordinary) & (again.outcomes == scored.outcomes[places])
            scores[places[is_ordinary]] = again.scores[is_ordinary]
        own = [texts[row] for row in rows.tolist()]
        if len(self.likeness.grams):
            likeness = self.likeness.scores(self.likeness.read(own))
            scores[rows] = np.maximum(scores[rows], self.slope * likeness + self.offset)
        if len(self.reported):
            scores[rows[_among(loose_keys(own), self.reported)]] = BEYOND_LIMIT
        scores[self.are_cleared(texts)] = self.lowest
        return scored._replace(scores=scores)

    def are_cleared(self, texts: list[Text]) -> NDArray[np.bool_]:
        return _among(exact_keys(texts), self.cleared) if len(self.cleared) else np.zeros(len(texts), bool)

    def for_sample(self, texts: list[Text]) -> "Lessons":
        """For rows that set a threshold. Each stands for new rows like it, which its own clearing will not help."""
        return replace(self, cleared=NO_KEYS, terms=repeated_terms(texts, self.terms))

    def state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Lessons":
        return replace(cls(**state), likeness=Likeness(**state["likeness"]))


def _among(keys: Hashes, known: Hashes) -> NDArray[np.bool_]:
    """`known` is sorted, and not empty. Unlike `np.isin`, this does not sort it again for each batch."""
    return np.asarray(known[known.searchsorted(keys) % len(known)] == keys)
