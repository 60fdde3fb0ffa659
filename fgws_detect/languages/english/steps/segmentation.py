"""Cutting a string of letters into words."""

from typing import NamedTuple

from .lexicon import ONE_BILLION, Lexicon

_LONGEST_WORD = 20


class Segmentation(NamedTuple):
    zipf: float
    """How common the whole phrase is."""
    words: tuple[str, ...]


def segment(letters: str, lexicon: Lexicon, *, least: float, cut: float) -> Segmentation | None:
    """The likeliest way to read `letters` as words of frequency `least` or more, each space costing `cut`."""
    best: dict[int, tuple[float, str]] = {0: (ONE_BILLION + cut, "")}
    for start in range(len(letters)):
        if start not in best:
            continue
        so_far, previous = best[start]
        for end in range(start + 1, min(start + _LONGEST_WORD, len(letters)) + 1):
            word = letters[start:end]
            if word in lexicon.words and lexicon.is_plain_word(word, least=least):
                score = so_far + lexicon.zipf(word) - ONE_BILLION + lexicon.affinity(previous, word) - cut
                best[end] = max(best.get(end, (score, word)), (score, word))
    if len(letters) not in best:
        return None
    words = []
    end = len(letters)
    while end:
        words.append(best[end][1])
        end -= len(words[-1])
    return Segmentation(best[len(letters)][0], tuple(reversed(words)))
