"""Matching rows against a memory as a chain of shuffles. Beam and Spark each supply only the way to run a `Stage`.

It gives what a `Run` of `fgws_detect.memory` gives. Steps send each other arrays, by the key of a batch as it was
scored, of a block of consecutive positions, or of a shard of the fingerprints. Those with the key 0 run on one worker.
"""

import pickle
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from fgws_detect.errors import FGWSError, InputError
from fgws_detect.files import stores
from fgws_detect.memory import Memory, search
from fgws_detect.memory.comparing import LINK, compare
from fgws_detect.memory.fingerprints import ENTRY, Fingerprints
from fgws_detect.memory.keys import record_of
from fgws_detect.memory.ragged import EMPTY, Ragged
from fgws_detect.memory.runs import last_serial, repeats, stamp
from fgws_detect.memory.segments import MOST_ROWS, Segment, starts_of
from fgws_detect.memory.settling import Rule, settle
from fgws_detect.reporting.scoring import Remembering

BLOCK_ROWS, _MOST_SHARDS = 8192, 256
_SPAN = MOST_ROWS // 2
"""The postings of segments that start within so many rows fit into one index."""

Message = tuple[str, int, bytes]
"""The step that it is for, its key there, and its content."""
Sent = Iterator[Message]


class Stage(NamedTuple):
    """Group the messages of `sources` that are for `name` by their key, and flat-map `run(key, contents)`."""

    name: str
    run: Callable[[int, Iterable[bytes]], Iterable[Any]]
    sources: tuple[Any, ...]


class _View(NamedTuple):
    """The memory as the run found it. Every later message carries it."""

    first: int
    serial: int
    started: int
    shards: int

    def by_shard(self, prints: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        return _split(((prints >> 48) * self.shards >> 16).astype(np.uint8))


class Matching:
    """It is made on the launcher, which reads only the memory's key. Workers read that again, so it never travels."""

    def __init__(
        self, remembering: Remembering, store_of: stores.StoreOf = stores.store_of, started: int | None = None
    ) -> None:
        if remembering.memory.path is None:
            if len(remembering.memory):
                raise InputError("workers cannot share a Memory that lives in this process: give it a path")
            warnings.warn("a Memory with no path lasts only for this run, and stays empty", stacklevel=3)
        self.remembering, self._store_of = remembering, store_of
        self._started, self._block = started, BLOCK_ROWS
        self._key_check = record_of(remembering.memory._reopened(store_of)._key)["key_check"]

    def open(self) -> Memory:
        memory = self.remembering.memory._reopened(self._store_of)
        if record_of(memory._key)["key_check"] != self._key_check:
            raise InputError(
                f"a worker finds another memory at {memory.path}: put it on a shared disk or in an object store"
            )
        return memory

    @cached_property
    def key(self) -> bytes:
        return self.open()._key

    def sent(self, batch: int, rows: Fingerprints, rule: Rule, parcel: Any, ties: Any = None) -> Sent:
        """For a batch that was judged alone. `parcel` is whatever the caller needs to finish it.

        Rows of one time are ordered by the columns of `ties`, then by the numbers of their batches, then as they stand.
        """
        ties = np.zeros((len(rows), 0), np.int64) if ties is None else ties
        yield self._to("order", 0, None, batches=(batch, rows.entries, ties), rules=rule)
        yield self._to("place", batch, None, rows=rows)
        yield self._to("finish", batch, None, parcels=parcel)

    def stages(self, scored: Any, apply: Callable[[Stage], Any]) -> tuple[Stage, Stage]:
        """From the messages of `sent` to the last two stages, which the caller applies in this order.

        The first gives each batch's parcel, its entries, and when the run started. The second writes the memory.
        """

        def stage(step: Callable[..., Any], *sources: Any) -> Stage:
            return Stage(step.__name__.lstrip("_"), partial(self._run, step), sources)

        ordered = apply(stage(self._order, scored))
        placed = apply(stage(self._place, scored, ordered))
        indexed = apply(stage(self._index, ordered, placed))
        found = apply(stage(self._search, ordered, indexed))
        chosen = apply(stage(self._choose, found))
        fetched = apply(stage(self._fetch, ordered, indexed, chosen))
        compared = apply(stage(self._compare, indexed, chosen, fetched))
        settled = apply(stage(self._settle, ordered, compared))
        return stage(self._finish, scored, settled), stage(self._remember, indexed, settled)

    def _to(self, step: str, key: int, view: _View | None, **parts: Any) -> Message:
        return step, key, self._packed((view, parts))

    def _run(self, step: Callable[..., Any], key: int, contents: Iterable[bytes]) -> Any:
        """A step gets a list of the parts of each name that were sent to it, in no order."""
        views, lists = set(), defaultdict(list)
        for view, parts in map(self._unpacked, contents):
            views |= {view} - {None}
            for name, part in parts.items():
                lists[name].append(part)
        if len(views) > 1:
            raise FGWSError("the memory changed while the work of a lost worker was redone; run again")
        return step(next(iter(views), None), key, **lists)

    def _packed(self, content: Any) -> bytes:
        return pickle.dumps(content)

    def _unpacked(self, content: bytes) -> Any:
        return pickle.loads(content)

    def _order(self, _: None, key: int, batches: list[Any], rules: list[Rule]) -> Sent:
        """Number the rows that are no mere repeats, and deal out the stored ones."""
        names, parts, ties = _columns(batches)
        with (memory := self.open())._locked():
            run = memory._begin()
        entries, started = np.concatenate(parts), self._started or run.started
        stamp(entries, keep=memory._span, now=started, started=started)
        order = np.lexsort((*np.concatenate(ties).T[::-1], entries["time"]))
        firsts, is_new = repeats(entries := entries[order], run.stored)
        numbers, first = np.where(is_new, is_new.cumsum() - 1, -1), int(starts_of(run.stored)[-1])
        shards = min((first + int(is_new.sum())) // self._block + 1, _MOST_SHARDS)
        view = _View(first, last_serial(run.stored), started, shards)
        for name, own in zip(names, _like(parts, order.argsort()), strict=True):
            yield self._to("place", name, view, places=(entries[own], numbers[own]))
            originals = name, entries[firsts[own]], numbers[firsts[own]]
            yield self._to("settle", 0, view, batches=originals, rules=rules[0])
        if not is_new.any():
            return
        new = Segment(entries[is_new], EMPTY, EMPTY.values)
        recent = search.first_recent(new.entries, [*run.stored, new])
        for block, start in enumerate(range(0, len(new), self._block)):
            yield self._to("index", block, view, recent=recent[start : start + self._block])
        for postings, start in search.indexes_of(run.stored):
            yield from self._postings(view, postings, start)
        for back, end in enumerate(range(first, 0, -self._block), start=1):
            positions = np.arange(start := max(end - self._block, 0), end)
            yield self._to("fetch", -back, view, rows=(start, *search.rows_at(run.stored, positions)))

    def _postings(self, view: _View, postings: np.ndarray, first: int) -> Sent:
        for shard, own in view.by_shard(postings):
            yield self._to("search", shard, view, indexes=(postings[own], first))

    def _place(self, view: _View, batch: int, rows: list[Fingerprints], places: list[Any]) -> Sent:
        ((entries, numbers),) = places
        for block, own in _split(numbers // self._block):
            if block >= 0:
                part = replace(rows[0], entries=entries).take(own)
                yield self._to("index", block, view, parts=(numbers[own], part))

    def _index(self, view: _View, block: int, parts: list[Any], recent: list[np.ndarray]) -> Sent:
        numbers, pieces = zip(*parts, strict=True)
        rows = Fingerprints.join(pieces).take(np.concatenate(numbers).argsort())
        segment, first = Segment.of(rows), view.first + block * self._block
        yield from self._postings(view, segment.postings, first)
        probes, askers, since = search.probes_of(rows, first, recent[0])
        for shard, own in view.by_shard(probes):
            yield self._to("search", shard, view, probes=(block, probes[own], askers[own], since[own]))
        yield self._to("fetch", block, view, rows=(first, rows.entries, rows.kept))
        yield self._to("compare", block, view, rows=rows)
        yield self._to("remember", 0, view, segments=(block, segment))

    def _search(
        self, view: _View, shard: int, indexes: Sequence[Any] = (), probes: Sequence[Any] = ()
    ) -> Sent:
        """A probe has at most sixteen hits, however many rows share its fingerprint."""
        spans = defaultdict(list)
        for postings, first in indexes:
            spans[first - first % _SPAN].append(postings + first % _SPAN)
        merged = [(np.sort(np.concatenate(spans[first])), first) for first in sorted(spans, reverse=True)]
        for block, prints, askers, since in probes:
            yield self._to("choose", block, view, hits=search.holders(prints, askers, since, merged))

    def _choose(self, view: _View, block: int, hits: list[search.Hits]) -> Sent:
        """A block asks for an earlier row once, as one of them may be the candidate of all."""
        new, old = search.candidates(search.Hits(*map(np.concatenate, zip(*hits, strict=True))))
        wanted, places = np.unique(old, return_inverse=True)
        yield self._to("compare", block, view, pairs=(new, old, places))
        for holder, own in _split((wanted - view.first) // self._block):
            yield self._to("fetch", holder, view, asked=(block, wanted[own]))

    def _fetch(self, view: _View, block: int, rows: list[Any], asked: Sequence[Any] = ()) -> Sent:
        ((first, entries, kept),) = rows
        for asker, wanted in asked:
            yield self._to(
                "compare", asker, view, found=(block, entries[wanted - first], kept.take(wanted - first))
            )

    def _compare(
        self, view: _View, block: int, rows: list[Fingerprints], pairs: list[Any], found: Sequence[Any] = ()
    ) -> Sent:
        links, first = np.zeros(0, LINK), view.first + block * self._block
        if found:
            (_, entries, kept), ((new, old, at),) = _columns(found), pairs
            links = compare(rows[0], first, new, old, np.concatenate(entries)[at], Ragged.join(kept).take(at))
        yield self._to("settle", 0, view, blocks=(block, rows[0].entries, links))

    def _settle(
        self, view: _View, key: int, batches: list[Any], rules: list[Rule], blocks: Sequence[Any] = ()
    ) -> Sent:
        names, parts, links = _columns(blocks or [(0, np.zeros(0, ENTRY), np.zeros(0, LINK))])
        settle(settled := np.concatenate(parts), np.concatenate(links), view.first, view.serial, rules[0])
        for batch, entries, numbers in batches:
            entries[numbers >= 0] = settled[numbers[numbers >= 0]]
            yield self._to("finish", batch, view, entries=entries)
        for block, entries in zip(names, _like(parts, settled), strict=True):
            yield self._to("remember", 0, view, entries=(block, entries))

    def _finish(self, view: _View, batch: int, parcels: list[Any], entries: list[np.ndarray]) -> list[Any]:
        return [(parcels[0], entries[0], view.started)]

    def _remember(self, view: _View, key: int, entries: list[Any], segments: Sequence[Any] = ()) -> list[Any]:
        settled = dict(entries)
        in_order = sorted(segments, key=itemgetter(0))
        self.store([replace(one, entries=settled[block]) for block, one in in_order], view.serial)
        return []

    def store(self, segments: list[Segment], serial: int) -> None:
        self.open()._add_once(segments, serial)


def _split(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each key, and the places that have it."""
    order = keys.argsort(kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else ():
        yield int(keys[own[0]]), own


def _columns(records: Sequence[Any]) -> Iterator[Any]:
    """Of records in the order of their first fields."""
    return zip(*sorted(records, key=itemgetter(0)), strict=True)


def _like(parts: Sequence[Any], whole: np.ndarray) -> list[np.ndarray]:
    """`whole`, cut to the lengths of `parts`."""
    return np.split(whole, starts_of(parts)[1:-1])
