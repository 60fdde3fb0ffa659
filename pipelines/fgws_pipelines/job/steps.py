"""What the workers do: cut a file into chunks, and score a chunk into a shard."""

import pickle
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from fgws_detect.files import ReadOptions, Row, Table, Writer
from fgws_detect.files.records import Cells
from fgws_detect.garbage_collection import rare_collections
from fgws_detect.reporting import columns

from .. import metrics, storage
from ..sources import open_input
from ..workers import Once
from .staging import Chunk, Receipt, Staging, put_record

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
    chunks: list[Chunk] = []
    with plan.staging.noting_errors(), open_input(plan.files[file], plan.reading) as table:
        batches, done = table.batches(min(plan.shard_rows or _READ_AT_ONCE, _READ_AT_ONCE)), 0
        for number in count():
            first = next(batches, [])
            if not first and number > 0:
                break
            # The file's length is unknown. Growing chunks split a small one, and keep a large one's shards few.
            wanted = plan.shard_rows or min(max(done // 8, _FEWEST_ROWS), _MOST_ROWS)
            rows = _stage(plan.staging.chunk(file, number), table, chain([first], batches), wanted)
            chunks.append(Chunk(file, number, rows))
            done += rows
        put_record(plan.staging.manifest(file), chunks)
    yield from chunks


def _stage(path: str, table: Table, batches: Iterator[list[Row]], wanted: int) -> int:
    rows = size = 0
    with rare_collections(), storage.create(path, durable=False) as stream:
        stream.write(pickle.dumps((table.columns, table.types)))
        for batch in batches:
            stream.write(data := pickle.dumps([tuple(row) for row in batch]))
            rows, size = rows + len(batch), size + len(data)
            if rows >= wanted or size >= _MOST_BYTES:
                break
    return rows


@rare_collections()
def score(chunk: Chunk, plan: Plan) -> None:
    with plan.staging.noting_errors(), storage.read(plan.staging.chunk(chunk.file, chunk.number)) as staged:
        annotator = plan.annotator.get()
        receipt = Receipt(
            plan.staging.new_shard(), annotator.start_summary(pairs=plan.reading.pair_column is not None)
        )
        names, types = pickle.load(staged)
        if plan.format == "parquet":
            types = {**types, **annotator.arrow_types()}
        with storage.create(receipt.shard) as stream, tempfile.TemporaryFile() as spool:
            writer = Writer(
                stream, plan.format, spool=spool, columns=[*names, *plan.added_columns], types=types
            )
            for rows in _batches(staged, chunk.rows):
                scored = _scored(rows, annotator)
                writer.write(scored)
                receipt.summary.add(scored)
            writer.finish()
        put_record(plan.staging.receipt(chunk), receipt)


def _batches(staged: Any, remaining: int) -> Iterator[list[Row]]:
    while remaining:
        rows: list[Row] = []
        while len(rows) < min(remaining, columns.BATCH_ROWS):
            rows += map(Row._make, pickle.load(staged))
        remaining -= len(rows)
        yield rows


def _scored(rows: list[Row], annotator: Any) -> list[Cells]:
    answers = annotator.annotate([columns.cell_text(row.text) for row in rows])
    metrics.report_detections(answers)
    return columns.joined(rows, answers)
