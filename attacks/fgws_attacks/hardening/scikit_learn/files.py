"""Reading and writing the file of a scikit-learn model, which may not be fitted yet."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import joblib

from fgws_detect.errors import InputError
from fgws_detect.files import stores
from fgws_detect.models.loading import import_named, names_import, read_estimator, runs_code


def is_estimator(model: Any) -> bool:
    """False for the name or folder of a Hugging Face model."""
    if not isinstance(model, str | os.PathLike):
        return True
    return runs_code(source := os.fspath(model)) or source.lower().endswith(".skops")


def open_estimator(model: Any, *, trust: bool = False) -> Any:
    if not isinstance(model, str | os.PathLike):
        return model
    source = os.fspath(model)
    return import_named(source) if names_import(source) else read_estimator(Path(source), trust)


@contextmanager
def estimator_file(out: str | os.PathLike[str] | None) -> Iterator[Callable[[Any], object]]:
    """Yields what writes the model, if there is a path. It is opened first, so that a bad one costs no run."""
    if out is None:
        yield lambda estimator: None
        return
    if not is_estimator(path := os.fspath(out)) or names_import(path):
        raise InputError(f"a scikit-learn model is written as a .joblib or .skops file, and not as {path}")
    if not stores.is_local(path):
        raise InputError(f"{path} must be the path of a file on this machine, not a URL")
    if os.path.exists(stores.absolute(path)):
        raise InputError(f"{path} is there already, and a model is never overwritten; choose another file")
    with stores.atomic_file(path) as stream:
        if path.lower().endswith(".skops"):
            import skops.io

            yield lambda estimator: stream.write(skops.io.dumps(estimator))
        else:
            yield lambda estimator: joblib.dump(estimator, stream)
