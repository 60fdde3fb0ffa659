"""Where an unfinished training run keeps its checkpoints. The output appears only when all is done."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.files.permissions import copy_permissions

_MARK = "run.sha256"


@contextmanager
def workspace(out: Path, *identity: Any, restart: bool = False) -> Iterator[Path]:
    """`OUT.partial`, whose subfolder `final` becomes `out` if the block ends well."""
    out = out.resolve()
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is there already, and a model is never overwritten; choose another folder")
    folder = out.with_name(f"{out.name}.partial")
    mark = hashlib.sha256(json.dumps(identity, default=str).encode()).hexdigest()
    if folder.exists() and not (folder / _MARK).is_file():
        raise InputError(f"{folder} is needed for checkpoints, and holds something else")
    has_progress = folder.exists() and len(list(folder.iterdir())) > 1
    if has_progress and restart:
        shutil.rmtree(folder)
    elif has_progress and (folder / _MARK).read_text() != mark:
        raise InputError(f"{folder} is an unfinished run with other data or options; --restart discards it")
    folder.mkdir(parents=True, exist_ok=True)
    copy_permissions(out, folder)
    (folder / _MARK).write_text(mark)
    try:
        yield folder
        copy_permissions(out, folder / "final")
        (folder / "final").replace(out)
    finally:
        if (out / "config.json").exists() or len(list(folder.iterdir())) == 1:
            shutil.rmtree(folder)
