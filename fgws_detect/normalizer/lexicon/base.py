"""What counts as a word, how common it is, and how well it goes with its neighbours.

All values are powers of ten. A frequency is a Zipf value: log10 of a word's uses in a billion.
"""

import math
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache, cached_property
from itertools import filterfalse, islice, product, repeat
from typing import Any

import numpy as np

from fgws_detect.caching import bounded_cache
from fgws_detect.languages import Language
from fgws_detect.lexicons.frequencies import has_long_list
from fgws_detect.lexicons.lookalikes import CYRILLIC_SIGNS, SIGNS, TWINS, resemblances
from fgws_detect.lexicons.offensive import offensive_words
from fgws_detect.lexicons.spelling import SpellingIndex, squeeze
from fgws_detect.lexicons.word_list import WordList
from fgws_detect.text.patterns import lazy_regex

ONE_BILLION = 9.0
TRIPLE = re.compile(r"([^\W\d])\1\1")
HARSH, SOUGHT, FELT = 3, 2, 1
"""The `sensitivity` of an insult, of another word that filters look for, and of any other word of feeling."""

_SIGNS = "@$€£¢¡"
_BODY = rf"[\p{{L}}\p{{M}}\p{{N}}{_SIGNS}]"
# A sign counts at a word's edge only if it is alone there, as in "|ousy" and "wors+".
TOKEN = lazy_regex(
    rf"(?:(?<!\S)[|+!](?=\p{{L}})|(?=[\p{{L}}\p{{N}}@$€£¢])){_BODY}++(?:[*!|+#×'’]{{1,4}}+{_BODY}++)*+"
    r"(?:(?<=\p{L})[|+](?![^\s.,!?]))?"
)
ASCII_TOKEN = re.compile(
    r"(?:[|+!](?<!\S.)(?=[A-Za-z]))?[A-Za-z0-9@$]++(?:[*!|+#']{1,4}+[A-Za-z0-9@$]++)*+"
    r"(?:[|+](?<=[A-Za-z].)(?![^\s.,!?]))?"
)
_AWKWARD_SIGN = re.compile(
    r"[*!|+#'](?:(?<=[|+])|(?<=[*!#])[*!#']{0,3}[A-Za-z0-9@$]|(?<=')(?:(?![A-Za-z0-9])|(?<![A-Za-z0-9].)))"
)
_GAPS = "".join(char if char.isalnum() or char in "@$'" else " " for char in map(chr, range(128)))
_SPELT = lazy_regex(r"\p{L}[\p{L}\p{M}']*+")
_CODE_OR_AMOUNT = lazy_regex(
    r"[$€£]\d.*|\p{L}{1,3}[$€£]\d*|\p{L}+[€£]\d+|\p{L}\d(?:\d{2,})?|\d+\p{L}{1,2}|0x\w+|\d{2,}#.*"
    r"|[\d.,:]+'\p{L}+"
)
_BOTH_GENDERS = re.compile(r"(\w{3,}?)(?:[*:_/]-?in(?:nen)?|·es?|[·.(-]e[·.)-]s)")  # German, French
_ELIDED = re.compile(r"([^\W\d]{1,2}|\w+qu)['’](?=.)", re.IGNORECASE)
_PUNCTUATION = "“”„‘’«»…–—¿¡€£°\xa0"
# A string this common is a word, listed or not: slang, a brand, a contraction.
EVERYDAY = 3.3
LEAST_PLAIN = 2.0
"""The frequency that a word needs, as a rule, for a correction to produce it."""
# The user's counts are read as if their text had at least this many words, so a few rows cannot dominate.
_LEAST_SAMPLE = 100_000
_MOST_READINGS = 64


def unaccented(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFD", text) if not unicodedata.combining(char))


def is_spelt(token: str) -> bool:
    """Whether a token has only letters, their marks and apostrophes."""
    return token.isalpha() or bool(_SPELT.fullmatch(token))


def _trigram(first: Any, second: Any, third: Any) -> Any:
    """One number for three code points, or for three arrays of them."""
    return first << 42 | second << 21 | third


def _split(text: str) -> list[str]:
    """What `TOKEN` finds, but several times faster in most texts."""
    if not text.isascii():
        return TOKEN.findall(text)
    return ASCII_TOKEN.findall(text) if _AWKWARD_SIGN.search(text) else text.translate(_GAPS).split()


class Lexicon:
    """A language at large, and the user's words. Each list is read when it is first needed.

    Word frequencies are all that it needs. A language with a spelling dictionary, counts of word pairs or
    rules of its own overrides the methods that they improve.
    """

    vowels = "aeiouyàáâãäåèéêëìíîïòóôõöøùúûüýıаеёиоуыэюяіїєαεηιουω"
    titles: Collection[str] = ()
    """Words after which a name follows."""
    affixes: Collection[str] = ()
    """Parts of words that honest writers attach with a hyphen."""
    abbreviations: Collection[str] = ()
    """Dotted by honest writers, and common enough undotted to pass for words."""
    informal: Collection[str] = ()
    """Strings that are right as they stand, and show that their writer spells informally."""
    shares_words = False
    """Whether `tokens` gives the language's `lowercase_words` for a text without signs."""
    has_dictionary = False

    def __init__(
        self,
        language: Language,
        *,
        allow: Collection[str] = (),
        vocabulary: Mapping[str, int] | None = None,
        sensitive: Collection[str] | None = None,
    ) -> None:
        self.language, self.alphabet = language, frozenset(language.alphabet)
        self.function_words = {word for word in language.stop_words if len(word) > 1}
        self.sensitive = None if sensitive is None else frozenset(map(language.fold, sensitive))
        self.following, self.letters_for = bounded_cache(self._following), bounded_cache(self._letters_for)
        self.fold, self._without_vowels = language.fold, str.maketrans("", "", self.vowels)
        counts = vocabulary or {}
        sample = max(sum(count for key, count in counts.items() if " " not in key), _LEAST_SAMPLE)
        self._learned = {key: math.log10(count / sample) + ONE_BILLION for key, count in counts.items()}
        self.allowed = frozenset(self.fold(word) for entry in allow for word in (entry, *entry.split()))
        self.own_words = {word for word in (*self._learned, *self.allowed) if " " not in word}

    def tokens(self, text: str) -> list[str]:
        """The folded tokens of a text."""
        return _split(self.fold(text))

    def unusual_characters(self, text: str) -> list[str]:
        """All but printable ASCII, the language's own letters and common punctuation."""
        return [] if text.isascii() and text.isprintable() else self._unusual.findall(text)

    @cached_property
    def _unusual(self) -> re.Pattern[str]:
        letters = self.language.alphabet
        return re.compile(f"[^ -~\t\r\n{_PUNCTUATION}{letters}{letters.upper()}]")

    def core(self, token: str) -> tuple[int, int]:
        """Where the word lies in a token without its clitic, such as the l' of "l'eau"."""
        elided = _ELIDED.match(token)
        is_word = elided and self.fold(elided[1]) in self.language.stop_words
        return elided.end() if elided and is_word else 0, len(token)

    @cached_property
    def _at_large(self) -> "Lexicon":
        """The lexicon without a user's words, whose tables all others share."""
        return _shared(type(self), self.language)  # type: ignore[arg-type]

    @cached_property
    def _general(self) -> WordList:
        return self.language.word_lists[0]

    @cached_property
    def _common(self) -> dict[str, float]:
        """The frequencies of the user's words, and of the common ones at large."""
        own = {word: max(self._learned.get(word, 3.0), self._general.get(word, 0)) for word in self.own_words}
        return self._general.common | own

    @cached_property
    def has_long_list(self) -> bool:
        """A short frequency list lacks many honest forms and compounds, so its silence says little."""
        return has_long_list(self.language.code)

    def _list_words(self) -> frozenset[str]:
        listed = frozenset(self.language.dictionary())
        everyday = filterfalse(listed.__contains__, self._general.commonest(EVERYDAY))
        return listed.union(
            self._names(), [word for word in everyday if is_spelt(word) and not TRIPLE.search(word)]
        )

    def _names(self) -> list[str]:
        return []

    def is_target(self, word: str) -> bool:
        """Whether one of `words` is distinct enough to be in the `index`."""
        return len(word) > 4 or self.is_plain_word(word, least=1.5)

    @cached_property
    def _targets(self) -> str:
        """One on each line."""
        words = (word for word in self.words if not TRIPLE.search(word) or len(set(word)) > 4)
        return "\n".join(sorted(filter(self.is_target, words)))

    @cached_property
    def words(self) -> frozenset[str]:
        """The strings that are right as they stand."""
        if self is self._at_large:
            return self._list_words()
        return self._at_large.words | self.own_words if self.own_words else self._at_large.words

    @cached_property
    def index(self) -> SpellingIndex:
        """The words that a correction of spelling may produce."""
        shared = self._at_large
        if (added := self.own_words - shared.words) or self is shared:
            return SpellingIndex.of(sorted(added), shared._targets)
        return shared.index

    @cached_property
    def _sorted(self) -> list[str]:
        shared = self._at_large
        if self is shared:
            return sorted(self._targets.split("\n"))
        added = [word for word in self.own_words if word not in shared.words]
        return sorted([*shared._sorted, *added]) if added else shared._sorted

    def _following(self, prefix: str) -> str:
        """The letters that come after `prefix` in the words of the `index`."""
        words, letters = self._sorted, ""
        at = bisect_left(words, prefix + "\0")
        while at < len(words) and words[at].startswith(prefix):
            letters += words[at][len(prefix)]
            at = bisect_left(words, prefix + chr(ord(letters[-1]) + 1), at)
        return letters

    @cached_property
    def everyday(self) -> frozenset[str]:
        """The words that are too common to be a piece of another."""
        shared, common = self._at_large, self._general.commonest(3.8)
        if self is shared:
            return frozenset(filter(self.is_plain_word, common))
        added = self.own_words.intersection(common) - shared.everyday
        return shared.everyday.union(filter(self.is_plain_word, added))

    @cached_property
    def short_words(self) -> Collection[str]:
        """The words of one or two letters. Nearly all other such strings abbreviate something."""
        common = self._general.commonest(5.3)
        return {w for w in common if w.isalpha() and (len(w) == 2 or (len(w) == 1 and self.zipf(w) > 6.3))}

    def is_attested(self, word: str) -> bool:
        """Whether anyone is known to write this string."""
        return word in self._common or bool(self._general.get(word))

    def zipf(self, word: str) -> float:
        """A string that nobody has counted is less likely the longer it is."""
        return self._common.get(word) or self._general.get(word) or min(0.8, 3.8 - 0.6 * len(word))

    def is_plain_word(self, word: str, *, least: float = LEAST_PLAIN) -> bool:
        """Whether a repair may produce `word`. Nearly any few letters abbreviate something, so ask more of them."""
        if len(word) < 3:
            return word in self.short_words
        if word not in self.words:
            return False
        return word not in self._at_large.words or self.zipf(word) >= max(least, self._least_zipf(word))

    def is_rare_word(self, word: str) -> bool:
        """Whether a string that is not among `words` is good enough for a disguise that spells it out in full."""
        return len(word) > 4 and (self.zipf(word) >= 1.5 or self.language.is_well_formed(word))

    def _least_zipf(self, word: str) -> float:
        return {3: 4.0, 4: 3.3}.get(len(word), 0.0)

    def _list_sensitivities(self) -> dict[str, int]:
        return {}

    @cached_property
    def sensitivities(self) -> dict[str, int]:
        """The words worth hiding: the model's own, or without a model those that offend or that filters look for."""
        if self.sensitive is not None:
            return dict.fromkeys(self.sensitive, HARSH)
        if self is not self._at_large:
            return self._at_large.sensitivities
        levels = self._list_sensitivities() | dict.fromkeys(offensive_words(self.language.code).wide, HARSH)
        return {word: level for word, level in levels.items() if word not in self.informal}

    def sensitivity(self, word: str) -> int:
        return self.sensitivities.get(word) or HARSH * (
            self.sensitive is None and self.language.is_offensive(word)
        )

    def consonants(self, word: str) -> str:
        return word.translate(self._without_vowels)

    @cached_property
    def by_consonants(self) -> dict[str, list[str]]:
        """The harsh words, by what is left of them without vowels and repeats."""
        table = defaultdict(list)
        for word, level in self.sensitivities.items():
            if level == HARSH:
                table[squeeze(self.consonants(word))].append(word)
        return dict(table)

    @cached_property
    def _trigrams(self) -> dict[int, int]:
        text = f" {' '.join(self._general.commonest(3.2))} "
        codes = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.int64)
        keys, counts = np.unique(_trigram(codes[:-2], codes[1:-1], codes[2:]), return_counts=True)
        return dict(zip(keys.tolist(), counts.tolist(), strict=True))

    def rarest_trigram(self, token: str) -> int:
        """In how many common words the most unusual three letters of a string occur."""
        codes = list(map(ord, f" {token} "))
        return min(map(self._at_large._trigrams.get, map(_trigram, codes, codes[1:], codes[2:]), repeat(0)))

    def wordiness(self, word: str) -> float:
        """How much likelier a string is as a word than as chance letters, or 0."""
        if len(word) < 3:
            return 0.7 * len(word) * (word in self.short_words)
        if word not in self.words:
            return 0.0
        return min(max(self.zipf(word) - ONE_BILLION + 1.3 * len(word) + 0.7, 0.0), 6.0)

    def _letters_for(self, char: str) -> str:
        """The letters of the alphabet that a character looks like, the likeliest first."""
        if (own := self.fold(char)) in self.alphabet or char == "'":
            return own
        like = resemblances()
        latin = SIGNS.get(char, "") + like.get(char, "") + like.get(char.upper(), "") + unaccented(own)
        if "a" not in self.alphabet:
            alike = [letter for letter in self.language.alphabet if like.get(letter, " ")[0] in latin]
            twins = TWINS.get(char, "").lower() + TWINS.get(latin[:1], "")
            latin = CYRILLIC_SIGNS.get(char, "") + twins + "".join(alike)
        return "".join(filter(self.alphabet.__contains__, dict.fromkeys(latin)))

    def reading(self, token: str) -> str:
        """With a look-alike letter for every other character: a word if there is one, or "" if one has no letter."""
        spellings = list(map("".join, islice(product(*map(self.letters_for, token)), _MOST_READINGS)))
        words = [word for word in spellings if word in self.words] or spellings[:1] or [""]
        return words[0] if self.zipf(words[0]) > 3 else max(words, key=self.zipf)

    def is_honest(self, token: str) -> bool:
        """Whether a folded token that is not among `words` is right all the same: a code, an amount, a loan."""
        if is_spelt(token):
            is_loan = not self.alphabet.issuperset(token.replace("'", "")) and self.is_attested(token)
            return is_loan or self.language.is_well_formed(token)
        if token.endswith(("@", "@s")):  # "niñ@s" stands for both genders
            forms = [token.replace("@", vowel) for vowel in "ao"]
            return self.words.issuperset(forms) and not any(map(self.language.is_offensive, forms))
        if (both := _BOTH_GENDERS.fullmatch(token)) and self.is_attested(both[1]):
            return not (self.sensitivity(both[1]) or self.sensitivity("".join(filter(str.isalpha, token))))
        is_mention = token[0] == "@" and self.is_plain_word(self.reading(token[1:]))
        if is_mention or not any(map(str.isalpha, token)):
            return True
        return bool(_CODE_OR_AMOUNT.fullmatch(token)) and self.sensitivity(self.reading(token)) < SOUGHT

    def is_derived(self, token: str) -> bool:
        """Whether a string is a word with one of the usual prefixes or suffixes."""
        return False

    def pmi(self, first: str, second: str) -> float:
        """Pointwise mutual information: how much likelier two words are side by side than by chance."""
        if first not in self.words or second not in self.words:
            return 0.0
        by_chance = self.zipf(first) + self.zipf(second) - ONE_BILLION
        general = self._general_pmi(first, second, by_chance)
        return max(general, self._learned.get(f"{first} {second}", -math.inf) - by_chance, -1.0)

    def _general_pmi(self, first: str, second: str, by_chance: float) -> float:
        return 0.0

    def context_score(self, before: str, words: str, after: str) -> float:
        """How well a word, or several with spaces between them, goes between two others."""
        return self.pmi(before, words.partition(" ")[0]) + self.pmi(words.rpartition(" ")[2], after)


@cache
def _shared(kind: type[Lexicon], language: Language) -> Lexicon:
    return kind(language)
