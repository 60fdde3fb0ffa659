"""The folder in which a job's workers leave their work, and the records that they leave there."""

import pickle
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from fgws_detect.errors import FGWSError, summarize
from fgws_detect.reporting.summary import Summary

from .. import storage

PREFIX = "_fgws-staging-"


class Chunk(NamedTuple):
    """Consecutive rows of the input file with index `file`."""

    file: int
    number: int
    rows: int

    @property
    def name(self) -> str:
        return f"{self.file}-{self.number}-{self.rows}"


@dataclass(frozen=True)
class Receipt:
    """Says that a shard is whole. Each attempt at a chunk writes a shard of its own, and the receipt names one."""

    shard: str
    summary: Summary


@dataclass(frozen=True)
class Staging:
    folder: str

    @classmethod
    def inside(cls, out: str) -> Self:
        return cls(storage.join(out, PREFIX + uuid.uuid4().hex[:12]))

    def chunk(self, file: int, number: int) -> str:
        return storage.join(self.folder, "chunks", f"{file}-{number}")

    def manifest(self, file: int) -> str:
        return storage.join(self.folder, "manifests", str(file))

    def receipt(self, chunk: Chunk) -> str:
        return storage.join(self.folder, "receipts", chunk.name)

    def new_shard(self) -> str:
        """Without an extension, so that no glob for the output finds it."""
        return storage.join(self.folder, "shards", uuid.uuid4().hex)

    def chunks(self, files: int) -> list[Chunk]:
        return [chunk for file in range(files) for chunk in fetch_record(self.manifest(file))]

    def rows_done(self) -> int:
        names = (path.rpartition("-")[2] for path in storage.walk(storage.join(self.folder, "receipts")))
        return sum(int(rows) for rows in names if rows.isdigit())

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        """Leave a message for the launcher, as runners bury a worker's exception in their own."""
        try:
            yield
        except Exception as error:
            message = str(error) if isinstance(error, FGWSError) else f"a worker failed: {summarize(error)}"
            with suppress(FGWSError, OSError):
                put_record(storage.join(self.folder, "error"), message)
            raise

    def noted_error(self) -> str | None:
        with suppress(FGWSError, OSError, EOFError):
            for path in storage.match(storage.join(self.folder, "error")):
                return fetch_record(path)
        return None


def put_record(path: str, record: Any) -> None:
    with storage.create(path, durable=False) as stream:
        stream.write(pickle.dumps(record))


def fetch_record(path: str) -> Any:
    with storage.read(path) as stream:
        return pickle.loads(stream.read())
