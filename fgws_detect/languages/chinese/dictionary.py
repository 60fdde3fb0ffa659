"""Word boundaries by jieba's dictionary alone, without its model for unknown words."""

from itertools import accumulate

from fgws_detect.errors import require
from fgws_detect.text import encodable


def word_ends(text: str) -> set[int]:
    """The offsets between words, with those of the text's start and end."""
    return set(accumulate(map(len, require("rjieba", "zh").cut(encodable(text), hmm=False)), initial=0))


def is_within_word(before: str, char: str, after: str) -> bool:
    """Whether a character makes a word with one of its neighbours."""
    return not word_ends(before + char + after) >= {len(before), len(before) + len(char)}
