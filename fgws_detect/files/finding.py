"""The files that a name, a folder or a glob stands for."""

import glob
import os
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from fgws_detect.errors import InputError

from . import stores
from .formats import has_known_format
from .records import ReadOptions

_WILDCARD = re.compile(r"[*?[]")
_ABOUT_THE_DATA = re.compile(r"(readme|licen[cs]e)(\..*)?|.*\.(md|rst|crc|md5|sha\d+)", re.IGNORECASE)


def find_inputs(
    patterns: Sequence[str], options: ReadOptions, *, store_of: stores.StoreOf = stores.store_of
) -> list[str]:
    """Each file once. A name that exists is that file or folder, whatever characters it has.

    Of a folder or glob, empty files, hidden files and markers such as _SUCCESS are left out, and so are a folder's
    notes and checksums. Any other file may hold rows, so one of no known format is refused.
    """
    files: dict[str, str] = {}
    for given in patterns:
        store = store_of(pattern := stores.absolute(given))
        if store.is_file(pattern):
            files[stores.resolved(pattern)] = pattern
            continue
        if sizes := store.walk(pattern):
            sizes = {path: size for path, size in _visible(sizes, pattern).items() if not _is_note(path)}
        else:
            sizes = matches(pattern, store)
        found = [path for path, size in sizes.items() if size]
        if not found:
            raise InputError(f"there is no file to read at {given}")
        if not options.format and (unknown := [path for path in found if not has_known_format(path)]):
            raise InputError(
                f"cannot tell the format of {unknown[0]}: pass --input-format, "
                "or name the files to read with a glob such as '*.csv'"
            )
        files.update((stores.resolved(path), path) for path in found)
    return list(files.values())


def matches(pattern: str, store: stores.Store) -> dict[str, int]:
    """The files that a glob stands for, but for hidden ones, with their sizes."""
    folder, rest = split_glob(pattern, os.path.isdir if stores.is_local(pattern) else store.walk)
    if not _WILDCARD.search(rest):
        return {}
    if stores.is_local(pattern):
        paths = (os.path.join(folder, name) for name in glob.glob(rest, root_dir=folder, recursive=True))
        return _visible(stores.file_sizes(filter(store.is_file, paths)), folder)
    sizes = _visible(store.walk(folder), folder)
    return {path: size for path, size in sizes.items() if fits(stores.relative(path, folder), rest)}


def split_glob(pattern: str, is_folder: Callable[[str], object]) -> tuple[str, str]:
    """The folder in which a glob's wildcards begin, and the rest of it."""
    folder = Path(pattern).anchor if stores.is_local(pattern) else stores.bucket_of(pattern)
    *parents, last = stores.relative(pattern, folder)
    while parents and (not _WILDCARD.search(parents[0]) or is_folder(stores.join(folder, parents[0]))):
        folder = stores.join(folder, parents.pop(0))
    return folder, "/".join([*parents, last])


def fits(names: Sequence[str], pattern: str) -> bool:
    """Whether a glob stands for the path that has these names. ``**`` is any number of folders."""
    first, _, rest = pattern.partition("/")
    if not names or not pattern:
        return not names and not pattern
    if first == "**":
        return any(fits(names[skipped:], rest or "*") for skipped in range(len(names)))
    return (names[0] == first or fnmatchcase(names[0], first)) and fits(names[1:], rest)


def is_hidden(names: Sequence[str]) -> bool:
    return any(name.startswith((".", "_", "~$")) for name in names)  # The last marks Excel's lock files.


def _visible(sizes: dict[str, int], folder: str) -> dict[str, int]:
    return {path: size for path, size in sizes.items() if not is_hidden(stores.relative(path, folder))}


def _is_note(path: str) -> bool:
    name = os.path.basename(stores.without_query(path))
    return bool(_ABOUT_THE_DATA.fullmatch(name)) and not has_known_format(path)
