"""Telling at once which of many texts are plain prose, so that no search for anything else has to read them."""

import re
from collections.abc import Sequence
from functools import cache
from string import ascii_letters

import numpy as np
from numpy.typing import NDArray

from .samples import Text

_KINDS = "#a -'(),.!?"  # any other character, any letter, and the rest as they are
_PLAIN_PAIR = re.compile(r"[a ][a ']|a[-),.!?]|[-'(]a|[-'),.!?] |[').!?][),.!?]| \(")
_NUMBERS = bytes(1 if char in ascii_letters else max(_KINDS.find(char), 0) for char in map(chr, range(256)))


def are_plain(texts: Sequence[Text]) -> NDArray[np.bool_]:
    """Whether each is a string of ASCII words under 16 letters, with punctuation only where prose has it.

    Such a text has no markup, code, address, number or encoding.

    Examples
    --------
    >>> are_plain(["Well, it isn't (half-baked)!", "See notes.txt", "Room 12", "Café"]).tolist()
    [True, False, False, False]
    """
    lines = [text if isinstance(text, str) and text.isascii() else "#" for text in texts]
    kinds = np.frombuffer(" ".join(["", *lines, ""]).encode().translate(_NUMBERS), np.uint8)
    is_odd = np.frombuffer(bytearray(kinds[:-1] * 16 + kinds[1:]).translate(_odd_pairs()), bool)
    opens_run = kinds == 1
    for letters in (1, 2, 4, 8):
        opens_run = opens_run[:-letters] & opens_run[letters:]
    is_odd[: len(opens_run)] |= opens_run
    sizes = np.fromiter(map(len, lines), np.intp, len(lines)) + 1
    return np.asarray(~np.logical_or.reduceat(is_odd, sizes.cumsum() - sizes))


@cache
def _odd_pairs() -> bytes:
    kinds = _KINDS.ljust(16, "#")
    return bytes(not _PLAIN_PAIR.fullmatch(first + second) for first in kinds for second in kinds)
