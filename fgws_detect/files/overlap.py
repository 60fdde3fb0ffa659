"""The check that a run's outputs stay clear of all that it reads, and of each other."""

import glob
import os
import posixpath
import stat
import sys
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import permutations
from typing import IO

from fgws_detect.errors import InputError

from . import stores
from .finding import is_hidden
from .records import STANDARD_STREAM


@dataclass(frozen=True)
class Input:
    """A file or folder that a run reads. `name` is what messages call it."""

    name: str
    path: str
    rows: bool = False
    """Whether it is read as `find_inputs` says: it may be a glob or ``-``, and hidden files are left out."""


@dataclass(frozen=True)
class Output:
    """A file or folder that a run writes."""

    name: str
    path: str
    files: Sequence[str] = ()
    """For a folder, the names that the run writes in it, which may have a ``*``."""
    shared: bool = False
    """Whether the folder's other files stay."""


def refuse_overlap(inputs: Sequence[Input], outputs: Sequence[Output]) -> None:
    """Stop if an output is an input, lies in one, holds one, or would be read as one by the next run.

    Local paths are compared by what they lead to, so links and ``..`` hide nothing. No store is asked.
    """
    outputs = [
        output
        for output in outputs
        if not _is_stream(output.path, sys.stdout) or output.path == STANDARD_STREAM
    ]
    for source in inputs if outputs else ():
        reach = _Reach(source)
        for output in outputs:
            if clash := reach.clash(output):
                raise InputError(f"{_shown(output)} {clash}; write elsewhere")
    for outer, inner in permutations(outputs, 2):
        names = _above(inner.path, sys.stdout).get(_identity(outer.path, sys.stdout))
        if names == []:
            raise InputError(f"{outer.name} and {inner.name} name the same file; give them different files")
        if names and (not outer.shared or any(fnmatchcase(names[0], own) for own in outer.files)):
            raise InputError(f"{_shown(inner)} would be replaced by {_shown(outer)}; write elsewhere")


class _Reach:
    """Every file and folder that reading an input leads to."""

    def __init__(self, source: Input) -> None:
        self._source = source
        self._paths: dict[Hashable, str] = {}
        self._globs: list[tuple[Hashable, str]] = []
        """Each folder that a glob passes through, with what is left of the glob there."""
        path = source.path if source.path == STANDARD_STREAM else stores.absolute(source.path)
        if not stores.is_local(path):
            self._paths[_identity(path)] = path
            if source.rows:
                self._globs.append((_identity(stores.bucket_of(path)), "/".join(_url_names(path)[1:])))
        elif path == STANDARD_STREAM or os.path.exists(path):
            self._add(path)
        elif source.rows:
            self._add_glob(path)

    def _add(self, path: str) -> None:
        if _is_stream(path, sys.stdin) or (identity := _identity(path, sys.stdin)) in self._paths:
            return
        self._paths[identity] = path
        if os.path.isdir(path) and os.access(path, os.R_OK):
            for name in os.listdir(path):
                if not (self._source.rows and is_hidden([name])):
                    self._add(os.path.join(path, name))

    def _add_glob(self, pattern: str) -> None:
        root, rest = stores.LocalStore().split_glob(pattern)
        parts = rest.split("/")
        self._globs.append((_identity(root), rest))
        for depth in range(1, len(parts)):
            left = "/".join(parts[depth - (parts[depth - 1] == "**") :])
            for folder in glob.glob("/".join([*parts[:depth], ""]), root_dir=root, recursive=True):
                if not is_hidden(folder.split("/")):
                    self._globs.append((_identity(os.path.join(root, folder)), left))
        for path in stores.LocalStore().match(pattern)[1]:
            if not is_hidden(stores.relative(path, root)):
                self._add(path)

    def clash(self, output: Output) -> str | None:
        source, above = f"{self._source.name} {self._source.path}", _above(output.path, sys.stdout)
        for identity, names in above.items():
            if identity in self._paths and not names:
                return f"is also an input ({source}), and would be overwritten"
            if identity in self._paths and not (self._source.rows and is_hidden(names)):
                return f"lies in an input ({source})"
        own = _identity(output.path, sys.stdout)
        if output.files and any(own in _above(place) for place in self._places()):
            return f"holds an input ({source})"
        written = [[name.replace("*", "0")] for name in output.files] or [[]]
        for identity, pattern in self._globs:
            for names in [above[identity] + last for last in written] if identity in above else ():
                if stores.fits(names, pattern) and not is_hidden(names):
                    return f"would be read by the next run ({source})"
        return None

    def _places(self) -> set[str]:
        """Where its files lie, and its links too."""
        paths = [path for path in self._paths.values() if path != STANDARD_STREAM]
        return {os.path.dirname(name) for path in paths for name in (path, stores.resolved(path))}


def _shown(output: Output) -> str:
    return "standard output" if output.path == STANDARD_STREAM else f"{output.name} {output.path}"


def _status(path: str, standard: IO[str] | None) -> os.stat_result | None:
    try:
        if path == STANDARD_STREAM and standard:
            return os.fstat(standard.fileno())
        return os.stat(stores.absolute(path)) if stores.is_local(path) else None
    except OSError:
        return None


def _is_stream(path: str, standard: IO[str]) -> bool:
    """A terminal, a pipe or /dev/null, in which nothing can be overwritten."""
    if (found := _status(path, standard)) is None:
        return path == STANDARD_STREAM
    return not stat.S_ISREG(found.st_mode) and not stat.S_ISDIR(found.st_mode)


def _identity(path: str, standard: IO[str] | None = None) -> Hashable:
    """The same for all names of one file, folder or object, whether or not it exists."""
    if not stores.is_local(path):
        return tuple(_url_names(path))
    found = _status(path, standard)
    return (found.st_dev, found.st_ino) if found else stores.resolved(path)


def _url_names(url: str) -> list[str]:
    """The bucket without credentials, and then the names in the key."""
    scheme, _, rest = stores.without_query(url).partition("://")
    bucket, _, key = rest.partition("/")
    scheme = {"gcs": "gs", "abfss": "abfs"}.get(scheme.lower(), scheme.lower())
    bucket = bucket if scheme == "abfs" else bucket.rpartition("@")[2]
    return [f"{scheme}://{bucket}", *filter(None, posixpath.normpath("/" + key).split("/"))]


def _above(path: str, standard: IO[str] | None = None) -> dict[Hashable, list[str]]:
    """The path and each folder above it, with the names that lead from there down to it."""
    if path == STANDARD_STREAM:
        return {_identity(path, standard): []}
    return {_identity(folder): names for folder, names in _folders(path)}


def _folders(path: str) -> Iterator[tuple[str, list[str]]]:
    if stores.is_local(path):
        drive, rest = os.path.splitdrive(stores.resolved(path))
        root, names = drive + os.sep, list(filter(None, rest.split(os.sep)))
    else:
        root, *names = _url_names(path)
    for depth in range(len(names), -1, -1):
        yield stores.join(root, *names[:depth]), names[depth:]
