"""Cutting a string of letters into words, and finding the pieces that make one."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from fgws_detect.text.patterns import lazy_regex

from .base import ONE_BILLION, Lexicon, is_spelt

_LONGEST_WORD = 18
MOST_PIECES = 8
# What it costs to open a stretch that is no word, such as a name, and what each of its letters costs.
_UNKNOWN_WORD, _UNKNOWN_LETTER = 3.0, 1.7
# A run of letters that no capital interrupts, a number, or any other character.
_RUN = lazy_regex(
    r"\p{Lu}{2,}+(?!\p{Ll})(?:['’]\p{Lu}+)*|\p{L}(?:[\p{Ll}\p{Lo}\p{M}]|['’](?=\p{Ll}))*+|\d++(?:[.,:]\d++)*+|.",
    regex.DOTALL,
)
_CAPITALS_THEN_WORD = lazy_regex(r"(?<=\p{Lu}{2})(?=\p{Lu}\p{Ll})")


class Segmentation(NamedTuple):
    zipf: float
    """How common the whole phrase is."""
    words: tuple[str, ...]

    def applied_to(self, written: str) -> str:
        """`written`, whose folded form was segmented, with the spaces put in."""
        ends = list(accumulate(map(len, self.words), initial=0))
        if ends[-1] != len(written):  # folding changed the length
            return " ".join(self.words)
        return " ".join(written[start:end] for start, end in pairwise(ends))


def segment(letters: str, lexicon: Lexicon, *, least: float, cut: float) -> Segmentation | None:
    """The likeliest way to read `letters` as words of frequency `least` or more, each space costing `cut`."""
    return _viterbi(letters, lexicon, least, cut, allows_unknown=False)


def _viterbi(
    letters: str, lexicon: Lexicon, least: float, cut: float, *, allows_unknown: bool
) -> Segmentation | None:
    known, size = lexicon.words, len(letters)
    best: dict[int, tuple[float, int]] = {0: (ONE_BILLION + cut, 0)}  # by end: the score, and the last start
    unknown = (-float("inf"), 0)  # the same for the best reading that is in the middle of an unknown word
    for start in range(size):
        if start not in best:
            continue
        so_far, previous_start = best[start]
        previous = letters[previous_start:start]
        for end in range(start + 1, min(start + _LONGEST_WORD, size) + 1):
            word = letters[start:end]
            if word not in known:
                continue
            if lexicon.is_plain_word(word, least=least):
                penalty = 0.0
            elif allows_unknown:
                penalty = 0.5 if len(word) > 3 or word in lexicon.informal else 2.0
            else:
                continue
            score = so_far + lexicon.zipf(word) - ONE_BILLION - cut - penalty
            reading = (score + 0.7 * lexicon.pmi(previous, word), start)
            best[end] = max(best.get(end, reading), reading)
        if allows_unknown:
            score, opening = max(unknown, (so_far - _UNKNOWN_WORD - cut, start))
            unknown = (score - _UNKNOWN_LETTER, opening)
            best[start + 1] = max(best.get(start + 1, unknown), unknown)
            if letters.startswith("'s", start):
                owner = (so_far - 1.5, previous_start)
                best[start + 2] = max(best.get(start + 2, owner), owner)
    if size not in best:
        return None
    words = []
    end = size
    while end:
        words.append(letters[best[end][1] : end])
        end = best[end][1]
    return Segmentation(best[size][0], tuple(reversed(words)))


def loose_places(tokens: list[str], lexicon: Lexicon) -> list[int]:
    """Those of the tokens that may be a piece of a word."""
    everyday, words = lexicon.everyday, lexicon.words
    return [
        at
        for at, token in enumerate(tokens)
        if token not in everyday
        and len(token) <= (4 if token in words else _LONGEST_WORD)
        and (token.isalpha() or not token.isascii())
    ]


def cuts(tokens: list[str], loose: Iterable[int], lexicon: Lexicon) -> Iterator[range]:
    """The runs of tokens that spell a word, or would with one letter for the gap, at the places that are `loose`."""
    words, following, function_words = lexicon.words, lexicon.following, lexicon.function_words
    walked = -1
    for at in loose:
        is_fragment = len(tokens[at]) < 4 or tokens[at] not in words
        for first in range(max(at - 1, walked + 1), min(at + 1, len(tokens) - 1)):
            walked, head, tail = first, tokens[first], tokens[first + 1]
            if (word := head + tail) in words and len(word) > 2:
                yield range(first, first + 2)
            if not (is_fragment and len(head) <= _LONGEST_WORD and (letters := following(head))):
                continue
            may_lack_letter = not (word in words or head in function_words or tail in function_words)
            if (
                may_lack_letter
                and len(word) > 2
                and not words.isdisjoint([head + one + tail for one in letters])
            ):
                yield range(first, first + 2)
            for last in range(first + 2, min(first + MOST_PIECES, len(tokens)) if tail[0] in letters else 0):
                if len(word) > _LONGEST_WORD or tokens[last][0] not in following(word):
                    break
                if (word := word + tokens[last]) in words:
                    yield range(first, last + 1)


class Passage(NamedTuple):
    text: str
    """With its spaces."""
    words: list[str]
    cuts: int
    """How many of the spaces lie between letters, where no capital, digit or punctuation shows the place."""
    cost: float
    """The powers of ten that a letter takes. Prose takes under one, and chance letters take far more."""

    @property
    def is_prose(self) -> bool:
        return self.cost < 1.3


def respace(written: str, lexicon: Lexicon) -> Passage:
    """Put the spaces back into a passage, which may hold names, numbers and punctuation."""
    pieces: list[str] = []
    words: list[str] = []
    cuts, cost = 0, 0.0
    runs = [run for part in _CAPITALS_THEN_WORD.split(written) for run in _RUN.findall(part)]
    for before, run in pairwise(["", *runs]):
        if before and _needs_space(before, run):
            pieces.append(" ")
        folded = lexicon.fold(run)
        if is_spelt(run) and (reading := _viterbi(folded, lexicon, 2.0, 0.0, allows_unknown=True)):
            words += reading.words
            cuts += len(reading.words) - 1
            cost += ONE_BILLION - reading.zipf
            run = reading.applied_to(run)
        pieces.append(run)
    return Passage("".join(pieces), words, cuts, cost / max(sum(map(len, words)), 1))


def _needs_space(before: str, after: str) -> bool:
    opens = after[0].isalnum() or after in "($€£"
    return opens and (before[0].isalnum() or before in ".,;:!?)")
