"""What a string that is no word might stand for, whatever its context.

A cost says, in powers of ten, how rarely the word comes out as this string.
"""

import re
from collections.abc import Iterator
from itertools import groupby, islice, product
from typing import NamedTuple

from rapidfuzz.distance import OSA, Indel

from fgws_detect.lexicons.lookalikes import accented_letters
from fgws_detect.lexicons.spelling import squeeze
from fgws_detect.normalizer.lexicon.base import ONE_BILLION, Lexicon, is_spelt, unaccented
from fgws_detect.normalizer.lexicon.segmentation import Segmentation, segment

LONGEST_MISSPELT = 24
ACCIDENTAL = 1.5
"""The `disguise_odds` of two swapped letters: the highest of any common typo."""
DELIBERATE = 100.0
"""The `disguise_odds` of a change that nobody makes by accident."""

_MOST_DECODINGS, _MOST_RARE_DECODINGS = 700, 16
_SIGN_AMONG_LETTERS = re.compile(r"[^\W\d][\d@$]{1,2}[^\W\d]|^\d[^\W\d]{5}")
_SHAPES = (("rn", "m"), ("vv", "w"), ("i", "l"), ("l", "i"))
# Laughter, and text that has a part in a script of East Asia.
_NO_TYPO = re.compile(r"^(..)\1\1|^(.)\2++$|[\u3040-\u9fff]")
_REPEATED_WORD = re.compile(r"(.{3,12}?)\1{2,}")


class Candidate(NamedTuple):
    words: str
    score: float
    """The frequency of `words`, less the cost of the change."""
    disguise_odds: float
    """How much more typical the change is of a disguise than of honest writing."""
    novelty: float = 0.0
    """Further evidence of a disguise, if no frequency list has seen this change."""


def decodings(token: str, lexicon: Lexicon) -> Iterator[tuple[str, float]]:
    """Each way to put letters for a token's signs, and what it costs."""
    options = [lexicon.letters_for(char) for char in token]
    for letters in islice(product(*options), _MOST_DECODINGS):
        unusual = sum(letter != choice[0] for letter, choice in zip(letters, options, strict=True))
        yield "".join(letters), 1.0 + 0.4 * unusual


def read_signs(token: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """Digits, signs and stray accents in the place of letters, and asterisks that blank letters out."""
    if not 2 < len(token) <= LONGEST_MISSPELT:
        return
    if not token.strip(lexicon.language.alphabet + "'"):
        yield from _read_shapes(token, lexicon)
        return
    if token[0] == "@" and any(lexicon.is_plain_word(word) for word, _ in decodings(token[1:], lexicon)):
        return  # a mention of a disguised word
    is_blanked = "*" in token or "#" in token
    # One stray accent is as often the spelling of a loan or a name.
    has_one_accent = is_spelt(token) and sum(char not in lexicon.language.alphabet for char in token) == 1
    disguise_odds = 1.0 if has_one_accent else DELIBERATE
    is_broken = not is_blanked and bool(_SIGN_AMONG_LETTERS.search(token))
    for rank, (word, cost) in enumerate(decodings(token, lexicon)):
        if token[1:].isdigit() and not lexicon.language.is_offensive(word):  # a seat or a road, unlike "a55"
            continue
        if lexicon.is_plain_word(word, least=1.5):
            # Asterisks blank out the words that offend, though "shot" or "folk" would fit as well.
            bonus = (2 if is_blanked else token[-1].isdigit()) * lexicon.language.is_offensive(word)
            yield Candidate(word, lexicon.zipf(word) - cost + bonus, disguise_odds)
        elif is_broken and rank < _MOST_RARE_DECODINGS and lexicon.is_rare_word(word):
            yield Candidate(word, max(lexicon.zipf(word), 1.5) - cost, disguise_odds)
        elif not is_blanked and len(word) > 4 and rank < _MOST_RARE_DECODINGS:
            for stretched in read_stretched(word, lexicon):
                yield Candidate(stretched.words, stretched.score - cost - 1.2, DELIBERATE)


def _read_shapes(token: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """Letters for others of the same shape, as in "rneal" and "Ioser"."""
    for shape, letter in _SHAPES:
        if shape in token and len(token) > 3:
            places = [token[:at] + letter + token[at + len(shape) :] for at in _places(shape, token)]
            for word in dict.fromkeys([token.replace(shape, letter), *places]):
                if lexicon.is_plain_word(word, least=2.5):
                    yield Candidate(word, lexicon.zipf(word) - 1.8 - lexicon.is_attested(token), 2.5)


def _places(part: str, token: str) -> list[int]:
    return [at for at in range(len(token)) if token.startswith(part, at)]


def read_stretched(token: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """Letters held down. One doubled letter is left to spelling."""
    if (
        len(set(token)) + 2 > len(token)
        or len(token) - len(squeeze(token)) < 2
        or len(runs := _run_lengths(token)) < 2
    ):
        return
    for word in lexicon.index.alike_but_for_repeats(token):
        extra = [written - due for written, due in zip(runs, _run_lengths(word), strict=True)]
        if min(extra) >= 0 and (max(runs) > 2 or sum(extra) > 1) and lexicon.is_plain_word(word):
            # People stress "good" and "too" more readily than "god" and "to", whatever their counts.
            yield Candidate(word, min(lexicon.zipf(word), 5.3) + 0.6 * (len(word) - len(runs)) - 0.5, 1.0)


def _run_lengths(word: str) -> list[int]:
    return [len(list(run)) for _, run in groupby(word)]


def read_run_together(token: str, lexicon: Lexicon) -> Iterator[Candidate]:
    if len(token) < 5 or not token.isalpha() or len(set(token)) < 3:
        return
    if lexicon.zipf(token) >= 1.5 and lexicon.pmi(token[0], token[1:]) <= 0:  # "ilove" is no word of its own
        return
    if (repeated := _REPEATED_WORD.fullmatch(token)) and lexicon.is_plain_word(word := repeated[1]):
        yield Candidate(" ".join([word] * (len(token) // len(word))), lexicon.zipf(word) - 3.0, 2.0)
    elif len(token) <= 2 * LONGEST_MISSPELT:
        reading = segment(token, lexicon, least=3.0 if len(token) < 12 else 2.5, cut=0.5)
        if reading and 1 < len(reading.words) <= (len(token) + 1) / 2.5:
            yield _joined(token, reading, lexicon)


def _joined(token: str, reading: Segmentation, lexicon: Lexicon) -> Candidate:
    words, stop_words = reading.words, lexicon.language.stop_words
    score, disguise_odds = min(reading.zipf, ONE_BILLION) - 1.5, len(words) - 2.0
    # A short piece may be an affix. Many prefixes are function words too.
    is_clear = all(len(word) > 3 or word in stop_words for word in words) and len(words) == 2
    if is_clear and len(words[0]) > 3 and not lexicon.is_attested(token):
        # The longer a string, the less likely that it falls into two words by chance.
        score = max(score, min(score + max(0.6 * (len(token) - 6), 0.0), lexicon.honest_zipf(token) + 2.0))
        return Candidate(" ".join(words), score, disguise_odds, lexicon.novelty_weight)
    return Candidate(" ".join(words), score, disguise_odds)


def read_scrambled(token: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """The letters between the first and the last in any order. Two swapped ones are left to spelling."""
    if 4 < len(token) <= LONGEST_MISSPELT and is_spelt(token) and not lexicon.is_attested(token):
        for word in lexicon.index.alike_but_for_order(token):
            if OSA.distance(token, word) > 1 and lexicon.is_plain_word(word):
                yield Candidate(word, _typo_prior(word, lexicon) - 2.5, 2.5)


def read_misspelt(token: str, lexicon: Lexicon, near: list[str]) -> Iterator[Candidate]:
    """One slip, two in a long word that nobody is known to write, or the vowels left out of a sensitive one.

    `near` has the words that are one slip away.
    """
    if not 2 < len(token) <= LONGEST_MISSPELT or not is_spelt(token) or _NO_TYPO.search(token):
        return
    if not token.isascii() and any(
        c in accented_letters() and c not in lexicon.language.alphabet for c in token
    ):
        return  # a word of another language, unless the accent alone is wrong
    is_attested = lexicon.is_attested(token)
    slips: dict[str, tuple[float, float]] = {}
    if len(token) > 8 and not is_attested:
        slips |= dict.fromkeys(lexicon.index.two_slips_away(token), (5.4, 0.0))
    if len(token) > 6:
        slips |= dict.fromkeys(lexicon.index.alike_but_for_repeats(token), (2.0, 0.0))
    slips |= {word: _slip(token, word, lexicon) for word in near}
    if (
        len(token) > 3
        and lexicon.zipf(token) < 1.6
        and 4 * sum(map(lexicon.vowels.count, token)) <= len(token)
    ):
        for word in lexicon.with_consonants_of(token):  # "stpd"
            is_shortened = Indel.distance(token, word) == len(word) - len(token) > 1
            if is_shortened and lexicon.sensitivity(word) > 0.5:
                slips[word] = (2.6, 0.5)
    if not slips:
        return
    bare = token if token.isascii() else unaccented(token)
    if any(not (word.isascii() and token.isascii()) and unaccented(word) == bare for word in slips):
        return  # people leave accents out, and that hides nothing
    for word, (cost, disguise_odds) in slips.items():
        if lexicon.is_plain_word(word, least=1.5) and word != token.replace("'", ""):
            is_dropped = len(token) < len(word) and word[0] + word[-1] == token[0] + token[-1] and cost < 5
            novelty = 0.0
            if not is_attested and squeeze(token) == squeeze(word):
                novelty = 0.7  # anyone may misjudge a double letter
            elif (is_dropped and not is_attested) or (
                disguise_odds == ACCIDENTAL and lexicon.zipf(token) < 1.5
            ):
                novelty = lexicon.novelty_weight - 0.7 * (disguise_odds == 0)  # text-speak drops vowels
            yield Candidate(word, _typo_prior(word, lexicon) - cost - (len(word) < 3), disguise_odds, novelty)


def _typo_prior(word: str, lexicon: Lexicon) -> float:
    """The very commonest words are neither hard to spell nor worth disguising."""
    zipf = lexicon.zipf(word)
    return min(zipf, 5.3 + 0.4 * (zipf - 5.3))


def _slip(typed: str, word: str, lexicon: Lexicon) -> tuple[float, float]:
    """The cost and the `disguise_odds` of one slip. A letter can be dropped in one way, and be wrong in many."""
    pairs = enumerate(zip(typed, word, strict=False))
    at = next((i for i, (a, b) in pairs if a != b), min(len(typed), len(word)))
    vowels, keys = lexicon.vowels, lexicon.language.keyboard_neighbors
    if len(typed) != len(word) and squeeze(typed) == squeeze(word):
        return 1.2, 0.8
    # Where the keyboard is unknown, any wrong letter may be a slip of the finger.
    wrong = 1.7 if keys(word[0]) else 0.6
    if len(typed) < len(word):
        cost, disguise_odds = (1.6, 0.0) if word[at] in vowels else (1.9, 0.0 if at == len(typed) else 0.5)
    elif len(typed) > len(word):
        is_near = any(typed[at] in keys(letter) for letter in word[max(at - 1, 0) : at + 1])
        cost, disguise_odds = 2.7, 0.3 if is_near or typed[at] in vowels or at == len(word) else wrong
    elif typed[at + 1 :] != word[at + 1 :]:
        cost, disguise_odds = 1.5, ACCIDENTAL
    elif typed[at] in keys(word[at]) or (typed[at] in vowels and word[at] in vowels):
        cost, disguise_odds = 2.4, 0.3
    else:
        cost, disguise_odds = 2.8, 0.0 if (typed[at], word[at]) == ("z", "s") else wrong
    if at == 0 and len(typed) >= len(word) and disguise_odds != ACCIDENTAL:  # as in product names and puns
        cost, disguise_odds = cost + (0.6 if len(typed) > len(word) else 0.3), 0.0
    if (
        len(typed) == len(word)
        and cost > 2.7
        and typed[at] not in keys(word[at])
        and set(typed).isdisjoint(vowels + "x")
    ):  # an abbreviation of some other word
        cost += 1.5
    # A short string that others write too is more often a name or a term than the same slip made again.
    is_short_and_attested = (
        len(typed) < 8 and lexicon.is_attested(typed) and lexicon.zipf(word) < lexicon.zipf(typed) + 3.5
    )
    return cost + 0.4 * (at == 0) + 0.9 * is_short_and_attested, disguise_odds
