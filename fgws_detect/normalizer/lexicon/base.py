"""What counts as a word, how common it is, and how well it goes with its neighbours.

All values are powers of ten. A frequency is a Zipf value: log10 of a word's uses in a billion.
"""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache, cached_property, lru_cache
from itertools import filterfalse

from fgws_detect.languages import Language
from fgws_detect.lexicons.frequencies import has_long_list
from fgws_detect.lexicons.lookalikes import CYRILLIC_SIGNS, SIGNS, accented_letters
from fgws_detect.lexicons.spelling import SpellingIndex
from fgws_detect.lexicons.word_list import WordList
from fgws_detect.text.patterns import lazy_regex

ONE_BILLION = 9.0
TRIPLE = re.compile(r"([^\W\d])\1\1")
LETTER = lazy_regex(r"\p{L}")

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
_NUMBERED = lazy_regex(r"(\p{L}+)\d+|\d+(\p{L}+)")
_CODE_OR_AMOUNT = lazy_regex(
    r"[$€£]\d.*|\p{L}{1,3}[$€£]\d*|\p{L}+[€£]\d+|\p{L}\d(?:\d{2,})?|\d+\p{L}{1,2}|0x\w+|\d{2,}#.*"
)
_ELIDED = re.compile(r"([^\W\d]{1,2}|\w+qu)['’](?=.)", re.IGNORECASE)
_PUNCTUATION = "“”„‘’«»…–—¿¡€£°\xa0"
# A string this common is a word, listed or not: slang, a brand, a contraction.
EVERYDAY = 3.3
LEAST_PLAIN = 2.0
"""The frequency that a word needs, as a rule, for a correction to produce it."""
# The user's counts are read as if their text had at least this many words, so a few rows cannot dominate.
_LEAST_SAMPLE = 100_000


def unaccented(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFD", text) if not unicodedata.combining(char))


def is_spelt(token: str) -> bool:
    """Whether a token has only letters, their marks and apostrophes."""
    return token.isalpha() or bool(_SPELT.fullmatch(token))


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
    shares_words = False
    """Whether `tokens` gives the language's `lowercase_words` for a text without signs."""
    least_suspicion = 3.3
    """The suspicion that one correction needs in a tidy sentence of ten words. It is lower with a dictionary."""

    def __init__(
        self,
        language: Language,
        *,
        allow: Collection[str] = (),
        vocabulary: Mapping[str, int] | None = None,
    ) -> None:
        self.language = language
        self.fold = language.fold
        counts = vocabulary or {}
        sample = max(sum(count for key, count in counts.items() if " " not in key), _LEAST_SAMPLE)
        self._learned = {key: math.log10(count / sample) + ONE_BILLION for key, count in counts.items()}
        self.allowed = frozenset(self.fold(word) for entry in allow for word in (entry, *entry.split()))
        self.own_words = {word for word in (*self._learned, *self.allowed) if " " not in word}

    def tokens(self, text: str) -> list[str]:
        """The folded tokens of a text."""
        return _split(self.fold(text))

    def is_ordinary(self, text: str) -> bool:
        """Whether a text has only printable ASCII, the language's own letters and common punctuation."""
        return (text.isascii() and text.isprintable()) or not self._unusual.search(text)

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
    def novelty_weight(self) -> float:
        """The evidence of a disguise when letters or spaces are dropped or swapped in a way that no list has seen.

        A short frequency list lacks many honest forms and compounds, so its silence says little.
        """
        return 6.0 if has_long_list(self.language.code) else 0.7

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

    def with_consonants_of(self, token: str) -> list[str]:
        """The common words that begin as a string does, and differ from it only in their vowels."""
        no_vowels, table = _by_consonants(self._at_large, token[0])
        return table.get(token.translate(no_vowels), [])

    @cached_property
    def _common_lines(self) -> str:
        return "\n".join(["", *self._general.commonest(3.0)])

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

    def is_informal(self, word: str) -> bool:
        """Whether a string that is right as it stands shows that its writer spells informally."""
        return False

    def sensitivity(self, word: str) -> float:
        """How far a word is of the kind that people hide from a filter, from 0 for neutral to 1 for offensive."""
        return 1.0 if self.language.is_offensive(word) else 0.6 * self.language.may_offend(word)

    def wordiness(self, word: str) -> float:
        """How much likelier a string is as a word than as chance letters, or 0."""
        if len(word) < 3:
            return 0.7 * len(word) * (word in self.short_words)
        if word not in self.words:
            return 0.0
        return min(max(self.zipf(word) - ONE_BILLION + 1.3 * len(word) + 0.7, 0.0), 6.0)

    def letters_for(self, char: str) -> str:
        """The letters that a character of a word may stand for, the likeliest first."""
        alphabet = self.language.alphabet
        if char in alphabet or char == "'":
            return char
        if char in "*#":
            blanks = sorted(alphabet, key=lambda letter: letter not in self.vowels)
            return "".join(blanks) if char == "*" else "h" * ("h" in alphabet) + "".join(blanks)
        letters = SIGNS.get(char, "") + CYRILLIC_SIGNS.get(char, "") or accented_letters().get(char, "")
        return "".join(letter for letter in letters if letter in alphabet)

    def honest_zipf(self, token: str) -> float:
        """The frequency of a folded token as a thing in its own right: a name, a code, a word newly derived."""
        if not LETTER.search(token) or _CODE_OR_AMOUNT.fullmatch(token):
            return math.inf
        if is_spelt(token):
            return self._honest_spelling(token)
        if numbered := _NUMBERED.fullmatch(token):
            stem = numbered[1] or numbered[2]
            if len(stem) > 1 and self.is_plain_word(stem, least=3.0):
                # "plan3" is the third plan, and no plane. It takes a word as common as the stem.
                is_letter_like = len(stem) > 3 and token.removeprefix(stem) in ("0", "3", "4", "7")
                return self.zipf(stem) + (-1.1 if is_letter_like else 0.5)
        if token.endswith(("@", "@s")):  # "niñ@s" stands for both genders
            forms = [token.replace("@", vowel) for vowel in "ao"]
            if self.words.issuperset(forms) and not any(map(self.language.is_offensive, forms)):
                return math.inf
        bare = token.removeprefix("@").strip("|+!")
        if bare != token and self.is_plain_word(bare, least=3.0):
            return math.inf
        letters = sum(map(str.isalpha, token))
        return max(self.zipf(token), 3.0 if 2 * letters < len(token) else 1.5 if len(token) < 5 else -1.0)

    def _honest_spelling(self, token: str) -> float:
        if self.language.is_well_formed(token):
            return math.inf
        return min(self.zipf(token), 1.5) if TRIPLE.search(token) else max(self.zipf(token), -0.5)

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


@lru_cache(maxsize=256)
def _by_consonants(lexicon: Lexicon, initial: str) -> tuple[dict[int, int | None], dict[str, list[str]]]:
    """Built for one initial at a time, as the first answer needs only one or two."""
    no_vowels, table = str.maketrans("", "", lexicon.vowels), defaultdict(list)
    for word in re.findall(f"\n({re.escape(initial)}.*)", lexicon._common_lines):
        table[word.translate(no_vowels)].append(word)
    return no_vowels, table


@cache
def _shared(kind: type[Lexicon], language: Language) -> Lexicon:
    return kind(language)
