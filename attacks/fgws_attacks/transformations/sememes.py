"""HowNet's words with the same sememes, as substitutes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fgws_detect.languages import get_language
from fgws_detect.lexicons.hownet import HowNet, load_hownet
from fgws_detect.lexicons.thesaurus import PartOfSpeech, Thesaurus

from ..constraints.meaning import adds_no_polarity, are_opposites
from ..engine.task import SwapRules
from ..settings import Settings

HOWNET_LANGUAGES = ("en", "zh")

_RAREST = 2.5
"""The Zipf value near which a language's 50,000 commonest words end."""
_MOST, _MOST_CLOSE = 12, 3


@dataclass(frozen=True)
class CommonSememes:
    """Sememes are coarse: hundreds of words can share a set. This keeps the closest of the common ones."""

    hownet: Thesaurus
    frequencies: Mapping[str, float]
    count: int
    keeps_polarity: bool = True

    @classmethod
    def from_settings(cls, settings: Settings) -> "CommonSememes":
        given = settings.synonyms
        hownet = (
            given if isinstance(given, HowNet) else load_hownet(settings.hownet, language=settings.language)
        )
        count = _MOST_CLOSE if settings.stays_close else _MOST
        return cls(hownet, get_language(settings.language).frequencies(), count)

    def under(self, rules: SwapRules) -> "CommonSememes":
        count = _MOST_CLOSE if rules.keeps_sense else self.count
        return replace(self, count=count, keeps_polarity=rules.keeps_polarity)

    def synonyms(self, lemma: str, pos: PartOfSpeech) -> list[str]:
        return [
            word
            for word in self.hownet.synonyms(lemma, pos)
            # Most single Chinese characters are parts of words, and cannot stand for a whole one.
            if self.frequencies.get(word, 0) >= _RAREST
            and len(word) >= min(2, len(lemma))
            and (not lemma.isascii() or self._keeps_meaning(lemma, word))
        ][: self.count]

    def _keeps_meaning(self, lemma: str, word: str) -> bool:
        return not are_opposites(lemma, word) and (not self.keeps_polarity or adds_no_polarity(lemma, word))


@dataclass(frozen=True)
class Union:
    thesauri: Sequence[Thesaurus]

    def synonyms(self, lemma: str, pos: PartOfSpeech) -> list[str]:
        return list(dict.fromkeys(word for source in self.thesauri for word in source.synonyms(lemma, pos)))
