"""Matching an unbounded stream. Scored rows wait in Beam's state until the watermark reaches them."""

import pickle
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import apache_beam as beam
import numpy as np
from apache_beam.coders import PickleCoder, VarIntCoder
from apache_beam.transforms import userstate
from apache_beam.transforms.window import FixedWindows, GlobalWindows, TimestampCombiner
from apache_beam.utils.timestamp import Timestamp

from fgws_detect.memory.fingerprints import ENTRY, Fingerprints

from .matching import Matching

TICK = 10**6
"""Rows of the same second are judged together, as each time writes the memory. No batch spans two."""
_MOST_WAITING = 5_000
"""Rows that may stay behind, since all of them are read each time."""

_WAITING = beam.DoFn.StateParam(userstate.BagStateSpec("waiting", PickleCoder()))
_EARLIEST = beam.DoFn.StateParam(userstate.ReadModifyWriteStateSpec("earliest", VarIntCoder()))
_PATHLESS = beam.DoFn.StateParam(userstate.ReadModifyWriteStateSpec("memory", PickleCoder()))
_DUE = beam.DoFn.TimerParam(_TIMER := userstate.TimerSpec("due", beam.TimeDomain.WATERMARK))


class InTimeOrder(beam.PTransform):
    """From batches that were judged alone to what the stage "finish" of a `Matching` gives."""

    def __init__(self, matching: Matching) -> None:
        super().__init__()
        self._matching = matching

    def expand(self, alone: Any) -> Any:
        # A mark comes out when the watermark leaves a second, and holds it at that second's first row until then.
        marks = (
            alone
            | "Mark" >> beam.Map(lambda _: (0, 0))
            | "Seconds"
            >> beam.WindowInto(FixedWindows(1), timestamp_combiner=TimestampCombiner.OUTPUT_AT_EARLIEST)
            | beam.GroupByKey()
            | beam.WindowInto(GlobalWindows())
            | "Empty" >> beam.Map(lambda _: (0, (0, b""))).with_output_types(tuple[int, tuple[int, bytes]])
        )
        return (alone | beam.Map(_keyed), marks) | beam.Flatten() | beam.ParDo(_Judge(self._matching))


def _keyed(batch: Any) -> tuple[int, tuple[int, bytes]]:
    """All have one key, as any row may be a retry of any other."""
    return 0, (len(batch.rows), pickle.dumps(batch))


class _Judge(beam.DoFn):
    """A bundle that is retried finds its rows in the stored memory, and gets the same answers for them."""

    def __init__(self, matching: Matching) -> None:
        self._matching = matching

    def setup(self) -> None:
        self._memory = self._matching.open()

    def process(
        self,
        element: Any,
        timestamp: Any = beam.DoFn.TimestampParam,
        waiting: Any = _WAITING,
        earliest: Any = _EARLIEST,
        due: Any = _DUE,
        pathless: Any = _PATHLESS,
    ) -> Iterator[Any]:
        _, (rows, batch) = element
        if not batch:
            yield from self.release(timestamp, waiting, earliest, due, pathless)
            return
        waiting.add((timestamp.micros, rows, batch))
        # Late rows get no mark, so a timer releases them.
        if (known := earliest.read()) is None or timestamp.micros < known:
            earliest.write(timestamp.micros)
            due.set(timestamp)

    @userstate.on_timer(_TIMER)
    def release(
        self,
        timestamp: Any = beam.DoFn.TimestampParam,
        waiting: Any = _WAITING,
        earliest: Any = _EARLIEST,
        due: Any = _DUE,
        pathless: Any = _PATHLESS,
    ) -> Iterator[Any]:
        """Judge the rows up to the end of that second."""
        batches = sorted(waiting.read(), key=lambda one: one[0])
        later = [one for one in batches if one[0] // TICK > timestamp.micros // TICK]
        staying = sum(rows <= _MOST_WAITING for rows in accumulate(one[1] for one in reversed(later)))
        ready, later = batches[: len(batches) - staying], batches[len(batches) - staying :]
        waiting.clear()
        earliest.clear()
        for one in later:
            waiting.add(one)
        if later:
            earliest.write(later[0][0])
            due.set(Timestamp(micros=later[0][0]))
        if ready:
            yield from self._judged([pickle.loads(one[2]) for one in ready], pathless)

    def _judged(self, batches: list[Any], pathless: Any) -> Iterator[Any]:
        parts, rules, parcels, ties = zip(*batches, strict=True)
        memory = self._memory if self._memory.path else pathless.read() or self._matching.open()
        order = np.lexsort(np.concatenate(ties).T[::-1])
        entries = np.empty(len(order), ENTRY)
        entries[order] = memory._judge(Fingerprints.join(parts).take(order), rules[0])
        if not memory.path:
            pathless.write(memory)
        for parcel, own in zip(parcels, np.split(entries, np.cumsum([*map(len, parts)])), strict=False):
            yield parcel, own, 0
