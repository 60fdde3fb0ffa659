"""What the workers do: cut a file into chunks, and score a chunk into a shard."""

import pickle
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import IO, Any

from fgws_detect.files import ReadOptions, Row, Table, Writer, limits, stores
from fgws_detect.files.limits import BATCH_ROWS
from fgws_detect.files.reader import open_file
from fgws_detect.garbage_collection import rare_collections
from fgws_detect.reporting.annotator import score_rows

from .. import metrics, storage
from ..workers import Once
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


@rare_collections()
def score(chunk: Chunk, plan: Plan) -> None:
    staging = plan.staging
    if staging.store.is_file(staging.receipt(chunk)):  # by an earlier attempt
        return
    with staging.noting_errors(), staging.store.read(staging.chunk(chunk.file, chunk.number)) as staged:
        annotator = plan.annotator.get()
        names, all_names, types = pickle.load(staged)
        annotator.check(pairs=plan.reading.pair_column is not None, names=all_names)
        # Beam cannot write an object of no bytes to S3.
        has_shard = chunk.rows or plan.format == "parquet" or stores.is_local(staging.folder)
        receipt = Receipt(staging.new_shard() if has_shard else None, annotator.new_summary())
        if receipt.shard:
            with staging.create(receipt.shard, durable=True) as stream, tempfile.TemporaryFile() as spool:
                types = {**types, **annotator.arrow_types()} if plan.format == "parquet" else {}
                names = [*names, *plan.added_columns]
                writer = Writer(stream, plan.format, spool=spool, columns=names, types=types)
                for rows in limits.batched(_staged_rows(staged, chunk.rows), BATCH_ROWS):
                    writer.write(scored := score_rows(annotator, rows, receipt.summary))
                    metrics.report_detections(scored)
                writer.finish()
        staging.put(staging.receipt(chunk), receipt)


def _staged_rows(staged: IO[bytes], remaining: int) -> Iterator[Row]:
    while remaining:
        rows = pickle.load(staged)
        remaining -= len(rows)
        yield from map(Row._make, rows)
