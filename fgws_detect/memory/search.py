"""Which few earlier rows a new one is compared with. The work for a row is bounded, however many share its words.

The result depends on the order of the rows alone, and not on how they are cut into batches, segments or shards. A row's
position is its number among all the rows, the remembered ones first.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fgws_detect.arrays import Indices
from fgws_detect.lexicons.hashing import Hashes

from .fingerprints import DETAIL, FINGERPRINT, LANE, STEPS, VOTE_BITS, Fingerprints
from .ragged import Ragged, best, ranges, ranks
from .segments import Segment, repeat_prints, slots, starts_of

_LAST, _FIRST, _BY_RARITY, _BY_WEIGHT = 4, 4, 4, 2
"""In each lane, a probe finds so many last and first rows, and a row keeps so many candidates by each kind of votes.
Decoys that share everything with a try but its harmful words get no votes by weight."""
_SENDER_VOTES, _MOST_VOTES = 10 * STEPS, 2**VOTE_BITS - 1
_FEW_KEYS = 256  # for which `searchsorted` is quicker than `_searched`
_LANES = np.array([[0], [LANE]], np.uint64)


class Hits(NamedTuple):
    """Pairs of a new row and an earlier one, by their positions."""

    new: Indices
    old: Indices
    lanes: Indices
    votes: Indices


def probes_of(rows: Fingerprints, first: int, recent: Indices) -> tuple[Hashes, Indices, Indices]:
    """What these rows look for, and for each probe its row's position and `first_recent`. The first row has `first`."""
    entries = rows.entries
    (known,) = entries["sender"].nonzero()
    same_text, same_sender = entries["id"] & FINGERPRINT, entries["sender"][known] & FINGERPRINT
    probes = np.concatenate([rows.probes.values, same_text | _MOST_VOTES, same_sender | _SENDER_VOTES])
    owners = np.concatenate([rows.probes.owners, np.arange(len(rows)), known])
    return probes, first + owners, recent[owners]


def holders(probes: Hashes, askers: Indices, since: Indices, indexes: Iterable[tuple[Hashes, int]]) -> Hits:
    """For each probe and lane, the last and the first rows with its fingerprint, from `since` up to the asker.

    No number of later rows takes the place of the first ones. `indexes` are the postings of segments, or shards of
    them, each with the position of its segment's first row. The newest comes first.
    """
    order = probes.argsort()  # sorted keys are found several times sooner
    prints, bounds = probes[order] & FINGERPRINT, np.array([since[order], askers[order]])
    is_first = ranks(prints) == 0
    distinct, which = prints[is_first], is_first.cumsum() - 1  # rows share their common words
    found: list[tuple[Hashes, int, Indices, Indices, Indices]] = []
    for postings, first in indexes:
        if not len(postings):
            continue
        is_held = postings.take(_searched(postings, distinct), mode="clip") & FINGERPRINT == distinct
        (held,) = is_held[which].nonzero()
        numbers = np.clip(bounds.take(held, axis=1) - first, 0, int(DETAIL)).astype(np.uint64)
        # The axes are the two bounds, the two lanes, and the probes.
        starts, ends = _searched(postings, prints[held] | _LANES | numbers[:, None])
        lanes, at = (is_any := starts < ends).nonzero()
        found.append((postings, first, 2 * held[at] + lanes, starts[is_any], ends[is_any]))
    places, rows = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)]
    for most, from_the_end in ((_LAST, True), (_FIRST, False)):
        room = np.full(2 * len(prints), most)
        for postings, first, wanted, starts, ends in found if from_the_end else reversed(found):
            counts = np.clip(ends - starts, 0, room[wanted])
            room[wanted] -= counts
            ends -= counts * from_the_end
            places.append(wanted.repeat(counts))
            taken = postings[ranges(ends if from_the_end else starts, counts)]
            rows.append((taken & DETAIL).view(np.intp) + first)
    probe, lanes = np.divmod(np.concatenate(places), 2)
    return Hits(bounds[1, probe], np.concatenate(rows), lanes, (probes[order] & DETAIL).view(np.intp)[probe])


def _searched(postings: Hashes, keys: Hashes) -> Indices:
    """As `searchsorted`, but all keys halve their ranges together, so that their cache misses overlap."""
    if keys.size < _FEW_KEYS:
        return postings.searchsorted(keys)
    at, size = np.zeros(keys.shape, np.intp), len(postings)
    while half := size // 2:
        at += (postings[half:].take(at) < keys) * half
        size -= half
    return at + (postings.take(at) < keys)


def first_recent(entries: np.ndarray, segments: Sequence[Segment]) -> Indices:
    """For each new row, the position before which all rows have expired, whether or not they are still stored."""
    positions, is_open = np.zeros(len(entries), np.intp), np.ones(len(entries), bool)
    for segment in segments:
        times, untils = segment.reach
        expired = np.maximum(
            times.searchsorted(2 * entries["time"] - entries["until"]), untils.searchsorted(entries["time"])
        )
        positions += expired * is_open
        if not (is_open := is_open & (expired == len(segment))).any():
            break
    return positions


def candidates(hits: Hits) -> tuple[Indices, Indices]:
    """The new and old positions of the pairs with the most votes. `hits` are all those of some rows."""
    if not len(hits.new):
        return hits.new, hits.old
    last = hits.old.max()
    pairs = (2 * hits.new + hits.lanes) * (last + 1) + last - hits.old  # of equal votes, the later row wins
    order = pairs.argsort()
    (firsts,) = np.diff(pairs[order], prepend=-1).nonzero()
    groups, back = np.divmod(pairs[order[firsts]], last + 1)
    votes = hits.votes[order]
    by_weight, by_rarity = (np.add.reduceat(own, firsts) for own in (votes >> VOTE_BITS, votes & _MOST_VOTES))
    weighty, is_chosen = np.flatnonzero(by_weight > 0), np.zeros(len(groups), bool)
    is_chosen[weighty[best(groups[weighty], by_weight[weighty], _BY_WEIGHT)]] = True
    is_chosen[best(groups, by_rarity, _BY_RARITY)] = True
    return groups[is_chosen] // 2, last - back[is_chosen]


def indexes_of(segments: Sequence[Segment]) -> list[tuple[Hashes, int]]:
    return [(one.postings, at) for one, at in zip(segments, starts_of(segments).tolist(), strict=False)][::-1]


def rows_at(segments: Sequence[Segment], positions: Indices) -> tuple[np.ndarray, Ragged]:
    """The entries and kept words at some positions, of which there is at least one."""
    starts, order = starts_of(segments), positions.argsort(kind="stable")
    cuts = positions[order].searchsorted(starts).tolist()
    parts = [
        (segment, positions[order[start:end]] - first)
        for segment, first, start, end in zip(segments, starts, cuts, cuts[1:], strict=False)
        if start < end
    ]
    back = order.argsort()
    entries = np.concatenate([segment.entries.take(rows) for segment, rows in parts])
    return entries.take(back), Ragged.join([segment.kept.take(rows) for segment, rows in parts]).take(back)


def first_of_repeats(entries: np.ndarray) -> Indices:
    """For each row, the first of these that it merely repeats, or itself."""
    slot = slots(entries)
    order = np.lexsort((slot, entries["id"]))
    is_first = np.r_[True, (np.diff(entries["id"][order]) != 0) | (np.diff(slot[order]) != 0)][: len(order)]
    firsts = np.empty(len(order), np.intp)
    firsts[order] = order[is_first][is_first.cumsum() - 1]
    return firsts


def remembered(entries: np.ndarray, segments: Sequence[Segment]) -> tuple[Indices, Indices]:
    """Which of these rows merely repeat a row of the segments, and that row's position."""
    total = starts_of(segments)[-1]
    askers = total + np.arange(len(entries))
    hits = holders(repeat_prints(entries), askers, np.zeros_like(askers), indexes_of(segments))
    if not len(hits.new):
        return hits.new, hits.old
    own, (found, _) = entries[hits.new - total], rows_at(segments, hits.old)
    is_same = (found["id"] == own["id"]) & (slots(found) == slots(own))
    return hits.new[is_same] - total, hits.old[is_same]
