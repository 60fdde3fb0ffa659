"""Files on any Beam file system.

Local paths go to the operating system instead: Beam would read the brackets in a folder's name as a pattern,
and does not wait for a file to reach the disk.
"""

import glob
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems

from fgws_detect.errors import InputError, summarize
from fgws_detect.files.writer import atomic_file


def is_local(path: str) -> bool:
    return FileSystems.get_scheme(path) is None


def absolute(path: str | os.PathLike[str]) -> str:
    """A path that means the same to a worker with another working directory."""
    path = os.fspath(path).removeprefix("file://")
    return os.path.abspath(path) if is_local(path) else path.rstrip("/")


def join(folder: str, *names: str) -> str:
    return os.path.join(folder, *names) if is_local(folder) else "/".join([folder, *names])


def relative(path: str, folder: str) -> list[str]:
    """The names that lead from `folder` down to `path`."""
    return path[len(folder) :].replace(os.sep, "/").strip("/").split("/")


@contextmanager
def _reaching(path: str) -> Iterator[None]:
    """Each file system's client has exceptions of its own."""
    try:
        yield
    except Exception as error:
        raise InputError(f"cannot reach {path}: {summarize(error)}") from error


def match(pattern: str) -> list[str]:
    """The files that a name or a glob stands for."""
    if is_local(pattern):
        found = [pattern] if os.path.exists(pattern) else glob.glob(pattern, recursive=True)
        return sorted(path for path in found if not os.path.isdir(path))
    with _reaching(pattern):
        (result,) = FileSystems.match([pattern])
    return sorted(found.path for found in result.metadata_list if not found.path.endswith("/"))


def walk(folder: str) -> list[str]:
    """Every file in and below `folder`."""
    if not is_local(folder):
        return match(f"{folder}/**")
    walked = os.walk(folder, onerror=_unless_gone, followlinks=True)
    return sorted(os.path.join(parent, name) for parent, _, names in walked for name in names)


def _unless_gone(error: OSError) -> None:
    """A folder that may not be listed must not pass for an empty one."""
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error


def size(path: str) -> int:
    with _reaching(path):
        return FileSystems.get_filesystem(path).size(path)


@contextmanager
def read(path: str) -> Iterator[IO[bytes]]:
    with _reaching(path):
        stream = FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)
    with closing(stream):
        yield stream


@contextmanager
def create(path: str, *, durable: bool = True) -> Iterator[IO[bytes]]:
    if is_local(path):
        with atomic_file(path, durable=durable) as stream:
            yield stream
        return
    with _reaching(path):
        stream = FileSystems.create(path, compression_type=CompressionTypes.UNCOMPRESSED)
    with closing(stream):
        yield stream


def rename(sources: Sequence[str], targets: Sequence[str]) -> None:
    if sources:
        with _reaching(targets[0]):
            FileSystems.rename(list(sources), list(targets))


def delete(paths: Sequence[str]) -> None:
    if paths and not is_local(paths[0]):
        with _reaching(paths[0]):
            FileSystems.delete(list(paths))
        return
    for path in paths:
        Path(path).unlink(missing_ok=True)


def delete_folder(folder: str) -> None:
    if is_local(folder):
        shutil.rmtree(folder, ignore_errors=True)
    else:
        delete(walk(folder))


def fetch(path: str, scratch: Path) -> str:
    """A local copy of a remote file or folder, made under `scratch`. Anything else is given back as it is."""
    if is_local(path):
        return path
    copy = scratch / path.rpartition("/")[2]
    files = walk(path) or match(path)
    if not files:
        raise InputError(f"there is nothing at {path}")
    for remote in files:
        names = relative(remote, path)
        if ".." in names:
            raise InputError(f"{remote} would lie outside its folder")
        target = copy.joinpath(*names)
        target.parent.mkdir(parents=True, exist_ok=True)
        with read(remote) as source, open(target, "wb") as stream:
            shutil.copyfileobj(source, stream)
    return str(copy)
