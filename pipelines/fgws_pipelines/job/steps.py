"""What the workers do: cut a file into chunks, and score a chunk into a shard."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count
from typing import IO, Any

from fgws_detect.files import ReadOptions, Row, Table, Writer, limits, stores
from fgws_detect.files.limits import BATCH_ROWS
from fgws_detect.files.reader import open_file
from fgws_detect.files.records import Cells
from fgws_detect.garbage_collection import rare_collections
from fgws_detect.memory.fingerprints import Fingerprints
from fgws_detect.reporting.annotator import counted, score_rows
from fgws_detect.reporting.summary import Summary

from .. import metrics, storage
from ..matching import Matching, Message
from ..workers import Once
from .remembering import StagedMatching
from .staging import Chunk, Receipt, Staging

_FEWEST_ROWS, _MOST_ROWS = 512, 65_536
_MOST_BYTES = 64 << 20
_READ_AT_ONCE = 256


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that a worker needs to know."""

    files: Sequence[str]
    reading: ReadOptions
    staging: Staging
    annotator: Once[Any]
    added_columns: Sequence[str]
    format: str
    shard_rows: int | None = None
    matching: StagedMatching | None = None

    def rows_scored(self) -> int:
        return self.staging.rows_done("alone" if self.matching else "receipt")


def cut(file: int, plan: Plan) -> Iterator[Chunk]:
    """Read a whole file in one place.

    Byte ranges cannot split gzip, workbooks or quoted line breaks. Reading is far quicker than scoring, and this
    way every format is split alike, and read exactly as `fgws detect` reads it.
    """
    if plan.staging.store.is_file(manifest := plan.staging.manifest(file)):  # by an earlier attempt
        yield from plan.staging.get(manifest)
        return
    chunks: list[Chunk] = []
    with plan.staging.noting_errors(), open_file(plan.files[file], plan.reading, storage.store_of) as table:
        table.make_room_for(plan.added_columns)
        batches, done = table.batches(min(plan.shard_rows or _READ_AT_ONCE, _READ_AT_ONCE)), 0
        for number in count():
            first = next(batches, [])
            if not first and number > 0:
                break
            # The file's length is unknown. Growing chunks split a small one, and keep a large one's shards few.
            wanted = plan.shard_rows or min(max(done // 8, _FEWEST_ROWS), _MOST_ROWS)
            with plan.staging.create(plan.staging.chunk(file, number)) as stream:
                rows = _stage(stream, table, chain([first], batches), wanted)
            chunks.append(Chunk(file, number, rows))
            done += rows
        plan.staging.put(manifest, chunks)
    yield from chunks


@rare_collections()
def _stage(stream: IO[bytes], table: Table, batches: Iterator[list[Row]], wanted: int) -> int:
    rows = size = 0
    stream.write(pickle.dumps((table.columns, table.all_columns, table.types)))
    for batch in batches:
        stream.write(data := pickle.dumps([tuple(row) for row in batch]))
        rows, size = rows + len(batch), size + len(data)
        if rows >= wanted or size >= _MOST_BYTES:
            break
    return rows


def score(chunk: Chunk, plan: Plan) -> None:
    _write_shard(chunk, plan, score_rows)


@rare_collections()
def score_alone(chunk: Chunk, plan: Plan, matching: Matching) -> list[Message]:
    """With a memory, the first half of `score`."""
    staging = plan.staging
    with staging.noting_errors(), _opened(chunk, plan) as (annotator, _, _, batches):
        rule = annotator.rule()
        if staging.store.is_file(path := staging.alone(chunk)):  # by an earlier attempt
            found = staging.get(path)
        else:
            read = (([row.text for row in rows], [row.cells for row in rows]) for rows in batches)
            found = [matching.remembering.alone(annotator, *one, matching.key) for one in read]
            staging.put(path, found)
        rows = Fingerprints.join([one.fingerprints for one in found])
        return list(matching.sent(chunk.file << 32 | chunk.number, rows, rule, chunk))


def finish(matched: tuple[Chunk, Any, int], plan: Plan) -> None:
    """The second half."""
    chunk, entries, started = matched
    waiting = iter(plan.staging.get(plan.staging.alone(chunk)))

    def answered(annotator: Any, rows: list[Row], summary: Summary) -> list[Cells]:
        nonlocal entries
        count = len((found := next(waiting)).fingerprints)
        own, entries = entries[:count], entries[count:]
        return counted(rows, annotator.matched(found, own, started), summary)

    _write_shard(chunk, plan, answered)


@contextmanager
def _opened(chunk: Chunk, plan: Plan) -> Iterator[tuple[Any, list[str], dict[str, Any], Iterator[list[Row]]]]:
    """The annotator, and a chunk's columns, their types and its batches."""
    with plan.staging.store.read(plan.staging.chunk(chunk.file, chunk.number)) as staged:
        annotator = plan.annotator.get()
        names, all_names, types = pickle.load(staged)
        annotator.check(pairs=plan.reading.pair_column is not None, names=all_names)
        yield annotator, names, types, limits.batched(_staged_rows(staged, chunk.rows), BATCH_ROWS)


@rare_collections()
def _write_shard(
    chunk: Chunk, plan: Plan, answered: Callable[[Any, list[Row], Summary], list[Cells]]
) -> None:
    staging = plan.staging
    if staging.store.is_file(staging.receipt(chunk)):  # by an earlier attempt
        return
    with staging.noting_errors(), _opened(chunk, plan) as (annotator, names, types, batches):
        # Beam cannot write an object of no bytes to S3.
        has_shard = chunk.rows or plan.format == "parquet" or stores.is_local(staging.folder)
        receipt = Receipt(staging.new_shard() if has_shard else None, annotator.new_summary())
        if receipt.shard:
            with staging.create(receipt.shard, durable=True) as stream, tempfile.TemporaryFile() as spool:
                writer = Writer(stream, plan.format, spool=spool, columns=names, added=plan.added_columns)
                if plan.format == "parquet":
                    writer.types = types | annotator.arrow_types()
                for rows in batches:
                    writer.write(scored := answered(annotator, rows, receipt.summary))
                    metrics.report_detections(scored)
                writer.finish()
        staging.put(staging.receipt(chunk), receipt)


def _staged_rows(staged: IO[bytes], remaining: int) -> Iterator[Row]:
    while remaining:
        rows = pickle.load(staged)
        remaining -= len(rows)
        yield from map(Row._make, rows)
