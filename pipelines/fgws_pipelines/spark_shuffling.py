"""The matching, in Spark. Each stage is computed at once and pinned, so that none is ever computed again."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from operator import itemgetter
from types import SimpleNamespace
from typing import Any

import pyarrow as pa

from fgws_detect.files import limits
from fgws_detect.files.parquet import as_arrays
from fgws_detect.memory.fingerprints import NO_ROWS
from fgws_detect.reporting.annotator import Annotator
from fgws_detect.reporting.frames import rows_of

from .matching import BLOCK_ROWS, Matching, Message, Stage

_MESSAGE = pa.schema({"step": pa.string(), "key": pa.int64(), "content": pa.binary()})
_MESSAGE_DDL = "step string, key long, content binary"
_LOST, _TRIES = "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND", 3

Batches = Iterator[pa.RecordBatch]


@dataclass(frozen=True)
class Scoring:
    """What a worker does before and after the matching."""

    annotator: Callable[[], Annotator]
    matching: Matching
    read: list[str]
    """The names of the columns that it gets, after the rows' numbers."""
    sides: dict[str, Any]
    added: dict[str, pa.DataType]

    def alone(self, batches: Batches) -> Iterator[Message]:
        annotator = self.annotator()
        for batch in batches:
            table, numbers = pa.table(batch.columns[1:], self.read), batch.column(0).to_numpy()
            for rows in limits.batched(rows_of(table, self.read, **self.sides), BLOCK_ROWS):
                texts, cells = [row.text for row in rows], [row.cells for row in rows]
                found = self.matching.remembering.alone(annotator, texts, cells, self.matching.key)
                own, numbers = numbers[: len(rows)], numbers[len(rows) :]
                parcel = found._replace(fingerprints=NO_ROWS), own, [row.error for row in rows]
                yield from self.matching.sent(int(own[0]), found.fingerprints, annotator.rule(), parcel)

    def answers(self, matched: Iterable[Any]) -> Batches:
        for (found, numbers, errors), entries, started in matched:
            answers = self.annotator().matched(found, entries, started).columns
            for answer, error in zip(answers, errors, strict=True):
                answer["fgws_error"] = error or answer["fgws_error"]
            added = pa.StructArray.from_arrays(as_arrays(answers, self.added), list(self.added))
            yield pa.record_batch([numbers, added], ["row", "added"])


def remembered(frame: Any, scoring: Scoring, paths: list[str], answer: str, kind: Any) -> Any:
    """`frame` with a struct `answer` of this `kind`, which has the added columns. `paths` lead to what is read."""
    from pyspark.sql import functions, types

    number, read = f"{answer}_row", [functions.col(path).alias(f"c{at}") for at, path in enumerate(paths)]
    schema = types.StructType().add("row", "long").add("added", kind)
    for tries_left in reversed(range(_TRIES)):
        try:
            numbered = _pinned(frame.withColumn(number, functions.monotonically_increasing_id()))
            scored = numbered.select(number, *read).mapInArrow(
                lambda one: _packed(scoring.alone(one)), _MESSAGE_DDL
            )
            finish, remember = scoring.matching.stages(_pinned(scored), _shuffled)
            answers = _mapped(finish, scoring.answers, schema).toDF(number, answer).hint("merge")
            answered = _pinned(numbered.join(answers, number).orderBy(number).drop(number), is_result=True)
            _shuffled(remember)
            break
        except Exception as error:  # What a lost executor held may have had no copy on another.
            if _LOST not in str(error) or not tries_left:
                raise
    return answered


def _pinned(frame: Any, *, is_result: bool = False) -> Any:
    """On the disks of two executors, so that one may be lost. The result is safer in a folder for checkpoints."""
    from pyspark import StorageLevel

    session = frame.sparkSession
    is_local = session.conf.get("spark.master", "").partition("[")[0] == "local"
    # Spark Connect gives the result to the thread's active session, and not to the frame's.
    active = getattr(session, "_active_session", SimpleNamespace())
    usual, active.session = getattr(active, "session", None), session
    try:
        if is_result and session.conf.get("spark.checkpoint.dir", ""):
            return frame.checkpoint()
        return frame.localCheckpoint(True, StorageLevel.DISK_ONLY if is_local else StorageLevel.DISK_ONLY_2)
    finally:
        active.session = usual


def _shuffled(stage: Stage) -> Any:
    return _pinned(_mapped(stage, _packed, _MESSAGE_DDL))


def _mapped(stage: Stage, convert: Callable[[Iterable[Any]], Batches], schema: Any) -> Any:
    """Not with `applyInArrow`, whose groups must fit into one Arrow batch."""
    name, run, sources = stage

    def results(batches: Batches) -> Iterator[Any]:
        messages = (
            (key.as_py(), content.as_py())
            for one in batches
            for key, content in zip(*one.columns, strict=True)
        )
        for key, group in groupby(messages, itemgetter(0)):
            yield from run(key, map(itemgetter(1), group))

    own = reduce(lambda left, right: left.union(right), sources).where(f"step = '{name}'").drop("step")
    return (
        own.repartition("key")
        .sortWithinPartitions("key")
        .mapInArrow(lambda one: convert(results(one)), schema)
    )


def _packed(messages: Iterable[Message]) -> Batches:
    for message in messages:
        yield pa.record_batch([[part] for part in message], schema=_MESSAGE)
