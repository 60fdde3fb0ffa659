"""Embedding neighbours as substitutes. Their guards are for English."""

from collections.abc import Iterable
from dataclasses import dataclass

from fgws_detect.lexicons.neighbors import Neighbors
from fgws_detect.lexicons.thesaurus import PartOfSpeech
from fgws_detect.text import Edit, Word

from .. import resources
from ..constraints.meaning import conform
from ..engine import Example, Steps, ask
from ..settings import Settings
from .swaps import swaps

_SEARCHED, _AS_SYNONYMS = 50, 10
_WIDE_COSINE, _CLOSE_COSINE = 0.5, 0.6


@dataclass(frozen=True, eq=False)
class NeighborSwaps:
    source: Neighbors
    count: int
    close: bool

    @classmethod
    def from_settings(cls, settings: Settings, *, count: int) -> "NeighborSwaps":
        return cls(resources.neighbors(settings), count, settings.stays_close)

    def of(self, example: Example, words: list[Word]) -> Steps[dict[Word, list[Edit]]]:
        """The nearest neighbours that pass the guards, for each word that has any."""
        words = [word for word in words if example.language.part_of_speech(example.tags[word])]
        nearest = self._close if self.close or example.swap_rules.keeps_sense else self._wide
        lists = yield from ask(nearest, [word.text.lower() for word in words])
        found_edits = (
            swaps(example, word, conforming(example, word, found, close=self.close))
            for word, found in zip(words, lists, strict=True)
        )
        return {word: edits[: self.count] for word, edits in zip(words, found_edits, strict=True) if edits}

    def _close(self, words: list[str]) -> list[list[str]]:
        return self._nearest(words, _CLOSE_COSINE)

    def _wide(self, words: list[str]) -> list[list[str]]:
        return self._nearest(words, _WIDE_COSINE)

    def _nearest(self, words: list[str], least_cosine: float) -> list[list[str]]:
        found = self.source.nearest(words, count=_SEARCHED, min_similarity=least_cosine)
        return [found[word] for word in words]


@dataclass(frozen=True)
class NeighborThesaurus:
    """The nearest neighbours as synonyms, for a language that has no thesaurus. Nothing keeps antonyms out."""

    source: Neighbors

    def synonyms(self, lemma: str, pos: PartOfSpeech) -> list[str]:
        return self.source.nearest([lemma], count=_AS_SYNONYMS, min_similarity=_CLOSE_COSINE)[lemma]


def conforming(example: Example, word: Word, candidates: Iterable[str], *, close: bool) -> list[str]:
    """The candidates that pass the guards, inflected as `word` is."""
    rules, lowered = example.swap_rules, word.text.lower()
    guards = {"close": close or rules.keeps_sense, "keeps_polarity": rules.keeps_polarity}
    forms = (conform(candidate.lower(), lowered, example.tags[word], **guards) for candidate in candidates)
    return list(dict.fromkeys(filter(None, forms)))
