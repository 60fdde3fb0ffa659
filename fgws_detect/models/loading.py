"""From whatever the user calls their model to a `Model`."""

import copy
import dataclasses
import os
import pkgutil
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fgws_detect.errors import FGWSError, InputError, summarize

from .base import Model
from .callables import CallableModel
from .labels import Label
from .thresholds import Threshold, parse_threshold

OUTPUTS = ("probabilities", "logits", "labels")

_PICKLES = (".joblib", ".pkl", ".pickle")
_IMPORT = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")


def as_model(
    model: Any,
    *,
    classes: Sequence[Label] | None = None,
    device: str = "auto",
    precision: str = "auto",
    threshold: Threshold | None = None,
    multi_label: bool | None = None,
    outputs: str | None = None,
    text_column: str | None = None,
    cells: Mapping[str, Any] | None = None,
    max_length: int | None = None,
    hypothesis_template: str | None = None,
    batch_size: int | None = None,
    concurrency: int | None = None,
    rate_limit: float | None = None,
    retries: int | None = None,
    trust: bool = False,
) -> Model:
    """Adapt a classifier. Everything that takes a model calls this; call it yourself to set its options.

    Parameters
    ----------
    model : object, str or path
        A fitted scikit-learn classifier or pipeline; a Hugging Face name, folder, pipeline, model or
        `(model, tokenizer)`; an ONNX file or folder, `(session, tokenizer)` or `(graph, tokenizer_json, config)`; a
        `.joblib` or `.skops` file; a callable over a list of texts; or `"module:callable"`. It is never changed.
    classes : sequence, optional
        Names for the columns of a callable, a multi-label estimator or a one-logit head; all the labels of a
        callable that gives only labels; the candidate labels of a zero-shot model.
    device : str, default="auto"
        Where a Hugging Face or ONNX model runs: "auto", "cpu", "cuda" or "cuda:N". "cuda:N,auto" is that GPU if
        the machine has it.
    precision : {"auto", "float32", "bfloat16", "float16"}, default="auto"
        For a Hugging Face model. "auto" runs a network that is in half precision as it is, and any other in half
        precision where the hardware is fast at it.
    threshold : float, str, mapping or list, optional
        The probability from which a label is given. For two classes, a number for the second, or `"LABEL=P"` or
        `{LABEL: P}`. For a multi-label model, one number for all labels, a list with one for each, or a mapping in
        which labels that are left out keep 0.5.
    multi_label : bool, optional
        Whether a callable may give a text several labels. Other models tell it themselves.
    outputs : {"probabilities", "logits", "labels"}, optional
        What a callable returns. By default its first answers settle that.
    text_column : str, optional
        For a model over a frame, the column to attack and inspect. A `ColumnTransformer` with one vectoriser tells
        it. A callable that is given one is called with a pandas frame.
    cells : mapping, optional
        The other cells of an example row, for texts that come without a row. By default, those of the first row seen.
    max_length : int, optional
        The tokens after which a Hugging Face or ONNX model cuts a text. By default, as its pipeline or tokenizer does.
    hypothesis_template : str, optional
        Such as "This example is {}.": makes a Hugging Face inference model a zero-shot classifier of `classes`.
    batch_size : int, optional
        The most texts in one call. By default 256 for a callable.
    concurrency : int, optional
        The most calls in flight, each on a thread of its own. Hugging Face and ONNX models take one at a time.
    rate_limit : float, optional
        The most calls a second from this process.
    retries : int, optional
        How often a call that fails is tried again, with growing waits. By default 5, over about seven seconds.
    trust : bool, default=False
        Open a `.skops` file even if it holds types that skops does not trust.

    Returns
    -------
    Model
        Given a `Model`, that one, or a copy of it if any option differs.

    Examples
    --------
    >>> def spam_probability(texts):
    ...     return [0.3 if "prize" in text else 0.01 for text in texts]
    >>> model = as_model(spam_probability, classes=["ham", "spam"], threshold=0.2)
    >>> model.predictions(model.decide(["Claim your prize", "See you at six"]))
    ['spam', 'ham']
    """
    if outputs not in (None, *OUTPUTS):
        raise InputError(f"unknown outputs {outputs!r}; choose from {', '.join(OUTPUTS)}")
    options = _given(
        classes=None if classes is None else _plain(classes),
        threshold=None if threshold is None else parse_threshold(threshold),
        multi_label=multi_label or None,
        outputs=outputs,
        text_column=text_column,
        cells=cells,
        max_length=max_length,
        hypothesis_template=hypothesis_template,
    )
    limits = _given(batch_size=batch_size, concurrency=concurrency, rate_limit=rate_limit, retries=retries)
    source = os.fspath(model) if isinstance(model, str | os.PathLike) else None
    opened = model if source is None else _open(source, trust, precision)
    if not isinstance(opened, Model):
        adapted = _configured(_adapt(opened, options, device, precision), options, limits)
    elif not (options or limits):
        adapted = opened
    else:  # others may hold this adapter, so a copy gets the options
        twin = _configured(copy.copy(opened), options, limits)
        state = Model.__getstate__(twin).items()
        is_same = all(new is (old := getattr(opened, name, None)) or new == old for name, new in state)
        adapted = opened if is_same else twin
    if source is not None:
        adapted.source = os.path.abspath(source) if os.path.exists(source) else source
    return adapted


as_model.__module__ = "fgws_detect"  # the path that pickles name


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _plain(classes: Any) -> tuple[Label, ...]:
    return tuple(np.asarray(label).item() for label in classes)


def _adapt(model: Any, options: dict[str, Any], device: str, precision: str) -> Model:
    """Adds to `options` those that a pipeline was built with. Only the adapter that is needed is imported."""
    size = len(model) if isinstance(model, tuple) else 0
    if isinstance(model, Path) or size == 3 or (size == 2 and type(model[0]).__name__ == "InferenceSession"):
        from .transformers.onnx import open_onnx

        return open_onnx(model, device)
    if "transformers" in sys.modules and not hasattr(model, "classes_"):
        from .transformers.huggingface import HuggingFaceModel
        from .transformers.pretrained import unpack
        from .transformers.zero_shot import ZeroShotModel

        if parts := unpack(model):
            network, tokenizer, implied = parts
            options.update(implied | options)
            adapted = HuggingFaceModel(network, tokenizer, device=device, precision=precision)
            is_zero_shot = "hypothesis_template" in options
            return ZeroShotModel(adapted, options.get("classes", ())) if is_zero_shot else adapted
    has_scores = hasattr(model, "predict_proba") or hasattr(model, "decision_function")
    if has_scores or (hasattr(model, "predict") and hasattr(model, "classes_") and not callable(model)):
        from .scikit_learn.adapter import EstimatorModel

        return EstimatorModel(model)
    if callable(model):
        owner = model if hasattr(model, "classes_") else getattr(model, "__self__", None)
        known = getattr(owner, "classes_", None)
        is_flat = known is not None and all(map(np.isscalar, known))
        return CallableModel(model, options.get("classes", _plain(known) if is_flat else ()))
    raise InputError(
        f"a {type(model).__name__} cannot be the model: it must be a fitted scikit-learn classifier, "
        "a Hugging Face or ONNX classifier, or a callable"
    )


def _configured(model: Model, options: dict[str, Any], limits: dict[str, Any]) -> Model:
    model.limits = dataclasses.replace(model.limits, **limits)
    model.threshold = options.get("threshold", model.threshold)
    model._configure(options)
    if "hypothesis_template" in options and "hypothesis_template" not in model.saved_options():
        raise InputError(
            "a hypothesis_template needs the name, folder or pipeline of a Hugging Face inference model"
        )
    model._check_threshold()
    return model


def runs_code(source: str) -> bool:
    """Whether opening this model executes code that the name or file chooses."""
    return source.lower().endswith(_PICKLES) or names_import(source)


def names_import(source: str) -> bool:
    return bool(_IMPORT.fullmatch(source))


def _open(source: str, trust: bool, precision: str) -> Any:
    if names_import(source):
        return import_named(source)
    if source.lower().endswith((*_PICKLES, ".skops")):
        return read_estimator(Path(source), trust)
    from .transformers.onnx import find_graph
    from .transformers.pretrained import load_pretrained

    if graph := find_graph(Path(source)):
        return graph
    if os.path.isfile(source):
        raise InputError(f"{source} is not a model file: its name must end in .joblib, .skops or .onnx")
    if not os.path.exists(source) and (os.path.isabs(source) or source.startswith((".", "~"))):
        raise InputError(f"no model at {source}")
    weights = "float32" if precision == "float32" else "auto"
    return load_pretrained(source, "AutoModelForSequenceClassification", precision=weights)


def import_named(source: str) -> Any:
    # A console script does not have the working folder on its path, and that is where the module usually is.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return pkgutil.resolve_name(source)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import {source!r} ({summarize(error)})") from error


def read_estimator(path: Path, trust: bool) -> Any:
    if not path.is_file():
        raise InputError(f"no model at {path}")
    try:
        if path.suffix.lower() != ".skops":
            import joblib

            return joblib.load(path)
        import skops.io

        untrusted = skops.io.get_untrusted_types(file=path)
        if untrusted and not trust:
            raise InputError(
                f"{path} holds types that skops does not trust ({', '.join(untrusted)}); "
                "if you do, open it with --trust (trust=True)"
            )
        return skops.io.load(path, trusted=untrusted)
    except FGWSError:
        raise
    except Exception as error:  # unpickling can raise anything
        raise InputError(f"cannot read the model {path} ({summarize(error)})") from error
