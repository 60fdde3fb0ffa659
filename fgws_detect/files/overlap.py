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
from pathlib import Path
from typing import IO

from fgws_detect.errors import InputError

from . import finding, stores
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
    stored = [output for output in outputs if not _is_stream(output.path)]
    for source in inputs if stored else ():
        files, globs = _files_of(source), list(_globs_of(source))
        for output in stored:
            if clash := _clash(output, source, files, globs):
                raise InputError(f"{_shown(output)} {clash}; write elsewhere")
    exclusive = [output for output in outputs if output in stored or output.path == STANDARD_STREAM]
    for outer, inner in permutations(exclusive, 2):
        names = _above(inner.path).get(_identity(outer.path, sys.stdout))
        if names == []:
            raise InputError(f"{outer.name} and {inner.name} name the same file; give them different files")
        if names and (not outer.shared or any(fnmatchcase(names[0], own) for own in outer.files)):
            raise InputError(f"{_shown(inner)} would be replaced by {_shown(outer)}; write elsewhere")


def _clash(
    output: Output, source: Input, files: dict[Hashable, str], globs: list[tuple[Hashable, str]]
) -> str | None:
    """What is wrong with the output, given the input's `files` and `globs`."""
    above, which = _above(output.path), f"({source.name} {source.path})"
    for identity, names in above.items():
        if identity in files and not (source.rows and is_hidden(names)):
            if names:
                return f"lies in an input {which}"
            return f"is also an input {which}, and would be overwritten"
    if output.files:  # Replacing a folder loses the links in it, as well as the files.
        paths = [path for path in files.values() if path != STANDARD_STREAM]
        folders = {os.path.dirname(name) for path in paths for name in (path, stores.resolved(path))}
        if any(_identity(output.path) in _above(folder) for folder in folders):
            return f"holds an input {which}"
    written = [[name.replace("*", "0")] for name in output.files] or [[]]
    for identity, pattern in globs:
        for names in [above[identity] + last for last in written] if identity in above else ():
            if finding.fits(names, pattern) and not is_hidden(names):
                return f"would be read by the next run {which}"
    return None


def _files_of(source: Input) -> dict[Hashable, str]:
    """Every file and folder that reading an input leads to, by its identity."""
    path = source.path if source.path == STANDARD_STREAM else stores.absolute(source.path)
    if path == STANDARD_STREAM or not stores.is_local(path) or os.path.exists(path):
        waiting = [path]
    else:
        waiting = list(finding.matches(path, stores.LocalStore())) if source.rows else []
    files: dict[Hashable, str] = {}
    while waiting:
        if (identity := _identity(path := waiting.pop(), sys.stdin)) not in files:
            files[identity] = path
            names = os.listdir(path) if os.path.isdir(path) and os.access(path, os.R_OK) else []
            waiting += (os.path.join(path, name) for name in names if not (source.rows and is_hidden([name])))
    return files


def _globs_of(source: Input) -> Iterator[tuple[Hashable, str]]:
    """If an input is a glob, each folder that it passes through, with what is left of the glob there."""
    path = stores.absolute(source.path)
    if not source.rows or source.path == STANDARD_STREAM or os.path.exists(path):
        return
    if not stores.is_local(path):
        yield _identity(stores.bucket_of(path)), "/".join(_url_names(path)[1:])
        return
    root, rest = finding.split_glob(path, os.path.isdir)
    yield _identity(root), rest
    parts = rest.split("/")
    for depth in range(1, len(parts)):
        left = "/".join(parts[depth - (parts[depth - 1] == "**") :])
        for folder in glob.glob("/".join([*parts[:depth], ""]), root_dir=root, recursive=True):
            if not is_hidden(folder.split("/")):
                yield _identity(os.path.join(root, folder)), left


def _shown(output: Output) -> str:
    return "standard output" if output.path == STANDARD_STREAM else f"{output.name} {output.path}"


def _status(path: str, standard: IO[str] | None) -> os.stat_result | None:
    try:
        return os.stat(standard.fileno() if path == STANDARD_STREAM and standard else stores.absolute(path))
    except OSError:
        return None


def _is_stream(output: str) -> bool:
    """A terminal, a pipe or /dev/null, in which nothing can be overwritten."""
    if (found := _status(output, sys.stdout)) is None:
        return output == STANDARD_STREAM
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


def _above(path: str) -> dict[Hashable, list[str]]:
    """An output and each folder above it, with the names that lead from there down to it."""
    if path == STANDARD_STREAM:
        return {_identity(path, sys.stdout): []}
    root, *names = Path(stores.resolved(path)).parts if stores.is_local(path) else _url_names(path)
    depths = range(len(names), -1, -1)
    return {_identity(stores.join(root, *names[:depth])): names[depth:] for depth in depths}
