"""`detector.json`: what a folder holds, and for which model."""

import json
import math
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from fgws_detect.errors import InputError

from .folder import MANIFEST
from .migrations import check_format

_Label = bool | int | float | str


@dataclass(frozen=True)
class Probe:
    text: str | tuple[str, str]
    log_probs: list[float]
    scores: list[float] = field(default_factory=list)
    """The same, shifted by the decision threshold. Format 1 has none."""


@dataclass(frozen=True)
class ModelRecord:
    source: str | None
    """The name or path that the model was opened from."""
    bundled: Literal["model", "model.joblib"] | None
    classes: list[_Label]
    probes: list[Probe]
    options: dict[str, Any] = field(default_factory=dict)
    """For `as_model`, such as the decision threshold."""

    def __post_init__(self) -> None:
        if not self.probes:
            raise ValueError("no probes")


@dataclass(frozen=True)
class ScoredProbe:
    text: str | tuple[str, str]
    score: float


@dataclass(frozen=True)
class Manifest:
    format: int
    rare_terms: bool
    """Whether it holds rare terms of the user's text, as all do that were fitted before format 3."""
    kind: str
    written_by: str
    fpr: float | list[tuple[_Label, float]]
    options: dict[str, Any]
    model: ModelRecord
    checksums: dict[str, str]
    features: dict[str, int] = field(default_factory=dict)
    """The version of each feature. Format 1 lacks this and what follows."""
    probes: list[ScoredProbe] = field(default_factory=list)
    report: dict[str, Any] | None = None

    @property
    def rate(self) -> Any:
        """`fpr` as a detector takes it."""
        return dict(self.fpr) if isinstance(self.fpr, list) else self.fpr


def write_manifest(folder: Path, manifest: Manifest) -> None:
    from pydantic import TypeAdapter

    (folder / MANIFEST).write_bytes(TypeAdapter(Manifest).dump_json(manifest, indent=1) + b"\n")


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not a saved detector: {cause}")
    damaged = f"the detector in {folder} is damaged: {MANIFEST}"
    try:
        content = json.loads((folder / MANIFEST).read_bytes())
    except ValueError as error:
        raise InputError(f"{damaged} is not JSON") from error
    if isinstance(content, dict) and isinstance(content.get("format"), int):
        check_format(content["format"], f"the detector in {folder}")
        content.setdefault("rare_terms", content["format"] < 3)
    try:
        manifest: Manifest = _typed(content, Manifest)
    except ValueError as error:
        raise InputError(f"{damaged} has no valid {error}") from error
    rates = [rate for _, rate in manifest.fpr] if isinstance(manifest.fpr, list) else [manifest.fpr]
    if not rates or not all(0 < rate < 1 for rate in rates):
        raise InputError(f"{damaged} has no valid fpr")
    return manifest


def _typed(value: Any, kind: Any) -> Any:
    """A JSON value as that type, or a `ValueError` that names the field at fault.

    pydantic would do this too, but importing it takes a tenth of the time to the first answer.
    """
    origin, parts = get_origin(kind), get_args(kind)
    if is_dataclass(kind) and isinstance(value, dict):
        found = {}
        for one in fields(kind):
            if one.name in value or one.default is one.default_factory is MISSING:
                try:
                    found[one.name] = _typed(value[one.name], one.type)
                except (KeyError, ValueError):
                    raise ValueError(one.name) from None
        return kind(**found)  # type: ignore[operator]
    if origin in (Union, UnionType):
        for part in parts:
            with suppress(ValueError):
                return _typed(value, part)
    elif origin is list and isinstance(value, list):
        return [_typed(item, parts[0]) for item in value]
    elif origin is tuple and isinstance(value, list):
        return tuple(_typed(item, part) for item, part in zip(value, parts, strict=True))
    elif origin is dict and isinstance(value, dict):
        return {name: _typed(item, parts[1]) for name, item in value.items()}
    elif kind is float and type(value) in (int, float):
        if math.isfinite(value):
            return value
    elif kind is Any or type(value) is kind or (origin is Literal and value in parts):
        return value
    raise ValueError("content")
