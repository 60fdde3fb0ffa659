"""Synonym candidates that keep a word's part of speech, inflection and meaning."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from fgws_detect.caching import bounded_cache
from fgws_detect.errors import InputError
from fgws_detect.languages import Language, get_language
from fgws_detect.lexicons.hownet import HowNet, find_hownet
from fgws_detect.lexicons.thesaurus import PartOfSpeech, Thesaurus, as_thesaurus
from fgws_detect.lexicons.wordnet_table import Sense, WordNet
from fgws_detect.text import Edit, Word, match_case

from .. import resources
from ..constraints.meaning import adds_no_polarity, are_opposites, word_class
from ..engine import Example
from ..engine.task import SwapRules
from ..settings import Settings
from .neighbors import NeighborThesaurus
from .sememes import HOWNET_LANGUAGES, CommonSememes, Union
from .swaps import is_admissible, is_swappable, swaps

_COMMON_SHARE, _CLEAR_SHARE = 0.2, 0.6
_FEWEST_USES = 3  # for shares of them to mean anything


@dataclass(frozen=True)
class Senses:
    """The synonyms of WordNet that keep to the rules.

    It has "awful" for "amazing" and "bang" for "love", since it lists every meaning that a word has had.
    """

    wordnet: WordNet
    rules: SwapRules
    close: bool

    def synonyms(self, lemma: str, pos: PartOfSpeech) -> list[str]:
        senses = self.wordnet.senses(lemma, pos)
        if self.rules.keeps_sense:
            words = [word for word in _of_the_clear_sense(senses) if _fits(word, pos)]
        elif self.close:
            words = [word for word in _of_common_senses(senses, pos) if _fits(word, pos)]
        else:
            words = [word for sense in senses for word, _ in sense.synonyms]
        return [
            word
            for word in dict.fromkeys(words)
            if not are_opposites(lemma, word)
            and (not self.rules.keeps_polarity or adds_no_polarity(lemma, word))
        ]


def _of_common_senses(senses: list[Sense], pos: PartOfSpeech) -> list[str]:
    """Those whose first meaning is a common one of the word. An adjective's second meaning will do too."""
    uses = sum(sense.uses for sense in senses)
    depth = 2 if pos in ("ADJ", "ADV") else 1
    common = [s for s in senses if s.uses >= _COMMON_SHARE * uses] if uses >= _FEWEST_USES else senses[:depth]
    return [word for sense in common for word, rank in sense.synonyms if rank < depth]


def _of_the_clear_sense(senses: list[Sense]) -> list[str]:
    """Those whose first meaning is the word's only or dominant one. A word such as "call" has none."""
    uses = sum(sense.uses for sense in senses)
    is_clear = len(senses) == 1 or (uses >= _FEWEST_USES and senses[0].uses >= _CLEAR_SHARE * uses)
    return [word for word, rank in senses[0].synonyms if rank == 0] if is_clear else []


def _fits(synonym: str, pos: PartOfSpeech) -> bool:
    """A word of another class, or a phrase, seldom fits the sentence."""
    if " " in synonym:
        return pos == "ADV"
    return pos != "NOUN" or word_class(synonym).startswith("NN")


class Synonyms:
    """A word's synonyms as edits. `source` gives the thesaurus for a language and a set of rules."""

    def __init__(self, source: Callable[[Language, SwapRules], Thesaurus]) -> None:
        self.thesaurus = cache(source)
        self._forms = bounded_cache(self._inflected)

    @classmethod
    def of(cls, thesaurus: Thesaurus) -> "Synonyms":
        """With one thesaurus, as it is."""
        return cls(lambda language, rules: thesaurus)

    @classmethod
    def from_settings(cls, settings: Settings, *, optional: bool = False) -> "Synonyms":
        """The user's thesaurus, or that of each row's language, or else HowNet or the user's neighbours.

        With `optional`, having none of these is no error, and gives no synonyms.
        """
        given, chosen = as_thesaurus(settings.synonyms), get_language(settings.language)
        if isinstance(given, HowNet):
            return cls.of_sememes(settings)
        if given is None and not any(member.thesaurus() for member in getattr(chosen, "members", [chosen])):
            may_do_without = optional or settings.neighbors
            if settings.language in HOWNET_LANGUAGES and (not may_do_without or find_hownet(settings.hownet)):
                return cls.of_sememes(settings)
            if settings.neighbors:
                given = NeighborThesaurus(resources.neighbors(settings))
            elif not optional:
                raise InputError(
                    f"no synonyms ship for the language {settings.language}: give a LibreOffice thesaurus "
                    "(--thesaurus), or word vectors or neighbour lists (--neighbors)"
                )

        def source(language: Language, rules: SwapRules) -> Thesaurus:
            thesaurus = given or language.thesaurus() or Union([])
            if isinstance(thesaurus, WordNet) and settings.substitutes != "unfiltered":
                return Senses(thesaurus, rules, settings.stays_close)
            return thesaurus

        return _Unfiltered(source) if settings.substitutes == "unfiltered" else cls(source)

    @classmethod
    def of_sememes(cls, settings: Settings) -> "Synonyms":
        """With HowNet."""
        sememes = CommonSememes.from_settings(settings)
        return cls(lambda language, rules: sememes.under(rules))

    def __call__(self, example: Example, word: Word) -> list[Edit]:
        forms = self._forms(word.text.lower(), example.tags[word], example.language, example.swap_rules)
        return swaps(example, word, forms) if forms else []

    def _inflected(self, word: str, tag: str, language: Language, rules: SwapRules) -> list[str]:
        return language.synonyms(word, self.thesaurus(language, rules), tag)


class _Unfiltered(Synonyms):
    """TextAttack's candidates: single-word lemmas of any part of speech, not inflected. Offence is still kept."""

    def __call__(self, example: Example, word: Word) -> list[Edit]:
        language, lowered = example.language, word.text.lower()
        thesaurus = self.thesaurus(language, example.swap_rules)
        lemmas = (s for a in language.analyses(lowered) for s in thesaurus.synonyms(a.lemma, a.pos))
        return [
            Edit(word.start, word.end, match_case(lemma, word.text), word.field)
            for lemma in (dict.fromkeys(lemmas) if is_swappable(example, word) else ())
            if " " not in lemma and lemma != lowered and is_admissible(lemma, language)
        ]
