"""A masked language model's proposals as substitutes for English words."""

from dataclasses import dataclass

from fgws_detect.lexicons.neighbors import EncoderNeighbors
from fgws_detect.text import Edit, Word

from .. import resources
from ..constraints.meaning import are_synonyms
from ..engine import Example, Steps, ask
from ..settings import Settings
from .neighbors import conforming, edits_for

_LEAST_COSINE = {False: 0.4, True: 0.6}
_LEAST_FOR_A_SYNONYM = 0.35


@dataclass(frozen=True, eq=False)
class RelatedWords:
    """Keeps the proposals that are related to the word they replace. The model knows only what fits the gap."""

    space: EncoderNeighbors
    close: bool

    @classmethod
    def from_settings(cls, settings: Settings) -> "RelatedWords":
        return cls(resources.word_space(settings), settings.substitutes == "close")

    def among(self, example: Example, proposals: dict[Word, list[str]]) -> Steps[dict[Word, list[Edit]]]:
        forms = {
            word: conforming(example, word, found, close=self.close) for word, found in proposals.items()
        }
        kept = yield from self.of([(word.text.lower(), found) for word, found in forms.items()])
        edits = (edits_for(example, word, found) for word, found in zip(forms, kept, strict=True))
        return {word: found for word, found in zip(forms, edits, strict=True) if found}

    def of(self, requests: list[tuple[str, list[str]]]) -> Steps[list[list[str]]]:
        """For each word or phrase, those of its candidates that are related to it."""
        return (yield from ask(self._related, requests))

    def _related(self, requests: list[tuple[str, list[str]]]) -> list[list[str]]:
        words = list(dict.fromkeys(w for word, others in requests if others for w in (word, *others)))
        vectors = dict(zip(words, self.space.vectors(words), strict=True))
        return [
            [other for other in others if self._passes(word, other, float(vectors[word] @ vectors[other]))]
            for word, others in requests
        ]

    def _passes(self, word: str, other: str, cosine: float) -> bool:
        return cosine >= _LEAST_COSINE[self.close] or (
            cosine >= _LEAST_FOR_A_SYNONYM and are_synonyms(word, other)
        )
