"""From the staging folder to an output that is complete, or that plainly is not.

An object store cannot swap many files at once. So the earlier output is first copied to a folder of its own, and at
every moment either that folder or the output has a marker over a whole set of shards.
"""

import json
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from fgws_detect.errors import FGWSError
from fgws_detect.files import stores
from fgws_detect.files.arrow import records_of
from fgws_detect.files.limits import BATCH_ROWS
from fgws_detect.files.parquet import settle_types, write_parquet
from fgws_detect.files.permissions import copy_permissions
from fgws_detect.files.records import Cells
from fgws_detect.reporting.summary import Summary

from .. import storage
from .staging import PREFIX, Receipt, Staging
from .steps import Plan

MARKER = "_SUCCESS"
PREVIOUS = "_fgws-previous"
OWN_NAMES = (MARKER, "_fgws-*", "fgws-*-of-*.{format}")
"""All that a job writes in its output folder."""
_SHARD = re.compile(r"fgws-\d{5,}-of-\d{5,}\.(jsonl|parquet)")


def publish(plan: Plan, out: str, *, max_failed: float | None) -> Summary:
    """Replace an earlier run's shards with this run's, if they are whole and few enough rows have failed."""
    receipts = _checked_receipts(plan)
    summary = Summary(receipts[0].summary.highest_rate)
    for receipt in receipts:
        summary.merge(receipt.summary)
    summary.check_failures(max_failed)
    rows = {receipt.shard: receipt.summary.rows for receipt in receipts if receipt.shard}
    shards = _under_one_schema(list(rows), plan.staging) if plan.format == "parquet" else list(rows)
    names = [f"fgws-{number:05}-of-{len(shards):05}.{plan.format}" for number in range(len(shards))]
    manifest = {"shards": dict(zip(names, rows.values(), strict=True)), "summary": summary.as_dict()}
    _replace(out, shards, names, json.dumps(manifest, indent=1).encode() + b"\n")
    return summary


def _replace(out: str, shards: Sequence[str], names: Sequence[str], manifest: bytes) -> None:
    store, marker = storage.store_of(out), stores.join(out, MARKER)
    for earlier in _shards_in(out)[:1]:
        for shard in shards:
            copy_permissions(earlier, shard)
    try:
        if store.is_file(marker):
            _copy_output(out, stores.join(out, PREVIOUS))
            store.delete([marker])
        store.delete(_shards_in(out))
        store.move(shards, [stores.join(out, name) for name in names])
        with store.create(marker, like=stores.join(out, PREVIOUS, MARKER)) as stream:
            stream.write(manifest)
    finally:
        with suppress(FGWSError, OSError):  # The next run tries again.
            settle(out)


def close_staging(staging: Staging, out: str) -> None:
    """It will hold the input's rows, so it is closed to those who may not read the earlier output."""
    if not stores.is_local(out) or not (shards := _shards_in(out)):
        return
    earlier, own = os.stat(shards[0]), os.stat(staging.folder)
    if not earlier.st_mode & stat.S_IROTH:
        group_may_read = earlier.st_mode & stat.S_IRGRP and earlier.st_gid == own.st_gid
        shut = stat.S_IRWXO if group_may_read else stat.S_IRWXO | stat.S_IRWXG
        os.chmod(staging.folder, stat.S_IMODE(own.st_mode) & ~shut)


def settle(out: str) -> None:
    """Put the earlier output back if its replacement was cut short, and remove the copy of it."""
    store, previous = storage.store_of(out), stores.join(out, PREVIOUS)
    if store.is_file(stores.join(previous, MARKER)):
        if not store.is_file(stores.join(out, MARKER)):
            store.delete(_shards_in(out))
            _copy_output(previous, out)
        store.delete([stores.join(previous, MARKER)])
    store.delete_folder(previous)


def _copy_output(source: str, target: str) -> None:
    for paths in (_shards_in(source), [stores.join(source, MARKER)]):
        copies = [stores.join(target, *stores.relative(path, source)) for path in paths]
        storage.store_of(source).copy(paths, copies)


def _shards_in(folder: str) -> list[str]:
    paths = storage.store_of(folder).walk(folder)
    return [path for path in paths if _SHARD.fullmatch("/".join(stores.relative(path, folder)))]


def remove_staging(out: str) -> None:
    """Also that of earlier runs which were killed."""
    store = storage.store_of(out)
    for name in {stores.relative(path, out)[0] for path in store.walk(out)}:
        if name.startswith(PREFIX):
            store.delete_folder(stores.join(out, name))


def _checked_receipts(plan: Plan) -> list[Receipt]:
    chunks = plan.staging.chunks(len(plan.files))
    expected, written = sum(chunk.rows for chunk in chunks), plan.staging.rows_done()
    if written == expected:
        receipts = [plan.staging.get(plan.staging.receipt(chunk)) for chunk in chunks]
        written = sum(receipt.summary.rows for receipt in receipts)
    if written != expected:
        raise FGWSError(f"the runner scored {written:,} of {expected:,} rows, so nothing was published")
    return receipts


def _under_one_schema(shards: Sequence[str], staging: Staging) -> list[str]:
    """Readers take a folder's schema from one shard, but untyped input may give each shard another."""
    schemas = [_schema(shard) for shard in shards]
    if all(schema == schemas[0] for schema in schemas):
        return list(shards)
    found = ((field.name, field.type) for schema in schemas for field in schema)
    types = settle_types(found, partial(_rows, *shards))
    result = []
    for shard, schema in zip(shards, schemas, strict=True):
        result.append(shard if schema == pa.schema(types) else staging.new_shard())
        if result[-1] != shard:
            with staging.create(result[-1], durable=True) as stream:
                write_parquet(stream, list(types), types, partial(_rows, shard))
    return result


def _schema(shard: str) -> pa.Schema:
    with storage.store_of(shard).read(shard) as stream:
        return pq.read_schema(stream)


def _rows(*shards: str) -> Iterator[list[Cells]]:
    for shard in shards:
        with storage.store_of(shard).read(shard) as stream:
            file = pq.ParquetFile(stream)
            for group in range(file.num_row_groups):  # which are small, as we wrote them
                for batch in file.iter_batches(BATCH_ROWS, row_groups=[group], use_threads=False):
                    yield [cells for cells, _ in records_of(batch)]
