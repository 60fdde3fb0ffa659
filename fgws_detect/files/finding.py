"""The files that a name, a folder or a glob stands for."""

import warnings
from collections.abc import Sequence

from fgws_detect.errors import InputError

from . import stores
from .formats import has_known_format
from .records import ReadOptions


def find_inputs(
    patterns: Sequence[str],
    options: ReadOptions,
    *,
    store_of: stores.StoreOf = stores.store_of,
) -> list[str]:
    """Each file once. A name that exists is that file or folder, whatever characters it has.

    Of a folder or glob, hidden files, markers such as _SUCCESS and all in the folder `outside` are left out.
    So are, with a warning, empty files and a folder's files of no known format.
    """
    files: dict[str, str] = {}
    ignored: list[str] = []
    for given in patterns:
        store = store_of(pattern := stores.absolute(given))
        if store.is_file(pattern):
            files[stores.resolved(pattern)] = pattern
            continue
        in_folder = store.walk(pattern)
        root, found = (pattern, in_folder) if in_folder else store.match(pattern)
        usable: list[str] = []
        for path in found:
            if is_hidden(stores.relative(path, root)):
                continue
            is_known = not in_folder or options.format or has_known_format(path)
            (usable if is_known and store.size(path) else ignored).append(path)
        if not usable:
            raise InputError(f"there is no file to read at {given}")
        files.update((stores.resolved(path), path) for path in usable)
    if ignored:
        message = f"Left out {len(ignored):,} file(s), empty or of no known format, such as {ignored[0]}"
        warnings.warn(message, stacklevel=2)
    return list(files.values())


def is_hidden(names: Sequence[str]) -> bool:
    return any(name.startswith((".", "_", "~$")) for name in names)  # The last marks Excel's lock files.
