"""Real words that the English normaliser's lists lack, each alone in an honest sentence.

There are two parts with no word in common. Part 0 serves to fit the normaliser's table, and part 1 to measure it.
"""

from collections.abc import Iterable
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from random import Random
from zlib import crc32

from fgws_detect.languages import get_language
from fgws_detect.languages.english.arrays import english_words
from fgws_detect.languages.english.wordnet import shipped_wordnet
from fgws_detect.normalizer.lexicon.base import EVERYDAY
from fgws_detect.normalizer.lexicon.english import EnglishLexicon

from .datasets import load_split

_HELD_OUT = 10  # one in so many of the listed words
_MOST_OF_A_KIND = 2_500


def _part(words: Iterable[str], part: int, among: int) -> list[str]:
    own = sorted({w for w in words if w.isascii() and w.isalpha() and crc32(w.encode()) % among == part})
    return Random(part).sample(own, min(len(own), _MOST_OF_A_KIND))


class HeldOutLexicon(EnglishLexicon):
    """Without a part of the dictionary's words and names. Everyday words stay: they need no list."""

    def __init__(self, part: int) -> None:
        super().__init__(get_language("en"))
        listed, whole = english_words(), EnglishLexicon(self.language).words
        everyday = set(listed.commonest(EVERYDAY))
        names = _part(set(listed.index.where(listed.is_name)) - everyday, part, _HELD_OUT)
        lemmas = (
            line.partition("\t")[0].partition(" ")[2] for line in shipped_wordnet().table().splitlines()
        )
        vader = (files("vaderSentiment") / "vader_lexicon.txt").read_text(encoding="utf-8").splitlines()
        self.kinds = {
            "dictionary": _part(listed.ordinary - everyday, part, _HELD_OUT),
            "names": [name.capitalize() for name in names],
            "names_in_lower_case": names,
            "technical_terms": _part(set(lemmas) - whole, part, 2),
            "slang": _part({line.partition("\t")[0].lower() for line in vader} - whole, part, 2),
        }
        self._held_out = frozenset([*self.kinds["dictionary"], *names])

    @cached_property
    def words(self) -> frozenset[str]:
        return self._at_large.words - self._held_out

    @cached_property
    def _at_large(self) -> EnglishLexicon:
        return EnglishLexicon(self.language)._at_large  # type: ignore[return-value]

    def is_honest(self, token: str) -> bool:
        return token not in self._held_out and super().is_honest(token)

    def in_sentences(self, data: Path, kind: str) -> list[str]:
        """Each word of a kind in the place of a content word, in a short sentence that has only known words."""
        texts = (
            str(text).split() for name in ("banking77", "sst2") for text in load_split(data, name, "train")[0]
        )
        tidy = [
            words
            for words in texts
            if 5 < len(words) < 14 and self.words.issuperset(self.tokens(" ".join(words)))
        ]
        random, sentences = Random(kind), []
        for word in self.kinds[kind]:
            words = random.choice(tidy)
            content = [at for at, own in enumerate(words) if own.lower() not in self.language.stop_words]
            at = random.choice(content or [1])
            sentences.append(" ".join([*words[:at], word, *words[at + 1 :]]))
        return sentences
