"""From the staging folder to an output that is complete, or that plainly is not."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from fgws_detect.errors import FGWSError
from fgws_detect.files.parquet import settle_types, write_parquet
from fgws_detect.files.records import Cells
from fgws_detect.reporting.summary import Summary

from .. import storage
from .staging import PREFIX, Receipt, Staging, fetch_record
from .steps import Plan

MARKER = "_SUCCESS"
_SHARD = re.compile(r"fgws-\d{5,}-of-\d{5,}\.(jsonl|parquet)")


def publish(plan: Plan, out: str) -> Summary:
    """Replace an earlier run's shards with this run's. The marker goes first and comes back last."""
    receipts = _checked_receipts(plan)
    shards = [receipt.shard for receipt in receipts]
    if plan.format == "parquet":
        shards = _under_one_schema(shards, plan.staging)
    storage.delete(storage.match(storage.join(out, MARKER)))
    storage.delete(
        [path for path in storage.walk(out) if _SHARD.fullmatch("/".join(storage.relative(path, out)))]
    )
    names = (f"fgws-{number:05}-of-{len(shards):05}.{plan.format}" for number in range(len(shards)))
    storage.rename(shards, [storage.join(out, name) for name in names])
    with storage.create(storage.join(out, MARKER)):
        pass
    summary = Summary(receipts[0].summary.rates)
    for receipt in receipts:
        summary.merge(receipt.summary)
    return summary


def remove_staging(out: str) -> None:
    """Also that of earlier runs which were killed."""
    tops = {storage.relative(path, out)[0] for path in storage.walk(out)}
    for name in tops:
        if name.startswith(PREFIX):
            storage.delete_folder(storage.join(out, name))


def _checked_receipts(plan: Plan) -> list[Receipt]:
    chunks = plan.staging.chunks(len(plan.files))
    expected, written = sum(chunk.rows for chunk in chunks), plan.staging.rows_done()
    if written == expected:
        receipts = [fetch_record(plan.staging.receipt(chunk)) for chunk in chunks]
        written = sum(receipt.summary.rows for receipt in receipts)
    if written != expected:
        raise FGWSError(f"the runner scored {written:,} of {expected:,} rows, so nothing was published")
    return receipts


def _under_one_schema(shards: Sequence[str], staging: Staging) -> list[str]:
    """Readers take a folder's schema from one shard, but untyped input may give each shard another."""
    schemas = [_schema(shard) for shard in shards]
    if all(schema == schemas[0] for schema in schemas):
        return list(shards)
    seen: dict[str, list[pa.DataType]] = {}
    for field in (field for schema in schemas for field in schema):
        if field.type not in seen.setdefault(field.name, []):
            seen[field.name].append(field.type)
    types = settle_types(seen, partial(_rows, *shards))
    result = []
    for shard, schema in zip(shards, schemas, strict=True):
        result.append(shard if schema == pa.schema(types) else staging.new_shard())
        if result[-1] != shard:
            with storage.create(result[-1]) as stream:
                write_parquet(stream, list(types), types, partial(_rows, shard))
    return result


def _schema(shard: str) -> pa.Schema:
    with storage.read(shard) as stream:
        return pq.read_schema(stream)


def _rows(*shards: str) -> Iterator[list[Cells]]:
    for shard in shards:
        with storage.read(shard) as stream:
            yield from (batch.to_pylist() for batch in pq.ParquetFile(stream).iter_batches(2048))
