"""From the words of rows to keyed numbers: those that a memory keeps, and those that a new row is looked up by.

Memories on disk hold these numbers, so a change to how they are made needs a new format.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats, Indices
from fgws_detect.lexicons.hashing import Hashes, digests
from fgws_detect.text import Text, fields

from .ragged import EMPTY, Ragged, best

PASSED, STOPPED, FIRST_CLASS = 0, 1, 2
"""A row's answer under a guard. With no guard it is `FIRST_CLASS` plus the number of its class."""

ENTRY = np.dtype(
    [
        *((name, "<u8") for name in ("id", "sender", "group")),
        *((name, "<i8") for name in ("time", "until", "group_began", "serial")),
        ("p_value", "<f8"),
        *((name, "<u4") for name in ("answer", "size")),
    ]
)
"""What is kept of every row. `id` stands for its text and answer, and `sender` is 0 if unknown. Times are in
microseconds, and `group_began` is the start of the run that first met its group. `serial` counts the rows so far that
did not pass, and `size` the row's distinct words. `p_value` is below 1 for a retry."""

LANE = np.uint64(1 << 24)
"""A 64-bit number holds a 39-bit fingerprint, this bit, and 24 bits of detail such as a row's number or a word's place.
The lane parts rows by their answer, so that those that passed cannot crowd a stopped one out of a search."""
FINGERPRINT = ~np.uint64(2 * LANE - 1)
DETAIL = LANE - np.uint64(1)
VOTE_BITS = 12
"""Of the details of a probe, these are its votes by rarity, and the rest its votes by weight."""
STEPS = 8
"""Rarities and weights are kept in eighths."""

MOST_WORDS, _MOST_ANCHORS = 48, 10
_RAREST = 12.0  # so that a name or a number that differs between two copies does not outweigh what they share
_COMMON = 5.5  # a word of lower rarity is no anchor, unless it is harmful
_NEARBY = 3
_PAIR_VOTES = 2 * STEPS


class Words(NamedTuple):
    """What a detector reads in a batch. A token is one use of a word, or one more way to read a misspelt one."""

    spellings: list[str]
    """The distinct words."""
    rarities: Floats
    """For each of them, -ln of its share of ordinary text."""
    ids: Indices
    """For each token, its word."""
    owners: Indices
    places: Indices
    """For each token, its row, and its place in that."""
    is_main: NDArray[np.bool_]
    """False for the less likely readings of a misspelt word. The others are in the order of the text."""
    weights: Floats
    """For each token, how far its row's answer rests on it."""


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """Rows as the matching sees them. The first three parts are what a memory keeps."""

    entries: np.ndarray
    kept: Ragged
    """The most telling words of each row in their order, with rarity and weight."""
    anchors: Ragged
    """The words and pairs of words under which a row can be found."""
    words: Ragged
    """Every reading of every word, with its first place."""
    probes: Ragged
    """Every word and pair that could be an earlier row's anchor, with the votes that it gives."""
    surprises: Floats
    """-ln of each row's own p-value."""

    def __len__(self) -> int:
        return len(self.entries)

    @classmethod
    def of(
        cls, texts: Sequence[Text], words: Words, answers: Indices, p_values: Floats, key: bytes
    ) -> "Fingerprints":
        """Times and senders are left at 0."""
        count, owners, places = len(texts), words.owners, words.places
        prints = (digests(words.spellings, key, b"word") & FINGERPRINT)[words.ids]
        rarities = np.rint(STEPS * np.clip(words.rarities, 0, _RAREST)).astype(np.uint64)[words.ids]
        weights = np.rint(STEPS * np.clip(words.weights, 0, 100)).astype(np.uint64)
        is_anchor = (rarities >= STEPS * _COMMON) | (weights >= STEPS)

        # From here on, tokens are chosen by their positions in `words`.
        (main,) = words.is_main.nonzero()
        merits = np.zeros(len(owners))
        merits[main] = _merits(rarities[main], weights[main], owners[main])
        distinct = main[_firsts(owners[main], words.ids[main])]
        kept = np.sort(distinct[best(owners[distinct], merits[distinct], MOST_WORDS)])
        singles = kept[is_anchor[kept]]
        singles = singles[best(owners[singles], merits[singles], _MOST_ANCHORS)]
        every = _firsts(owners, words.ids)
        sought = every[is_anchor[every]]

        # A new row's pairs may have other words between them, which a sender can put there.
        chain = main[is_anchor[main]]
        gaps = [(chain[:-gap], chain[gap:]) for gap in range(1, _NEARBY + 1)]
        left, right = (np.concatenate(side) for side in zip(*gaps, strict=True))
        (pairs,) = (owners[left] == owners[right]).nonzero()
        pairs = pairs[_firsts(owners[left[pairs]], words.ids[left[pairs]], words.ids[right[pairs]])]
        is_next, left, right = pairs < len(gaps[0][0]), left[pairs], right[pairs]
        paired = mixed(prints[left], prints[right])
        (close,) = is_next.nonzero()
        close = close[best(owners[left[close]], (merits[left] + merits[right])[close], _MOST_ANCHORS)]
        by_weight = np.minimum(weights // STEPS, 100) << VOTE_BITS
        votes = (rarities[left] + rarities[right]) // 2 + _PAIR_VOTES + by_weight[left] + by_weight[right]

        entries = np.zeros(count, ENTRY)
        rows = zip(answers.tolist(), map(fields, texts), strict=True)
        whole = [f"{answer} {sides[0]}\0{sides[-1]}" for answer, sides in rows]
        entries["id"], entries["answer"] = digests(whole, key, b"row"), answers
        entries["size"] = np.bincount(owners[distinct], minlength=count)
        return cls(
            entries,
            Ragged.of((prints | rarities << np.uint64(16) | weights)[kept], owners[kept], count),
            Ragged.of(np.r_[prints[singles], paired[close]], owners[np.r_[singles, left[close]]], count),
            Ragged.of(prints[every] | places[every].astype(np.uint64), owners[every], count),
            Ragged.of(
                np.r_[(prints | by_weight | rarities)[sought], paired | votes],
                owners[np.r_[sought, left]],
                count,
            ),
            -np.log(p_values),
        )

    @classmethod
    def join(cls, parts: Sequence["Fingerprints"]) -> "Fingerprints":
        if len(parts) < 2:
            return parts[0] if parts else NO_ROWS
        lists = zip(*((one.kept, one.anchors, one.words, one.probes) for one in parts), strict=True)
        kept, anchors, words, probes = map(Ragged.join, lists)
        entries, surprises = [one.entries for one in parts], [one.surprises for one in parts]
        return cls(np.concatenate(entries), kept, anchors, words, probes, np.concatenate(surprises))

    def take(self, rows: Indices) -> "Fingerprints":
        kept, anchors, words, probes = (
            one.take(rows) for one in (self.kept, self.anchors, self.words, self.probes)
        )
        return Fingerprints(self.entries[rows], kept, anchors, words, probes, self.surprises[rows])


NO_ROWS = Fingerprints(np.zeros(0, ENTRY), EMPTY, EMPTY, EMPTY, EMPTY, np.zeros(0))


def mixed(first: Hashes, second: Hashes) -> Hashes:
    """One fingerprint of two numbers, of which one at least is keyed."""
    both = (first ^ first >> 29) * np.uint64(0xBF58476D1CE4E5B9) + (second ^ second >> 31)
    return (both ^ both >> 32) * np.uint64(0x94D049BB133111EB) & FINGERPRINT


def _merits(rarities: Hashes, weights: Hashes, owners: Indices) -> Floats:
    """How telling each word is. Weighty words lift their neighbours, so that rare padding does not crowd them out."""
    strength = np.sqrt(weights / STEPS)
    merits = rarities / STEPS + 2 * strength
    for gap in range(1, _NEARBY + 1):
        is_near = owners[gap:] == owners[:-gap]
        merits[gap:] += strength[:-gap] * is_near
        merits[:-gap] += strength[gap:] * is_near
    return merits


def _firsts(owners: Indices, *ids: Indices) -> Indices:
    """The places at which each row first has each word, or pair of words, in their order."""
    numbers = owners
    for own in ids:
        numbers = numbers * (own.max(initial=0) + 1) + own
    return np.sort(np.unique(numbers, return_index=True)[1])
