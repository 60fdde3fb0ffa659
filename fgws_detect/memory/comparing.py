"""How much speaks for a new row being a near-copy of an earlier one."""

import numpy as np
from scipy.special import gammaln

from fgws_detect.arrays import Floats, Indices
from fgws_detect.lexicons.hashing import Hashes, HashIndex, pair_hashes

from .fingerprints import DETAIL, ENTRY, FINGERPRINT, PASSED, STEPS, STOPPED, Fingerprints
from .ragged import Ragged

LINK = np.dtype(
    [("new", "<i8"), ("old", "<i8"), ("retry", "<f8"), ("likeness", "<f8"), ("kept", "<f8"), ("entry", ENTRY)]
)
"""Two rows by their positions, with the earlier one's entry. `retry` scores the new row as another try at the old
one, and `likeness` the two as members of one group. Each is 0 where that is ruled out. The same text has an infinite
`likeness`. `kept` is the share that the new row has of what the old one's answer rested on."""

LEAST_SCORE = 12.0

_IN_ORDER = 3  # a word that follows the one before it within so many places is in order
_OWN_SURPRISE, _KEPT = 2.0, 10.0
"""What the row's own surprise and the kept share add to the evidence of the shared words."""
_ODD, _KEPT_FOR_ODD = 0.03, (0.15, 0.8)
"""A row that keeps nothing of what the old one's answer rested on is a retry only if its own p-value is at most
0.03, which bounds how much honest text a sender can frame. The bound rises to 1 between those kept shares."""
_SLIGHT_WEIGHT, _SLIGHT_RARITY = 1.0, 4.0
"""Added to an old row's totals, so that a tiny total gives no large share."""
_LEAST_KEPT, _LEAST_SHARED, _LEAST_LIKENESS = 0.5, 0.5, 8.0


def compare(
    rows: Fingerprints, first: int, new: Indices, old: Indices, entries: np.ndarray, kept: Ragged
) -> np.ndarray:
    """A `LINK` for each pair of positions that may matter. The first of `rows` has the position `first`.

    `entries` and `kept` are those of the `old` rows. Containment counts, so padding in either row hides nothing.
    """
    own, pairs, count = rows.entries.take(new - first), kept.owners, len(new)
    rarities, weights = (kept.values >> 16 & 0xFF) / STEPS, (kept.values & 0xFFFF) / STEPS
    found, places = _find(rows.words, (new - first)[pairs], kept.values)

    def share(values: Floats, slight: float) -> Floats:
        return np.bincount(pairs[found], values[found], count) / (np.bincount(pairs, values, count) + slight)

    # -ln of the chance that a text of this length has so many of the old row's words, so rare, and so far in order.
    steps, lengths = np.diff(places, prepend=-1), np.maximum(own["size"], 1)[pairs[found]]
    is_in_order = (steps > 0) & (steps <= _IN_ORDER) & (np.diff(pairs[found], prepend=-1) == 0)
    chances = np.where(is_in_order, np.minimum(lengths, _IN_ORDER), lengths)
    shared, size = np.bincount(pairs[found], minlength=count), kept.sizes
    evidence = np.bincount(pairs[found], np.maximum(rarities[found] - np.log(chances), 0), count) - (
        gammaln(size + 1) - gammaln(shared + 1) - gammaln(size - shared + 1)
    )

    weight, surprises = share(weights, _SLIGHT_WEIGHT), rows.surprises[new - first]
    is_suspect = surprises >= -np.log(_ODD) * np.interp(weight, _KEPT_FOR_ODD, (1, 0))
    # Text that was sent inside a bad row is one unbroken passage of it, and has no word of its own.
    (joins,) = (is_in_order & (steps == 1)).nonzero()
    breaks = np.bincount(pairs[found[joins]], found[joins] - found[joins - 1] > 1, count)
    is_suspect &= (shared < own["size"]) | (breaks > 0) | (weight >= _LEAST_KEPT)
    may_be_retry = np.where(
        own["answer"] == PASSED,
        is_suspect,
        (weight >= _LEAST_KEPT) & (is_suspect | (own["answer"] == STOPPED)),
    )
    score = evidence + _OWN_SURPRISE * surprises + _KEPT * weight
    both_ways = share(rarities, _SLIGHT_RARITY) * np.minimum(entries["size"] / np.maximum(own["size"], 1), 1)
    is_alike = (both_ways >= _LEAST_SHARED) & (evidence >= _LEAST_LIKENESS)

    links = np.empty(count, LINK)
    links["new"], links["old"], links["kept"], links["entry"] = new, old, weight, entries
    links["retry"] = score * (may_be_retry & (score >= LEAST_SCORE))
    links["likeness"] = np.where(own["id"] == entries["id"], np.inf, evidence * is_alike)
    age = own["time"] - entries["time"]
    is_recent = (age >= 0) & (age <= own["until"] - own["time"]) & (own["time"] <= entries["until"])
    return links[is_recent & ((links["retry"] > 0) | (links["likeness"] > 0))]


def _find(words: Ragged, rows: Indices, sought: Hashes) -> tuple[Indices, Indices]:
    """Which of the `sought` words are among the `words` of their `rows`, and their places there."""
    index = HashIndex(pair_hashes(words.owners.astype(np.uint64), words.values & FINGERPRINT))
    found, at = index.matches(pair_hashes(rows.astype(np.uint64), sought & FINGERPRINT))
    return found, (words.values[at] & DETAIL).view(np.intp)
