"""Which few earlier rows a new one is compared with. The work for a row is bounded, however many share its words.

The result depends on the order of the rows alone, and not on how they are cut into batches, segments or shards. A row's
position is its number among all the rows, the remembered ones first.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fgws_detect.lexicons.hashing import Hashes, Indices

from .fingerprints import DETAIL, FINGERPRINT, LANE, STEPS, VOTE_BITS, Fingerprints
from .ragged import Ragged, best, ranges
from .segments import Segment, repeat_prints, slots, starts_of

_HOLDERS, _BY_RARITY, _BY_WEIGHT = 4, 4, 2
"""All are for each lane. Decoys that share everything with a try but its harmful words get no votes by weight."""
_SENDER_VOTES, _SAME_TEXT_VOTES = 10 * STEPS, 2**VOTE_BITS - 1


class Hits(NamedTuple):
    """Pairs of a new row and an earlier one, by their positions."""

    new: Indices
    old: Indices
    lanes: Indices
    votes: Indices


def probes_of(rows: Fingerprints, first: int) -> tuple[Hashes, Indices]:
    """What these rows look for, and the position of the row that each probe is of. The first row has `first`."""
    entries = rows.entries
    (known,) = entries["sender"].nonzero()
    same_text, same_sender = entries["id"] & FINGERPRINT, entries["sender"][known] & FINGERPRINT
    probes = np.concatenate([rows.probes.values, same_text | _SAME_TEXT_VOTES, same_sender | _SENDER_VOTES])
    return probes, first + np.concatenate([rows.probes.owners, np.arange(len(rows)), known])


def latest_holders(probes: Hashes, askers: Indices, indexes: Iterable[tuple[Hashes, int]]) -> Hits:
    """For each probe and lane, the last rows before the asker that have its fingerprint.

    `indexes` are the postings of segments, or shards of them, each with the position of its segment's first row. The
    newest comes first.
    """
    order = probes.argsort()  # sorted keys are found several times sooner
    prints, askers = probes[order] & FINGERPRINT, askers[order]
    room = np.full(2 * len(prints), _HOLDERS)
    places, holders = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)]
    for postings, first in indexes:
        if not len(postings):
            continue
        (held,) = (
            postings.take(postings.searchsorted(prints), mode="clip") & FINGERPRINT == prints
        ).nonzero()
        wanted = (2 * held[:, None] + (0, 1)).ravel()
        wanted = wanted[room[wanted] > 0]
        keys = prints[wanted // 2] | (wanted % 2).astype(np.uint64) * LANE
        ends = postings.searchsorted(
            keys | np.clip(askers[wanted // 2] - first, 0, int(DETAIL)).astype(np.uint64)
        )
        counts = np.minimum(ends - postings.searchsorted(keys), room[wanted])
        room[wanted] -= counts
        places.append(wanted.repeat(counts))
        holders.append((postings[ranges(ends - counts, counts)] & DETAIL).view(np.intp) + first)
    probe, lanes = np.divmod(np.concatenate(places), 2)
    return Hits(askers[probe], np.concatenate(holders), lanes, (probes[order] & DETAIL).view(np.intp)[probe])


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


def candidates(hits: Hits, first: int, recent: Indices) -> tuple[Indices, Indices]:
    """The new and old positions of the pairs with the most votes.

    `hits` are all those of some rows, the first of which has the position `first`. `recent` is their `first_recent`.
    """
    if (is_expired := hits.old < recent[hits.new - first]).any():
        hits = Hits(*(column[~is_expired] for column in hits))
    if not len(hits.new):
        return hits.new, hits.old
    last = hits.old.max()
    pairs = (2 * hits.new + hits.lanes) * (last + 1) + last - hits.old  # of equal votes, the later row wins
    order = pairs.argsort()
    (firsts,) = np.diff(pairs[order], prepend=-1).nonzero()
    groups, back = np.divmod(pairs[order[firsts]], last + 1)
    by_weight, by_rarity = (
        np.add.reduceat(own, firsts) for own in np.divmod(hits.votes[order], 2**VOTE_BITS)
    )
    (weighty,) = by_weight.nonzero()
    chosen = np.union1d(
        best(groups, by_rarity, _BY_RARITY), weighty[best(groups[weighty], by_weight[weighty], _BY_WEIGHT)]
    )
    return groups[chosen] // 2, last - back[chosen]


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
    entries = np.concatenate([segment.entries[rows] for segment, rows in parts])
    return entries[back], Ragged.join([segment.kept.take(rows) for segment, rows in parts]).take(back)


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
    hits = latest_holders(repeat_prints(entries), total + np.arange(len(entries)), indexes_of(segments))
    if not len(hits.new):
        return hits.new, hits.old
    own, (found, _) = entries[hits.new - total], rows_at(segments, hits.old)
    is_same = (found["id"] == own["id"]) & (slots(found) == slots(own))
    return hits.new[is_same] - total, hits.old[is_same]
