"""`DetectAdversarial` with a memory: elements are judged alone, then matched, and then given their columns."""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
from apache_beam.transforms.window import GlobalWindows, TimestampedValue
from apache_beam.utils.windowed_value import WindowedValue

from fgws_detect.lexicons.hashing import digests
from fgws_detect.memory.fingerprints import NO_ROWS, STOPPED
from fgws_detect.memory.runs import NO_TIME

from . import beam_internals, schemas
from .batching import BatchingDoFn
from .dofns import DetectDoFn
from .elements import in_order
from .matching import Matching
from .shuffling import Shuffle, shuffled
from .streaming import TICK, InTimeOrder

_REAL_TIMES = range(-(10**16), 10**17)
"""In microseconds. Beam's timestamps for "none" and for the end of the global window lie far outside."""


class Alone(NamedTuple):
    """The arguments of `Matching.sent`, but for the batch's number."""

    rows: Any
    rule: Any
    parcel: Any
    ties: np.ndarray


def remembered(elements: Any, detect: DetectDoFn, matching: Matching) -> Any:
    alone = (
        _in_list_order(elements)
        | "Score" >> beam.ParDo(_ScoreAlone(detect, matching, by_tick=not elements.is_bounded))
        | beam.WindowInto(GlobalWindows())
    )
    if elements.is_bounded:
        sent = alone | "Send" >> beam.FlatMap(lambda one: matching.sent(secrets.randbits(63), *one))
        finish, remember = matching.stages(sent, shuffled)
        matched = shuffled(finish)
        beam_internals.apply_last(remember.sources, Shuffle(remember))
    else:
        matched = alone | InTimeOrder(matching)
    answered = matched | "Answer" >> beam.FlatMap(_answered, detect)
    answered.element_type = schemas.output_type(
        elements.element_type, detect._layout, lambda: detect._column_types() | {"fgws_group": str}
    )
    beam_internals.set_windowing(answered, elements.windowing)
    return answered


def _in_list_order(elements: Any) -> Any:
    """`beam.Create` shuffles its list, so that is created again with timestamps."""
    values = beam_internals.created_values(elements)
    if not values or any(isinstance(one, TimestampedValue | WindowedValue) for one in values):
        return elements
    return elements.pipeline | beam.Create(enumerate(values)) | beam.MapTuple(in_order)


class _ScoreAlone(BatchingDoFn):
    def __init__(self, detect: DetectDoFn, matching: Matching, *, by_tick: bool) -> None:
        super().__init__(detect._once, detect._layout, detect._batch_size)
        self._matching, self._by_tick = matching, by_tick

    def infer_output_type(self, input_type: Any) -> Any:
        return Any

    def _answered(self, waiting: list[tuple[Any, ...]]) -> list[Any]:
        ticks = defaultdict(list)
        for one in waiting:
            ticks[self._by_tick and one[1].micros // TICK].append(one)
        return [
            WindowedValue(self._alone(own), min(one[1] for one in own), (own[0][2],))
            for own in ticks.values()
        ]

    def _alone(self, waiting: list[tuple[Any, ...]]) -> Alone:
        layout, remembering, rule = self._layout, self._matching.remembering, self._annotator.rule()
        texts, cells = [layout.text(one[0]) for one in waiting], [layout.cells(one[0]) for one in waiting]
        found = remembering.alone(self._annotator, texts, list(map(dict, cells)), self._matching.key)
        rows, results = found.fingerprints, (getattr(one, "inspection", one) for one in found.pending.results)
        scored = [row for row, one in enumerate(results) if one.error is None]
        stamps = [waiting[row][1].micros for row in scored]
        if remembering.time_column is None:
            rows.entries["time"] = [stamp if stamp in _REAL_TIMES else NO_TIME for stamp in stamps]
        hashes = digests(repr((texts[row], found.senders and found.senders[row])) for row in scored)
        ties = np.array([stamps, rows.entries["answer"] != STOPPED, hashes.view(np.int64)], np.int64).T
        # A user's own row class may have a coder, and no pickle.
        plain = [(layout.with_columns(element, {}), *place) for element, *place in waiting]
        return Alone(rows, rule, (found._replace(fingerprints=NO_ROWS), plain), ties)


def _answered(matched: Any, detect: DetectDoFn) -> Iterator[Any]:
    (found, waiting), entries, started = matched
    yield from detect._outputs(waiting, detect._once.get().matched(found, entries, started).columns)
