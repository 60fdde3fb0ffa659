"""`like`: the settings and lessons of an earlier detector, for a retrained model. The earlier model is not opened."""

import functools
import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from fgws_detect.detector_source import portable_model
from fgws_detect.detectors.base import Detector
from fgws_detect.detectors.combined.lessons.record import Lessons
from fgws_detect.detectors.rates import with_rate
from fgws_detect.errors import InputError
from fgws_detect.files.stores import fetched
from fgws_detect.saved.folder import read_state
from fgws_detect.saved.manifest import read_manifest

_OPTIONS = ("language", "allow", "percentile", "zipf")
_NAMED = ("recipes", "max_queries", "synonyms", "neighbors", "signals", "language_model")
_NEVER_SAVED = ("train", "known_attacks")

Calibrate = TypeVar("Calibrate", bound=Callable[..., Any])


class Earlier(NamedTuple):
    arguments: dict[str, Any]
    """Those of `calibrate`."""
    model_options: dict[str, Any]
    """Those of `as_model`."""
    is_bundled: bool
    report: dict[str, Any]
    lessons: Lessons | None

    @classmethod
    def of(cls, like: Any) -> "Earlier":
        """From a fitted detector or its folder."""
        if isinstance(like, Earlier):
            return like
        if isinstance(like, Detector):
            like._check_fitted()
            kind, options, report = like.kind, like.get_params(deep=False), getattr(like, "report_", {})
            classes, model_options = like.model_.classes, like.model_.saved_options()
            is_bundled, lessons = like._bundled, getattr(like, "lessons_", None)
        elif isinstance(like, str | os.PathLike):
            manifest = read_manifest(folder := Path(fetched(like)))
            kind, report, model = manifest.kind, manifest.report or {}, manifest.model
            options = manifest.options | {"fpr": manifest.rate}
            classes, model_options = tuple(model.classes), model.options
            state = read_state(folder, manifest.checksums).get("lessons")
            is_bundled, lessons = model.bundled is not None, state and Lessons.from_state(state)
        else:
            raise InputError(f"like must be a fitted detector or its folder, not a {type(like).__name__}")
        arguments = {"method": kind, "seed": options.get("random_state") or 0, **report.get("settings", {})}
        arguments |= {name: options[name] for name in ("fpr", *_OPTIONS) if options.get(name) is not None}
        model_options = {name: value for name, value in model_options.items() if name != "cells"}
        return cls(arguments, model_options | {"classes": classes}, is_bundled, report, lessons)


def taking_like(calibrate: Calibrate) -> Calibrate:
    """An argument that the caller leaves out is that of `like`. Only a wrapper can tell which those are."""

    @functools.wraps(calibrate)
    def completed(*positional: Any, like: Any = None, **given: Any) -> Any:
        if like is None:
            return calibrate(*positional, **given)
        like = Earlier.of(like)
        arguments = like.arguments | {name: value for name, value in given.items() if value is not None}
        arguments["fpr"] = with_rate(like.arguments["fpr"], arguments["fpr"])
        if lost := [name for name in like.report.get("not_saved", ()) if name not in arguments]:
            warnings.warn(
                f"the earlier detector was calibrated with {' and '.join(lost)}, which it does not keep: "
                "give that again, or the new one may be weaker",
                stacklevel=2,
            )
        return calibrate(*positional, like=like, **arguments)

    return cast("Calibrate", completed)


def recorded(given: Mapping[str, Any]) -> dict[str, Any]:
    """For the report: the arguments of `calibrate` that a detector has no option for, where they are mere names."""
    settings: dict[str, Any] = {}
    not_saved = [name for name in _NEVER_SAVED if given[name] is not None]
    for name in _NAMED:
        value = given[name]
        if isinstance(value, list | tuple) and all(isinstance(one, str) for one in value):
            settings[name] = list(value)
        elif isinstance(value, str | os.PathLike):
            settings[name] = portable_model(value)
        elif isinstance(value, bool):
            settings[name] = value
        elif value is not None and name == "max_queries":
            settings[name] = int(value)
        elif value is not None:
            not_saved.append(name)
    return {"settings": settings, "not_saved": not_saved}
