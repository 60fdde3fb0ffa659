"""`detector.json`: what a folder holds, and for which model."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, FiniteFloat, PositiveInt, ValidationError

from fgws_detect.errors import InputError

from .folder import MANIFEST
from .migrations import check_format

_Rate = Annotated[float, Field(gt=0, lt=1)]


class Probe(BaseModel):
    text: str | tuple[str, str]
    log_probs: list[FiniteFloat]
    scores: list[FiniteFloat] = []
    """The same, shifted by the decision threshold. Format 1 has none."""


class ModelRecord(BaseModel):
    source: str | None
    """The name or path that the model was opened from."""
    bundled: Literal["model", "model.joblib"] | None
    classes: list[bool | int | float | str]
    options: dict[str, Any] = {}
    """For `as_model`, such as the decision threshold."""
    probes: list[Probe] = Field(min_length=1)


class ScoredProbe(BaseModel):
    text: str | tuple[str, str]
    score: FiniteFloat


class Manifest(BaseModel):
    format: PositiveInt
    rare_terms: bool
    """Whether it holds rare terms of the user's text, as all do that were fitted before format 3."""
    kind: str
    written_by: str
    fpr: _Rate | Annotated[list[tuple[bool | int | float | str, _Rate]], Field(min_length=1)]
    options: dict[str, Any]
    model: ModelRecord
    checksums: dict[str, str]
    features: dict[str, int] = {}
    """The version of each feature. Format 1 lacks this and what follows."""
    probes: list[ScoredProbe] = []
    report: dict[str, Any] | None = None


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder} is not a saved detector: {cause}")
    try:
        content = json.loads((folder / MANIFEST).read_bytes())
        if isinstance(content, dict) and isinstance(content.get("format"), int):
            check_format(content["format"], f"the detector in {folder}")
            content.setdefault("rare_terms", content["format"] < 3)
        return Manifest.model_validate(content)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"][:1])) or "content"
        raise InputError(f"the detector in {folder} is damaged: {MANIFEST} has no valid {where}") from error
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"the detector in {folder} is damaged: {MANIFEST} is not JSON") from error
