"""The options of a training run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from fgws_detect.errors import InputError

METHODS = ("pgd", "text", "distill", "plain")
QUERIES_A_ROW = 300


@dataclass(frozen=True, kw_only=True)
class Training:
    """For a Hugging Face model."""

    method: str = "pgd"
    epochs: int = 3
    clean_epochs: int | None = None
    """How many of the epochs come first without attacks. By default one, unless there is only one."""
    eps: float = 0.003
    norm: Literal["linf", "l2"] = "linf"
    steps: int = 3
    recipe: str = "pwws"
    attacked_rows: int = 1000
    language: str = "en"
    temperature: float = 20.0
    learning_rate: float = 5e-5
    batch_size: int = 32
    max_length: int = 128
    layers: int | None = None
    """Keep only so many of the model's first layers."""
    save_steps: int = 200
    seed: int = 0
    device: str = "auto"

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"unknown method {self.method!r}; choose from {', '.join(METHODS)}")
        if self.method in ("pgd", "text") and self.first_epochs >= self.epochs:
            raise InputError(f"{self.first_epochs} clean epochs leave none of the {self.epochs} for attacks")

    @property
    def first_epochs(self) -> int:
        return min(1, self.epochs - 1) if self.clean_epochs is None else self.clean_epochs


@dataclass(frozen=True, kw_only=True)
class Refitting:
    """For a scikit-learn model. `harden` describes each."""

    guard: Any = "auto"
    recipes: Sequence[str] = ("padding", "disguise", "marking")
    rounds: int = 2
    char_ngrams: bool = True
    report: bool = True
    attacked_rows: int = Training.attacked_rows
    language: str = Training.language
    seed: int = Training.seed

    def __post_init__(self) -> None:
        if self.rounds < 0 or self.attacked_rows < 1:
            raise InputError("rounds must be 0 or more, and attacked_rows at least 1")
        object.__setattr__(
            self, "recipes", (self.recipes,) if isinstance(self.recipes, str) else tuple(self.recipes)
        )
