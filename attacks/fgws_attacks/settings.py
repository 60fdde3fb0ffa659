"""The options of an attack."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.lexicons.thesaurus import portable
from fgws_detect.text import as_texts, fields

SUBSTITUTES = ("wide", "close", "fitting", "unfiltered")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of `fgws_attacks.attack`, which describes each, as a recipe's `build` gets them."""

    seed: int = 0
    target: Any = None
    remove: Any = None
    min_confidence: float | None = None
    budget: int = 2000
    max_edits: float | None = None
    language: str = "en"
    protect: Sequence[str] = ()
    synonyms: Any = None
    substitutes: str = "wide"
    task: str = "auto"
    hownet: str | None = None
    neighbors: str | None = None
    encoder: str | None = None
    min_similarity: float | None = None
    masked_lm: str | None = None
    causal_lm: str | None = None
    translators: Sequence[str] = ()
    entities: tuple[Any, Any] | None = None
    harmless_texts: Sequence[str] = ()
    eps: float = 0.1
    detector: Any = None
    memory: Any = None
    device: str = "auto"
    precision: str = "auto"
    parallel: int | None = None

    @property
    def stays_close(self) -> bool:
        """Whether substitutes are the close ones. A language model alone lets most of the wrong senses through."""
        return self.substitutes in ("close", "fitting")

    def __post_init__(self) -> None:
        if self.min_confidence is not None and not 0 <= self.min_confidence < 1:
            raise InputError(f"min_confidence must be at least 0 and under 1, not {self.min_confidence}")
        if self.max_edits is not None and not 0 < self.max_edits <= 1:
            raise InputError(f"max_edits is a share of the words, above 0 and up to 1, not {self.max_edits}")
        if self.min_similarity is not None and not -1 <= self.min_similarity <= 1:
            raise InputError(f"min_similarity is a cosine, from -1 to 1, not {self.min_similarity}")
        if self.substitutes not in SUBSTITUTES:
            *others, last = SUBSTITUTES
            raise InputError(f"substitutes must be {', '.join(others)} or {last}, not {self.substitutes!r}")
        if self.task not in ("auto", "sentiment", "filter", "topic", "other"):
            raise InputError(f"task must be auto, sentiment, filter, topic or other, not {self.task!r}")
        if self.budget < 1 or (self.parallel is not None and self.parallel < 1):
            raise InputError("budget and parallel must be at least 1")
        object.__setattr__(self, "synonyms", portable(self.synonyms))  # Beam pickles the settings
        texts = as_texts(self.harmless_texts)
        object.__setattr__(self, "harmless_texts", tuple(side for text in texts for side in fields(text)))
        if isinstance(self.protect, str):
            object.__setattr__(self, "protect", (self.protect,))
        for pattern in self.protect:
            try:
                re.compile(pattern)
            except re.error as error:
                raise InputError(
                    f"cannot protect {pattern!r}: it is no regular expression ({error})"
                ) from error
