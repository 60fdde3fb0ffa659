"""What to run: grids of data sets × victims × attacks × detectors and defences, written in TOML."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from fgws_detect.errors import InputError

Names = Annotated[list[str], Field(min_length=1)]


class Grid(BaseModel):
    """docs/benchmark.md explains each key."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, protected_namespaces=()
    )

    data: list[str] = []
    victims: Names = ["tfidf"]
    attacks: Names = ["pwws", "pwws@0.9", "deepwordbug"]
    detectors: Names = ["combined", "fgws", "confidence"]
    defences: list[str] = []
    adaptive: list[str] = []
    language: str = "en"
    fpr: float = Field(default=0.05, gt=0, lt=1)
    guard: str | None = None
    seed: int = Field(default=0, ge=0)
    calibrate_on: str = "validation"
    report_on: str = "test"
    calibration_rows: PositiveInt = 1000
    calibration_attacked: PositiveInt = 1000
    max_queries: PositiveInt | None = None
    clean_rows: PositiveInt = 2000
    attacked_rows: PositiveInt = 200
    rows: dict[str, PositiveInt] = {}
    seconds_an_attack: PositiveFloat | None = None
    max_words: PositiveInt | None = None
    hold_out: bool = True
    model_options: dict[str, Any] = {}
    attack_options: dict[str, Any] = {}
    training: dict[str, Any] = {}
    published: list[str] = []

    @property
    def rate(self) -> float | dict[str, float]:
        """The detectors' `fpr`."""
        return self.fpr if self.guard is None else {self.guard: self.fpr}


def suite_path(name: str) -> Path:
    return Path(str(files("fgws_bench").joinpath(f"data/{name}.toml")))


def read_config(path: Path) -> tuple[Grid, list[Grid]]:
    """The top-level keys as a grid, and each `[[grid]]` with those as its defaults."""
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        tables = content.pop("grid", [])
        return Grid(**content), [Grid(**(content | table)) for table in tables]
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is not a grid in TOML: {error}") from error
