"""The options of an attack."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.languages.english.wordnet import portable
from fgws_detect.text import as_texts, fields


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: int = 0
    target: Any = None
    """The label to reach. By default any wrong label will do."""
    min_confidence: float | None = None
    """Go on past the boundary until the wrong label has this probability."""
    budget: int = 2000
    """The most texts that the model scores for one row."""
    max_edits: float | None = None
    """The share of a text's words that may change, two words at least. By default, the recipe's own cap."""
    language: str = "en"
    protect: Sequence[str] = ()
    """Regular expressions whose matches are never edited."""
    synonyms: Any = None
    """A thesaurus in the place of the language's own, such as `nltk.corpus.wordnet`."""
    substitutes: str = "wide"
    """The "wide" set fools the model more often; the "close" one keeps the meaning more often.
    "unfiltered" takes synonyms as TextAttack does, for comparisons."""
    hownet: str | None = None
    """The folder of OpenHowNet's data. By default, where `OpenHowNet.download()` puts it."""
    neighbors: str | None = None
    """A file of word vectors or neighbour lists, or an encoder. By default, `encoder`."""
    encoder: str | None = None
    """The Hugging Face encoder that judges similarity."""
    min_similarity: float | None = None
    """The least cosine between the original and a variant, for the recipes that bound it."""
    masked_lm: str | None = None
    causal_lm: str | None = None
    translators: Sequence[str] = ()
    """For `sea`: "OUT,BACK", the models into and out of a pivot language, for each pivot."""
    entities: tuple[Any, Any] | None = None
    """Texts and their labels, from which `pwws`, `spo` and `spof` draw names to swap."""
    harmless_texts: Sequence[str] = ()
    """Other people's messages, for padding and as cover. By default, a few model-written English ones."""
    eps: float = 0.1
    """For `pgd-nearest` and `fgsm-nearest`: how far each coordinate of an embedding may move."""
    detector: Any = None
    """For the adaptive recipes: the fitted detector to evade, or its folder."""
    device: str = "auto"
    precision: str = "auto"
    parallel: int | None = None
    """How many rows are under attack at once. By default, enough to fill the device's batches."""

    def __post_init__(self) -> None:
        if self.min_confidence is not None and not 0 <= self.min_confidence < 1:
            raise InputError(f"min_confidence must be at least 0 and under 1, not {self.min_confidence}")
        if self.max_edits is not None and not 0 < self.max_edits <= 1:
            raise InputError(f"max_edits is a share of the words, above 0 and up to 1, not {self.max_edits}")
        if self.min_similarity is not None and not -1 <= self.min_similarity <= 1:
            raise InputError(f"min_similarity is a cosine, from -1 to 1, not {self.min_similarity}")
        if self.substitutes not in ("wide", "close", "unfiltered"):
            raise InputError(f"substitutes must be wide, close or unfiltered, not {self.substitutes!r}")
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
