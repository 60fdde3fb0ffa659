"""The folder in which a job's workers leave their work, and the records that they leave there."""

import pickle
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any, NamedTuple, Self

from fgws_detect.errors import FGWSError, summarize
from fgws_detect.files import stores
from fgws_detect.reporting.summary import Summary

from .. import storage

PREFIX = "_fgws-staging-"


class Chunk(NamedTuple):
    """Consecutive rows of the input file with index `file`."""

    file: int
    number: int
    rows: int


@dataclass(frozen=True)
class Receipt:
    """Says that a shard is whole. Each attempt at a chunk writes a shard of its own, and the receipt names one."""

    shard: str | None
    summary: Summary


@dataclass(frozen=True)
class Staging:
    """Only the launcher makes the folder. Once it has removed it, a worker that lives on cannot bring it back."""

    folder: str

    @classmethod
    def inside(cls, out: str) -> Self:
        return cls(stores.join(out, PREFIX + uuid.uuid4().hex[:12]))

    @property
    def store(self) -> storage.JobStore:
        return storage.store_of(self.folder)

    def make(self) -> None:
        with self.store.create(self._path("started")) as stream:
            stream.write(b"\n")

    def create(self, path: str, *, durable: bool = False) -> AbstractContextManager[IO[bytes]]:
        if stores.is_local(path):
            return stores.LocalStore(make_folders=False, durable=durable).create(path)
        if not self.store.is_file(self._path("started")):
            raise FGWSError("the job has ended")
        return self.store.create(path)

    def _path(self, *parts: object) -> str:
        return stores.join(self.folder, "-".join(map(str, parts)))

    def chunk(self, file: int, number: int) -> str:
        return self._path("chunk", file, number)

    def manifest(self, file: int) -> str:
        return self._path("manifest", file)

    def receipt(self, chunk: Chunk) -> str:
        return self._path("receipt", *chunk)

    def alone(self, chunk: Chunk) -> str:
        """With a memory, its rows as they were judged alone."""
        return self._path("alone", *chunk)

    @property
    def new_rows(self) -> str:
        return self._path("new-rows")

    def new_shard(self) -> str:
        """Without an extension, so that no glob for the output finds it."""
        return self._path("shard", uuid.uuid4().hex)

    def put(self, path: str, record: Any) -> None:
        with self.create(path) as stream:
            stream.write(pickle.dumps(record))

    def get(self, path: str) -> Any:
        with self.store.read(path) as stream:
            return pickle.loads(stream.read())

    def chunks(self, files: int) -> list[Chunk]:
        return [chunk for file in range(files) for chunk in self.get(self.manifest(file))]

    def rows_done(self, record: str = "receipt") -> int:
        paths = (path for path in self.store.walk(self.folder) if path.startswith(self._path(record)))
        return sum(int(path.rpartition("-")[2]) for path in paths)

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        """Leave a message for the launcher, as runners bury a worker's exception in their own."""
        try:
            yield
        except Exception as error:
            message = str(error) if isinstance(error, FGWSError) else f"a worker failed: {summarize(error)}"
            with suppress(FGWSError, OSError):
                self.put(self._path("error"), message)
            raise

    def noted_error(self) -> str | None:
        with suppress(FGWSError, OSError, EOFError):
            if self.store.is_file(self._path("error")):
                return str(self.get(self._path("error")))
        return None
