"""The files that a name, a folder or a glob stands for."""

import re
from collections.abc import Sequence

from fgws_detect.errors import InputError

from . import stores
from .formats import has_known_format
from .records import ReadOptions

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
        in_folder = store.walk(pattern)
        root, sizes = (pattern, in_folder) if in_folder else store.match(pattern)
        found = [
            path
            for path, size in sizes.items()
            if size
            and not is_hidden(stores.relative(path, root))
            and not (in_folder and _is_note(path, root))
        ]
        if not found:
            raise InputError(f"there is no file to read at {given}")
        if not options.format and (unknown := [path for path in found if not has_known_format(path)]):
            raise InputError(
                f"cannot tell the format of {unknown[0]}: pass --input-format, "
                "or name the files to read with a glob such as '*.csv'"
            )
        files.update((stores.resolved(path), path) for path in found)
    return list(files.values())


def is_hidden(names: Sequence[str]) -> bool:
    return any(name.startswith((".", "_", "~$")) for name in names)  # The last marks Excel's lock files.


def _is_note(path: str, root: str) -> bool:
    return bool(_ABOUT_THE_DATA.fullmatch(stores.relative(path, root)[-1])) and not has_known_format(path)
