"""From whatever the user calls their model to a `Model`."""

import os
import pkgutil
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fgws_detect.errors import FGWSError, InputError, summarize

from .base import Label, Model
from .function import FunctionModel
from .huggingface import HuggingFaceModel
from .pretrained import load_pretrained

_PICKLES = (".joblib", ".pkl", ".pickle")
_IMPORT = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")


def as_model(
    model: Any, *, classes: Sequence[Label] | None = None, device: str = "auto", precision: str = "auto"
) -> Model:
    """Adapt a classifier. Everything that takes a model calls this; call it yourself to set its options.

    `model` is a fitted scikit-learn classifier or pipeline over text; a Hugging Face name, folder, pipeline,
    model or `(model, tokenizer)`; a `.joblib` or `.skops` file; a callable; or `"module:callable"`.
    `classes` names the columns of a callable's output. `device` and `precision` apply to Hugging Face models.
    """
    if isinstance(model, Model):
        return model
    if isinstance(model, str | os.PathLike):
        source = os.fspath(model)
        adapted = as_model(_open(source), classes=classes, device=device, precision=precision)
        adapted.source = os.path.abspath(source) if os.path.exists(source) else source
        return adapted
    if parts := _network_and_tokenizer(model):
        return HuggingFaceModel(*parts, device=device, precision=precision)
    if hasattr(model, "predict_proba") or hasattr(model, "decision_function"):
        from .estimator import EstimatorModel

        return EstimatorModel(model)
    if callable(model):
        return FunctionModel(model, getattr(model, "classes_", None) if classes is None else classes)
    raise InputError(
        f"a {type(model).__name__} cannot be the model: it needs predict_proba or decision_function, "
        "or must be a Hugging Face classifier or a callable"
    )


def runs_code(source: str) -> bool:
    """Whether opening this model executes code that the name or file chooses."""
    return source.lower().endswith(_PICKLES) or names_import(source)


def names_import(source: str) -> bool:
    return bool(_IMPORT.fullmatch(source))


def _open(source: str) -> Any:
    if names_import(source):
        return import_named(source)
    if source.lower().endswith((*_PICKLES, ".skops")):
        return _read(Path(source))
    if os.path.isfile(source):
        raise InputError(f"{source} is not a model file: its name must end in .joblib or .skops")
    if not os.path.exists(source) and (os.path.isabs(source) or source.startswith((".", "~"))):
        raise InputError(f"no model at {source}")
    return load_pretrained(source, "AutoModelForSequenceClassification")


def import_named(source: str) -> Any:
    # A console script does not have the working folder on its path, and that is where the module usually is.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return pkgutil.resolve_name(source)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import {source!r} ({summarize(error)})") from error


def _read(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"no model at {path}")
    try:
        if path.suffix.lower() == ".skops":
            return _read_skops(path)
        import joblib

        return joblib.load(path)
    except FGWSError:
        raise
    except Exception as error:  # unpickling can raise anything
        raise InputError(f"cannot read the model {path} ({summarize(error)})") from error


def _read_skops(path: Path) -> Any:
    import skops.io

    if untrusted := skops.io.get_untrusted_types(file=path):
        raise InputError(
            f"{path} holds types that skops does not trust ({', '.join(untrusted)}); "
            "open it yourself with skops.io.load(trusted=...), or save it with joblib"
        )
    return skops.io.load(path)


def _network_and_tokenizer(model: Any) -> tuple[Any, Any] | None:
    transformers = sys.modules.get("transformers")  # if it was never imported, this is none of its objects
    if transformers is None or hasattr(model, "classes_"):
        return None
    if isinstance(model, tuple) and len(model) == 2 and isinstance(model[0], transformers.PreTrainedModel):
        return model
    if isinstance(getattr(model, "model", None), transformers.PreTrainedModel) and hasattr(model, "task"):
        return model.model, model.tokenizer
    if not isinstance(model, transformers.PreTrainedModel):
        return None
    try:
        return model, transformers.AutoTokenizer.from_pretrained(model.name_or_path)
    except (OSError, ValueError) as error:
        raise InputError("cannot find this model's tokenizer; pass (model, tokenizer)") from error
