"""Files on this machine or in an object store, behind one interface."""

import os
import re
import shutil
import tempfile
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from fgws_detect.errors import FGWSError, InputError, summarize

from .permissions import copy_permissions

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://[^/]*")
_QUERY = re.compile(r"\?[a-z_]+=.*", re.DOTALL)
BLOCK = 8 << 20
"""The bytes that are asked of a store, or sent to it, at once."""


def is_local(path: str) -> bool:
    return _URL.match(path) is None or path.startswith("file://")


def without_query(path: str) -> str:
    """A URL without its settings, such as ``?region=eu-west-1``. Any other question mark is part of the name."""
    return path if is_local(path) else _QUERY.sub("", path)


def query_of(path: str) -> str:
    return path[len(without_query(path)) :]


def bucket_of(url: str) -> str:
    """The scheme and the bucket with the URL's settings, as in ``s3://bucket?region=eu-west-1``."""
    return "/".join(without_query(url).split("/")[:3]) + query_of(url)


def absolute(path: str | os.PathLike[str]) -> str:
    """A path that means the same to a process with another working folder."""
    path = os.fspath(path)
    if not is_local(path):
        return without_query(path).rstrip("/") + query_of(path)
    names = Path(path.removeprefix("file://")).parts
    # After a link, `..` leads to the folder above the link's target.
    up_to = max((number + 1 for number, name in enumerate(names) if name == ".."), default=0)
    return os.path.join(os.path.realpath(Path(*names[:up_to])), *names[up_to:])


def resolved(path: str) -> str:
    """The absolute path with its links followed."""
    return os.path.realpath(absolute(path)) if is_local(path) else absolute(path)


def join(folder: str, *names: str) -> str:
    if is_local(folder):
        return os.path.join(folder, *names)
    return "/".join([without_query(folder), *names]) + query_of(folder)


def relative(path: str, folder: str) -> list[str]:
    """The names that lead from `folder` down to `path`."""
    return without_query(path)[len(without_query(folder)) :].replace(os.sep, "/").strip("/").split("/")


@contextmanager
def reaching(path: str, verb: str = "reach") -> Iterator[None]:
    """Turn whatever a store's client raises into one line that names the path."""
    try:
        yield
    except FGWSError:
        raise
    except Exception as error:
        raise InputError(f"cannot {verb} {path}: {summarize(error)}") from error


class Store(ABC):
    """A place that holds files. Paths are taken literally, never as globs."""

    @abstractmethod
    def is_file(self, path: str) -> bool: ...

    @abstractmethod
    def walk(self, folder: str) -> dict[str, int]:
        """Every file in and below `folder`, sorted, with its size."""

    @abstractmethod
    def read(self, path: str) -> IO[bytes]: ...

    @abstractmethod
    def create(self, path: str, *, like: str | None = None) -> AbstractContextManager[IO[bytes]]:
        """A stream whose bytes take the place of `path` only if the block succeeds.

        On a disk, the file has the permissions of the one that it replaces, or of `like`, from the start.
        """

    def fetch(self, path: str, scratch: Path) -> str:
        """A local copy of a file or folder, made under `scratch`."""
        copy = scratch / without_query(path).rpartition("/")[2]
        files = [path] if self.is_file(path) else list(self.walk(path))
        if not files:
            raise InputError(f"there is nothing at {path}")
        for remote in files:
            names = relative(remote, path)
            if ".." in names:
                raise InputError(f"{remote} would lie outside its folder")
            target = copy.joinpath(*names)
            target.parent.mkdir(parents=True, exist_ok=True)
            with self.read(remote) as source, open(target, "wb") as stream, reaching(remote):
                shutil.copyfileobj(source, stream)
        return str(copy)


class LocalStore(Store):
    """This machine's disks. Without `make_folders`, a file cannot be made in a folder that has been removed."""

    def __init__(self, *, make_folders: bool = True, durable: bool = True) -> None:
        self._make_folders, self._durable = make_folders, durable

    def is_file(self, path: str) -> bool:
        return os.path.exists(path) and not os.path.isdir(path)

    def walk(self, folder: str) -> dict[str, int]:
        walked = os.walk(folder, onerror=_unless_gone, followlinks=True)
        return file_sizes(os.path.join(parent, name) for parent, _, names in walked for name in names)

    def read(self, path: str) -> IO[bytes]:
        try:
            return open(path, "rb")
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None

    @contextmanager
    def create(self, path: str, *, like: str | None = None) -> Iterator[IO[bytes]]:
        try:
            # Renaming would replace /dev/null or a named pipe.
            with open(path, "wb") if is_device(path) else self._replacing(path, like or path) as stream:
                yield stream
        except BrokenPipeError:
            raise
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror or error}") from error

    @contextmanager
    def _replacing(self, path: str, like: str) -> Iterator[IO[bytes]]:
        target = Path(path).resolve()
        if self._make_folders:
            target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".fgws-{uuid.uuid4().hex[:12]}.partial")
        # It starts private, since a later change of mode would not stop a reader who has opened it.
        mode = 0o600 if os.path.exists(like) else 0o666
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
                copy_permissions(like, partial)
                yield stream
                if self._durable:
                    stream.flush()
                    os.fsync(stream.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def file_sizes(paths: Iterable[str]) -> dict[str, int]:
    """A file that was removed just now is left out. A broken link stays, and fails when it is read."""
    sizes = {}
    for path in sorted(paths):
        with suppress(FileNotFoundError):
            sizes[path] = os.stat(path, follow_symlinks=os.path.exists(path)).st_size
    return sizes


def is_device(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


def _unless_gone(error: OSError) -> None:
    """A folder that may not be listed must not pass for an empty one."""
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error


class RemoteStore(Store):
    """An object store. Closing an upload commits it even after an error, so a file is sent only once it is whole."""

    @abstractmethod
    def send(self, file: str, path: str) -> None:
        """Upload a local file. It returns only once the store has said that it has the file."""

    @abstractmethod
    def delete(self, paths: Sequence[str]) -> None:
        """Remove files that exist."""

    def check_bucket(self, path: str) -> None:
        """Refuse, before a run's work, to write to a bucket that is known to be missing."""

    @contextmanager
    def create(self, path: str, *, like: str | None = None) -> Iterator[IO[bytes]]:
        with tempfile.NamedTemporaryFile(prefix="fgws-") as whole:
            yield whole
            whole.flush()
            self.send(whole.name, path)


class ArrowStore(RemoteStore):
    """A bucket on any file system of `pyarrow.fs`, which takes its settings from the URL and the environment."""

    def __init__(self, bucket: str) -> None:
        from pyarrow import fs

        with reaching(bucket):
            self._system, root = fs.FileSystem.from_uri(bucket)
        self._bucket, self._root = bucket, root.rstrip("/")

    def _key(self, path: str) -> str:
        return self._root + without_query(path).removeprefix(without_query(self._bucket))

    def is_file(self, path: str) -> bool:
        with reaching(path):
            return bool(self._system.get_file_info(self._key(path)).is_file)

    def walk(self, folder: str) -> dict[str, int]:
        from pyarrow import fs

        everything = fs.FileSelector(self._key(folder), allow_not_found=True, recursive=True)
        with reaching(folder):
            sizes = {one.path: one.size for one in self._system.get_file_info(everything) if one.is_file}
        return {join(self._bucket, *relative(key, self._root)): sizes[key] for key in sorted(sizes)}

    def read(self, path: str) -> IO[bytes]:
        with reaching(path, "read"):
            return self._system.open_input_stream(self._key(path), None, BLOCK)

    def send(self, file: str, path: str) -> None:
        """Not with `copy_files`, which only logs a refusal. In one write, so that no signal leaves half an object."""
        import pyarrow as pa

        with (
            reaching(path, "write"),
            pa.memory_map(file) as content,
            self._system.open_output_stream(self._key(path), None) as upload,
        ):
            upload.write(content.read_buffer())

    def delete(self, paths: Sequence[str]) -> None:
        for path in paths:
            with reaching(path, "delete"):
                self._system.delete_file(self._key(path))


StoreOf = Callable[[str], Store]


def store_of(path: str) -> Store:
    return LocalStore() if is_local(path) else remote_store(bucket_of(path))


@cache
def remote_store(bucket: str) -> RemoteStore:
    if not bucket.startswith("s3://"):
        return ArrowStore(bucket)
    from .s3 import S3Store, connect

    with reaching(bucket):
        return S3Store(connect(bucket))


def atomic_file(
    path: str | os.PathLike[str], *, like: str | None = None, store_of: StoreOf = store_of
) -> AbstractContextManager[IO[bytes]]:
    """A stream whose bytes take the place of a file or an object once all are written, as `Store.create` says."""
    store = store_of(path := os.fspath(path).removeprefix("file://"))
    if isinstance(store, RemoteStore):
        store.check_bucket(path)
    return store.create(path, like=like)


def fetched(source: Any, store_of: StoreOf = store_of) -> Any:
    """A local copy of a file or folder in an object store. Anything else is given back as it is."""
    if not isinstance(source, str):
        return source
    if is_local(source):
        return source.removeprefix("file://")
    return store_of(source).fetch(absolute(source), Path(tempfile.mkdtemp(dir=_scratch().name)))


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """It lasts as long as the process, since a model's weights may be mapped from it."""
    return tempfile.TemporaryDirectory(prefix="fgws-")
