"""A masked language model's proposals as substitutes for English words."""

from dataclasses import dataclass

from fgws_detect.lexicons.neighbors import EncoderNeighbors
from fgws_detect.text import Edit, Word

from .. import resources
from ..constraints.meaning import are_synonyms
from ..engine import Example, Steps, ask
from ..settings import Settings
from .neighbors import conforming
from .swaps import swaps

_LEAST_COSINE = {False: 0.4, True: 0.6}
_LEAST_FOR_A_SYNONYM = 0.35


@dataclass(frozen=True, eq=False)
class RelatedWords:
    """Keeps the proposals that are related to the word they replace. The model knows only what fits the gap."""

    space: EncoderNeighbors
    close: bool

    @classmethod
    def from_settings(cls, settings: Settings) -> "RelatedWords":
        return cls(resources.word_space(settings), settings.stays_close)

    def among(self, example: Example, proposals: dict[Word, list[str]]) -> Steps[dict[Word, list[Edit]]]:
        forms = {
            word: conforming(example, word, found, close=self.close) for word, found in proposals.items()
        }
        kept = yield from self.of(example, [(word.text.lower(), found) for word, found in forms.items()])
        edits = (swaps(example, word, found) for word, found in zip(forms, kept, strict=True))
        return {word: found for word, found in zip(forms, edits, strict=True) if found}

    def of(self, example: Example, requests: list[tuple[str, list[str]]]) -> Steps[list[list[str]]]:
        """For each word or phrase, those of its candidates that are related to it."""
        least = _LEAST_COSINE[self.close or example.swap_rules.keeps_sense]
        cosines = yield from ask(self._cosines, requests)
        return [
            [
                other
                for other, cosine in zip(others, found, strict=True)
                if cosine >= least or (cosine >= _LEAST_FOR_A_SYNONYM and are_synonyms(word, other))
            ]
            for (word, others), found in zip(requests, cosines, strict=True)
        ]

    def _cosines(self, requests: list[tuple[str, list[str]]]) -> list[list[float]]:
        words = list(dict.fromkeys(w for word, others in requests if others for w in (word, *others)))
        vectors = dict(zip(words, self.space.vectors(words), strict=True))
        return [[float(vectors[word] @ vectors[other]) for other in others] for word, others in requests]
