"""Giving a new file or folder the permissions of the one that it replaces."""

import os
import stat
from contextlib import suppress
from pathlib import Path

_ACCESS_LIST = "system.posix_acl_access"
StrPath = str | os.PathLike[str]


def copy_permissions(earlier: StrPath, new: StrPath) -> None:
    """Give `new` the owner, group, access list and mode of `earlier`, if that is on this machine's disks."""
    if not os.path.exists(earlier):
        return
    wanted = os.stat(earlier)
    mode = stat.S_IMODE(wanted.st_mode)
    for owner in (wanted.st_uid, -1):  # Only root may give a file away.
        if ((now := os.stat(new)).st_uid, now.st_gid) != (wanted.st_uid, wanted.st_gid):
            with suppress(OSError):
                os.chown(new, owner, wanted.st_gid)
    if os.stat(new).st_gid != wanted.st_gid:  # The group could not be kept, so it gets only what others had.
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    with suppress(OSError, AttributeError):  # Most files have no list, and only Linux keeps it this way.
        os.setxattr(new, _ACCESS_LIST, os.getxattr(earlier, _ACCESS_LIST))
    with suppress(PermissionError):  # as on a disk that has no modes
        os.chmod(new, mode)


def copy_folder_permissions(earlier: Path, new: Path, *, usual_file: str) -> None:
    """The same for a folder and all in it. A new file takes after `usual_file`, and a folder after `earlier`."""
    for path in [*sorted(new.rglob("*"), reverse=True), new]:
        twin = earlier / path.relative_to(new)
        if not twin.exists() or twin.is_dir() != path.is_dir():
            twin = earlier if path.is_dir() else earlier / usual_file
        copy_permissions(twin, path)
