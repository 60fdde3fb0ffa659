"""Embedding neighbours as substitutes for English words."""

from collections.abc import Iterable
from dataclasses import dataclass

from fgws_detect.lexicons.neighbors import Neighbors
from fgws_detect.text import Edit, Word

from .. import resources
from ..constraints.meaning import conform
from ..engine import Example, Steps, ask
from ..settings import Settings

_SEARCHED = 50
_LEAST_COSINE = {False: 0.5, True: 0.6}


@dataclass(frozen=True, eq=False)
class NeighborSwaps:
    source: Neighbors
    count: int
    close: bool

    @classmethod
    def from_settings(cls, settings: Settings, *, count: int) -> "NeighborSwaps":
        return cls(resources.neighbors(settings), count, settings.substitutes == "close")

    def of(self, example: Example, words: list[Word]) -> Steps[dict[Word, list[Edit]]]:
        """The nearest neighbours that pass the guards, for each word that has any."""
        words = [word for word in words if example.language.part_of_speech(example.tags[word])]
        lists = yield from ask(self._nearest, [word.text.lower() for word in words])
        swaps = (
            edits_for(example, word, conforming(example, word, found, close=self.close))
            for word, found in zip(words, lists, strict=True)
        )
        return {word: edits[: self.count] for word, edits in zip(words, swaps, strict=True) if edits}

    def _nearest(self, words: list[str]) -> list[list[str]]:
        found = self.source.nearest(words, count=_SEARCHED, min_similarity=_LEAST_COSINE[self.close])
        return [found[word] for word in words]


def conforming(example: Example, word: Word, candidates: Iterable[str], *, close: bool) -> list[str]:
    """The candidates that pass the guards, inflected as `word` is."""
    forms = (
        conform(candidate.lower(), word.text.lower(), example.tags[word], close=close)
        for candidate in candidates
    )
    return list(dict.fromkeys(filter(None, forms)))


def edits_for(example: Example, word: Word, forms: Iterable[str]) -> list[Edit]:
    edits = (example.language.substitute(example.side(word), word, form) for form in forms)
    return list(filter(example.allows, edits))
