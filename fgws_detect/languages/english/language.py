"""English: textblob's tagger, lemminflect's inflections and WordNet."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Indices
from fgws_detect.caching import bounded_cache
from fgws_detect.languages.base import Analysis, Language
from fgws_detect.lexicons.hashing import Hashes
from fgws_detect.lexicons.offensive import offensive_words
from fgws_detect.lexicons.thesaurus import PARTS_OF_SPEECH, PartOfSpeech, Thesaurus
from fgws_detect.lexicons.word_list import PairCounts
from fgws_detect.text import Edit, Word, find_words, match_case

from .arrays import EnglishWords, english_words
from .wordnet import shipped_wordnet

_NEGATIONS = "no not never none nor neither nobody nothing nowhere cannot without hardly barely scarcely"
_FUNCTION_WORDS = """
    a an the this that these those some any each every either both all such other another same own
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
    she her hers herself it its itself they them their theirs themselves one who whom whose which what
    am is are was were be been being have has had having do does did doing done
    can could may might must shall should will would ought
    and or but so yet if then than because as while although though whether unless until since
    of in on at by for with about against between into through during before after above below to from up down
    out off over under upon within among across along around toward towards onto per via
    here there when where why how again once too very just only also even ever more most less least much many few
    i'm i've i'd i'll you're you've you'd you'll he's he'd he'll she's she'd she'll it's it'll we're we've we'd
    we'll they're they've they'd they'll that's there's what's who's let's s t re ve ll d m
"""
_BASE_TAGS: dict[PartOfSpeech, str] = {"NOUN": "NN", "VERB": "VB", "ADJ": "JJ", "ADV": "RB"}
_OPEN_CLASSES = {tag: pos for pos, tag in _BASE_TAGS.items()}
_UNINFLECTED = frozenset({"NN", "VB", "VBP", "JJ", "RB"})
_CLITIC = re.compile(r"['’](?:s|d|ll|re|ve|m)$")
_ARTICLE_BEFORE = re.compile(r"(?<![\w'’-])(an?) $", re.IGNORECASE)
_VOWEL_SOUND = re.compile(
    r"(?!eu|ew|one\b|once|u[bcfkrstv][aeiou]|uni[^mnd]|unan)[aeiou]|hour|hon[eo][sr]|heir"
)
# People coin new words from these every day.
_OFFENSIVE_ROOTS = re.compile(
    r"fuck|(?<!mi)shit(?!ak)|(?<!s)cunt|bitch|whore|slut|faggot|a(?:ss|rse)hole|(?<!s)nigg(?:er|a(?!rd))"
)
_PART = re.compile(r"[^\W_]+")

_QWERTY = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {key: (row, column) for row, keys in enumerate(_QWERTY) for column, key in enumerate(keys)}
# Offsets of row and column. Each row sits a little to the right of the one above it.
_TOUCHING = {(0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0)}
_NEIGHBORING_KEYS = {
    letter: "".join(key for key, (r, c) in _KEYS.items() if (r - row, c - column) in _TOUCHING)
    for letter, (row, column) in _KEYS.items()
}


class English(Language):
    code = "en"
    alphabet = "abcdefghijklmnopqrstuvwxyz"
    calibration_recipes = ("pwws", "frequent", "deepwordbug")
    negations = frozenset(_NEGATIONS.split())
    stop_words = frozenset(_FUNCTION_WORDS.split()) | negations

    def segment(self, text: str, field: int = 0) -> list[Word]:
        return find_words(text, field)

    def cuts_as_usual(self, text: str) -> bool:
        return True

    def thesaurus(self) -> Thesaurus:
        return shipped_wordnet()

    def frequencies(self) -> EnglishWords:
        return english_words()

    def own_synonyms(self, word: str) -> list[str]:
        return english_words().synonyms(word)

    def all_own_synonyms(
        self, words: Sequence[str], hashes: Hashes
    ) -> tuple[Indices, Hashes, NDArray[np.bool_]]:
        listed = english_words()
        owners, ids = listed.synonym_ids(listed.index.ids.find(hashes))
        return owners, listed.index.hashes[ids], listed.is_offensive[ids]

    def dictionary(self) -> frozenset[str]:
        return english_words().ordinary

    def pair_counts(self) -> PairCounts:
        return english_words().pairs

    def is_well_formed(self, word: str) -> bool:
        return _CLITIC.sub("", word) in english_words().ordinary

    def is_offensive(self, word: str) -> bool:
        return _offends(word, offensive_words("en").narrow)

    def may_offend(self, word: str) -> bool:
        return _offends(word, offensive_words("en").wide)

    def keyboard_neighbors(self, letter: str) -> str:
        return _NEIGHBORING_KEYS.get(letter, "")

    def is_negation(self, word: str) -> bool:
        return super().is_negation(word) or word.lower().endswith(("n't", "n’t"))

    def tags(self, text: str, words: Sequence[Word]) -> list[str]:
        """Penn Treebank tags."""
        from textblob.en import parser

        tokens = [w.text.lower() if w.text.isupper() and w.text != "I" else w.text for w in words]
        tags = [tag for _, tag in parser.find_tags([token.replace("’", "'") for token in tokens])]
        # The tagger gives every word its commonest tag. Mend the two confusions that the word before settles.
        for i in range(1, len(words)):
            if tags[i] == "NN" and tags[i - 1] == "MD" and "VERB" in _lemmas(tokens[i]):
                tags[i] = "VB"
            elif tags[i] in ("VB", "VBP", "VBZ") and tokens[i - 1].lower() in ("a", "an", "the", "its"):
                tags[i] = "NNS" if tags[i] == "VBZ" else "NN"
        return tags

    def part_of_speech(self, tag: str) -> PartOfSpeech | None:
        return None if tag.startswith("NNP") else _OPEN_CLASSES.get(tag[:2])

    def analyses(self, word: str, tag: str | None = None) -> list[Analysis]:
        if tag is None:
            as_it_stands = [Analysis(word, pos, _BASE_TAGS[pos]) for pos in PARTS_OF_SPEECH]
            return as_it_stands + _inflected_analyses(word)
        pos = self.part_of_speech(tag)
        if pos is None:
            return []
        lemmas = [word] if tag in _UNINFLECTED else _lemmas(word).get(pos, ())[:1]
        analyses = [Analysis(lemma, pos, tag) for lemma in lemmas]
        # The tagger cannot tell a participle from the adjective made of it, as in "a gripping tale".
        if tag in ("VBG", "VBN", "VBD"):
            analyses.append(Analysis(word, "ADJ", "JJ"))
        elif tag == "JJ":
            analyses += [found for found in _inflected_analyses(word) if found.tag in ("VBG", "VBN")]
        return analyses

    def inflect(self, lemma: str, tag: str) -> str | None:
        if tag in _UNINFLECTED:
            return lemma
        words = lemma.split(" ")
        head = 0 if tag.startswith("VB") else -1
        forms = _inflections(words[head], _OPEN_CLASSES[tag[:2]])
        # The tables leave out a past participle that equals the past tense.
        words[head] = forms.get(tag) or (forms.get("VBD", "") if tag == "VBN" else "")
        return " ".join(words) if words[head] else None

    def substitute(self, text: str, word: Word, replacement: str) -> Edit:
        """The edit takes in a preceding "a" or "an" that the new word would not fit."""
        edit = super().substitute(text, word, replacement)
        if not (before := _ARTICLE_BEFORE.search(text, word.start - 3, word.start)):
            return edit
        if (article := "an" if _VOWEL_SOUND.match(replacement.lower()) else "a") == before[1].lower():
            return edit
        shouting = word.text.isupper() and before[1].isupper()
        article = article.upper() if shouting else match_case(article, before[1])
        return edit._replace(start=before.start(), replacement=f"{article} {edit.replacement}")


def _offends(word: str, listed: frozenset[str]) -> bool:
    """Whether a word or phrase is listed, whole or in part, or has an offensive root."""
    word = word.lower()
    parts = _PART.findall(word)
    forms = (word, " ".join(parts), word.replace("-", "").replace(" ", ""), *parts)
    return not listed.isdisjoint(forms) or bool(_OFFENSIVE_ROOTS.search(word))


def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    import lemminflect

    lemmas: dict[str, tuple[str, ...]] = lemminflect.getAllLemmas(word)
    return lemmas


@bounded_cache
def _inflections(lemma: str, pos: PartOfSpeech) -> dict[str, str]:
    import lemminflect

    return {tag: forms[0] for tag, forms in lemminflect.getAllInflections(lemma, pos).items()}


def _inflected_analyses(word: str) -> list[Analysis]:
    lemmas = _lemmas(word)
    return [
        Analysis(lemma, pos, tag)
        for pos in PARTS_OF_SPEECH
        for lemma in lemmas.get(pos, ())
        for tag, form in _inflections(lemma, pos).items()
        if form == word != lemma
    ]
