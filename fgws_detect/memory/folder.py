"""A memory on a disk or in an object store: a folder of segments. Adding rows creates one file, or fails.

No file lists the segments, since two writers to a store that has no locks would lose each other's entries. A segment
names those that it replaces instead, and they are deleted after it is written.
"""

import json
import os
import re
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from filelock import FileLock

from fgws_detect.errors import InputError
from fgws_detect.files import stores

from .fingerprints import ENTRY
from .keys import key_in, new_key, record_of
from .ragged import Ragged
from .segments import Segment

RECORD, _LOCK = "memory.json", ".lock"
_SEGMENT = re.compile(r"\d{12}-[0-9a-f]{12}\.arrow")
_PARTS: dict[str, Any] = {"entries": ENTRY, "kept": "<u8", "offsets": "<i8", "postings": "<u8"}
_TRIES = 3


def write_segment(segment: Segment, stream: Any, replaces: Sequence[str] = ()) -> None:
    """As an Arrow file with one row, whose cells are the bytes of the arrays."""
    arrays = segment.entries, segment.kept.values, segment.kept.offsets, segment.postings
    cells = {}
    for (name, kind), array in zip(_PARTS.items(), arrays, strict=True):
        content = np.ascontiguousarray(array, kind).view(np.uint8)
        cells[name] = pa.LargeListArray.from_arrays([0, len(content)], content)
    batch = pa.record_batch(cells, metadata={"replaces": " ".join(replaces)})
    with pa.ipc.new_file(stream, batch.schema) as writer:
        writer.write_batch(batch)


def as_bytes(segment: Segment) -> bytes:
    write_segment(segment, stream := pa.BufferOutputStream())
    return bytes(stream.getvalue())


def read_segment(source: Any) -> tuple[Segment, list[str]]:
    """Also the names of those that it replaces. The arrays are views of `source`."""
    batch = pa.ipc.open_file(source).get_batch(0)
    entries, kept, offsets, postings = (
        batch[name].values.to_numpy().view(kind) for name, kind in _PARTS.items()
    )
    replaces = batch.schema.metadata[b"replaces"].decode().split()
    return Segment(entries, Ragged(kept, offsets), postings), replaces


class Folder:
    """The segments and the key of a memory that has a path. The folder is made if it is not there."""

    def __init__(self, path: str, store_of: stores.StoreOf = stores.store_of) -> None:
        self.path = stores.absolute(path)
        self._store: Any = store_of(self.path)
        self._opened: dict[str, tuple[Segment, list[str]]] = {}
        _ = self.key  # which makes the folder, or checks it

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps this machine's other processes out. An object store has no lock."""
        if not stores.is_local(self.path):
            yield
            return
        with stores.reaching(self.path, "lock"):
            held = FileLock(self._at(_LOCK)).acquire(poll_interval=0.002)
        with held:
            for partial in Path(self.path).glob(".fgws-*.partial"):  # only a killed writer leaves one
                partial.unlink()
            yield

    def segments(self) -> dict[str, Segment]:
        """By name, the oldest first."""
        for tries_left in reversed(range(_TRIES)):
            names = [name for name in self._names() if _SEGMENT.fullmatch(name)]
            try:
                self._opened = {name: self._opened.get(name) or self._open(name) for name in names}
                break
            except InputError:  # another writer may have replaced it since the listing
                if not tries_left:
                    raise
        replaced = {name for _, own in self._opened.values() for name in own}
        return {name: segment for name, (segment, _) in self._opened.items() if name not in replaced}

    def replace(self, old: Sequence[str], segment: Segment, *, is_last: bool) -> None:
        """Put `segment` in the place of the `old` ones, or after all. Call `segments` first."""
        self._delete([name for _, own in self._opened.values() for name in own])  # what a killed process left
        if len(segment):
            number = int(max(self._opened, default="0")[:12]) + 1 if is_last else int(old[-1][:12])
            name = f"{number:012}-{secrets.token_hex(6)}.arrow"
            with self._store.create(self._at(name), like=self._at(RECORD)) as stream:
                write_segment(segment, stream, old)
        # The rows are stored, so a failure to delete is no error yet. The next write tries again, and reports it.
        with suppress(InputError):
            self._delete(old)

    def _delete(self, names: Sequence[str]) -> None:
        paths = [self._at(name) for name in names if self._opened.pop(name, None)]
        if not stores.is_local(self.path):
            self._store.delete(paths)
            return
        for path in paths:
            with suppress(FileNotFoundError, PermissionError):  # Windows keeps a file that is mapped
                os.remove(path)

    def _open(self, name: str) -> tuple[Segment, list[str]]:
        path = self._at(name)
        try:
            if stores.is_local(path):
                return read_segment(pa.memory_map(path))
            with tempfile.TemporaryDirectory(prefix="fgws-", ignore_cleanup_errors=True) as scratch:
                return read_segment(pa.memory_map(self._store.fetch(path, Path(scratch))))
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"the memory is damaged: {path} cannot be read; delete it to go on without its rows"
            ) from error

    @property
    def key(self) -> bytes:
        """It is read each time, as someone may have deleted the folder to start afresh."""
        if not self._store.is_file(path := self._at(RECORD)):
            self._make()
        with self._store.read(path) as stream:
            content = stream.read()
        try:
            return key_in(json.loads(content), f"the memory in {self.path}")
        except InputError:
            raise
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"the memory is damaged: {path} cannot be read") from error

    def _make(self) -> None:
        if self._store.is_file(self.path):
            raise InputError(f"a memory is a folder, and {self.path} is a file")
        if (names := self._names()) and RECORD not in names:
            raise InputError(f"{self.path} holds other files, and no memory; name a new or empty folder")
        if stores.is_local(self.path):
            with stores.reaching(self.path, "make"):
                os.makedirs(self.path, mode=0o700, exist_ok=True)
        with self.locked():
            if not self._store.is_file(self._at(RECORD)):
                with self._store.create(self._at(RECORD)) as stream:
                    if stores.is_local(self.path):
                        os.chmod(stream.name, 0o600)
                    stream.write(json.dumps(record_of(new_key()), indent=1).encode() + b"\n")

    def _names(self) -> list[str]:
        with stores.reaching(self.path, "read"):
            names = ("/".join(stores.relative(path, self.path)) for path in self._store.walk(self.path))
            return [name for name in names if not name.startswith(".")]

    def _at(self, name: str) -> str:
        return stores.join(self.path, name)
