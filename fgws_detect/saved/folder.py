"""Reading and writing a folder of JSON and arrays, whole or not at all."""

import filecmp
import gzip
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from fgws_detect.errors import InputError
from fgws_detect.files import stores
from fgws_detect.files.permissions import copy_folder_permissions

MANIFEST, STATE, ARRAYS = "detector.json", "state.json.gz", "arrays.npz"
_ARRAY = "$array"


def check_writable(place: str | os.PathLike[str]) -> None:
    """Only an empty folder or a saved detector is ever replaced."""
    if not stores.is_local(url := stores.absolute(place)):
        _earlier_in_store(url)
        return
    folder = Path(os.fspath(place).removeprefix("file://"))
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"cannot save a detector as {folder}: it is a file")
    _refuse_foreign(folder, {path.name for path in folder.iterdir()}, _bundle_of(folder))
    if folder.resolve() == Path.cwd():
        raise InputError("cannot save a detector as the working folder; name a folder inside it")


def _refuse_foreign(folder: Path | str, names: set[str], bundles: Iterable[str]) -> None:
    if foreign := names - {MANIFEST, STATE, ARRAYS, *bundles}:
        raise InputError(
            f"{folder} holds {min(foreign)}, which saving there would remove; choose another folder"
        )


def _earlier_in_store(url: str) -> bool:
    """Whether saving there replaces a detector."""
    names = {stores.relative(path, url)[0] for path in stores.store_of(url).walk(url)}
    manifest = stores.fetched(stores.join(url, MANIFEST)) if MANIFEST in names else None
    _refuse_foreign(url, names, _bundle_of(Path(manifest).parent) if manifest else ())
    return bool(names)


def _bundle_of(folder: Path) -> list[str]:
    """A model that the user put there is not the detector's to remove."""
    try:
        return [json.loads((folder / MANIFEST).read_bytes())["model"]["bundled"]]
    except (OSError, ValueError, LookupError, TypeError):
        return []


@contextmanager
def replacing(place: str | os.PathLike[str]) -> Iterator[Path]:
    """A new folder that takes the place of a local one, or of one in an object store, if the block ends well."""
    if not stores.is_local(url := stores.absolute(place)):
        yield from _replacing_in_store(url)
        return
    check_writable(place)
    folder = Path(url).resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        yield new
        copy_folder_permissions(folder, new, usual_file=MANIFEST)
        try:
            if folder.exists():
                os.rename(folder, old)
            os.rename(new, folder)
        finally:
            if old.exists() and not folder.exists():
                os.rename(old, folder)


def _replacing_in_store(url: str) -> Iterator[Path]:
    """A store cannot swap folders. Until the manifest has come, its checksums make `load` refuse the mixture."""
    with tempfile.TemporaryDirectory(prefix="fgws-") as scratch:
        new, earlier = Path(scratch, "new"), _fetch(url, Path(scratch, "earlier"), _earlier_in_store(url))
        new.mkdir()
        yield new
        try:
            _mirror(new, url, now=earlier)
        except BaseException as error:
            try:
                _mirror(earlier, url, now=_fetch(url, Path(scratch, "now"), stores.store_of(url).walk(url)))
            except InputError:
                if earlier.exists():
                    kept = shutil.move(earlier, tempfile.mkdtemp(prefix="fgws-earlier-"))
                    raise InputError(
                        f"{error}; the earlier detector may be damaged there, and a copy of it is in {kept}"
                    ) from error
            raise


def _fetch(url: str, scratch: Path, has_files: object) -> Path:
    return Path(stores.store_of(url).fetch(url, scratch)) if has_files else scratch


def _mirror(folder: Path, url: str, *, now: Path) -> None:
    """Make the objects under `url`, of which `now` is a copy, those of `folder`. The manifest is sent last."""
    store = stores.remote_store(stores.bucket_of(url))
    wanted, there = (
        {path.relative_to(one).as_posix() for path in one.rglob("*") if path.is_file()}
        for one in (folder, now)
    )
    for name in sorted(wanted, key=lambda name: (name == MANIFEST, name)):
        if name not in there or not filecmp.cmp(folder / name, now / name, shallow=False):
            store.send(str(folder / name), stores.join(url, name))
    store.delete([stores.join(url, name) for name in sorted(there - wanted)])


def write_state(folder: Path, state: dict[str, Any]) -> dict[str, str]:
    """Write nested JSON values and arrays, and return each file's checksum."""
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            return _signal_version(value)
        arrays[name := f"a{len(arrays)}"] = value
        return {_ARRAY: [name]}

    (folder / STATE).write_bytes(gzip.compress(json.dumps(state, default=set_aside).encode(), mtime=0))
    np.savez_compressed(folder / ARRAYS, allow_pickle=False, **arrays)
    return {name: _checksum(folder / name) for name in (STATE, ARRAYS)}


def _signal_version(signal: Any) -> Any:
    """A state may hold a user's own signal, which a folder can only name."""
    from importlib.metadata import entry_points

    if not hasattr(signal, "name"):
        raise TypeError(f"cannot save a {type(signal).__name__}")
    if signal.name not in entry_points(group="fgws.signals").names:
        raise InputError(
            f"to be saved, a signal needs an entry point in fgws.signals: {signal.name!r} has none"
        )
    return signal.version


def read_state(folder: Path, checksums: dict[str, str]) -> dict[str, Any]:
    for name in (STATE, ARRAYS):
        if not (folder / name).is_file() or _checksum(folder / name) != checksums.get(name):
            raise InputError(f"the detector in {folder} is damaged: {name} is missing or has been changed")
    with np.load(folder / ARRAYS, allow_pickle=False) as arrays:

        def put_back(value: dict[str, Any]) -> Any:
            if not isinstance(value.get(_ARRAY), list):
                return value
            array = arrays[value[_ARRAY][0]]
            if array.dtype.kind == "f" and np.isnan(array).any():
                raise InputError(
                    f"the detector in {folder} is damaged: {ARRAYS} holds a value that is no number"
                )
            return array

        state: dict[str, Any] = json.loads(
            gzip.decompress((folder / STATE).read_bytes()), object_hook=put_back
        )
    return state


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
