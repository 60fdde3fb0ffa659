"""The digests by which a reviewed row is known when it comes again. Saved detectors hold them."""

import unicodedata
from collections.abc import Iterable

import numpy as np

from fgws_detect.detectors.copies import plain
from fgws_detect.lexicons.hashing import Hashes, digests
from fgws_detect.text import Text, fields
from fgws_detect.text.hidden import hidden_characters
from fgws_detect.text.patterns import lazy_regex

NO_KEYS = np.zeros(0, np.uint64)

_UNSEEN = r"[\p{DI}\x00-\x08\x0e-\x1b\x7f]"
_ANY_UNSEEN = lazy_regex(_UNSEEN)
_OUTSIDE_WORDS = lazy_regex(rf"(?<![\p{{L}}\p{{N}}]|{_UNSEEN}){_UNSEEN}++|{_UNSEEN}++(?![\p{{L}}\p{{N}}])")
_MOST_UNSEEN, _FEWEST_WORDS = 3, 4


def exact_keys(texts: Iterable[Text]) -> Hashes:
    """Equal for texts that differ only in what a spreadsheet changes, none of which can carry a payload.

    That is white space, an apostrophe at the start, and a few invisible characters outside words.

    Examples
    --------
    >>> first, *others = exact_keys(["=5 each\\n", "'=5  each\\u200b", "=5 ea\\u200bch", "=5 each!"])
    >>> (others == first).tolist()
    [True, False, False]
    """
    return digests("\n".join(map(_as_seen, fields(text))) for text in texts)


def loose_keys(texts: Iterable[Text]) -> Hashes:
    """Equal for texts with the same words. A short text has its exact key, since anyone might write its words."""
    return digests(_words(text) or "\n".join(map(_as_seen, fields(text))) for text in texts)


def _as_seen(side: str) -> str:
    if not (side.isascii() and side.isprintable()):
        if len(_ANY_UNSEEN.findall(side)) <= _MOST_UNSEEN and not hidden_characters(side):
            side = _OUTSIDE_WORDS.sub("", side)
        side = unicodedata.normalize("NFC", side)
    return " ".join(side.split()).lstrip("' ")


def _words(text: Text) -> str:
    """Empty too for a text with a hidden message, whose visible words may be honest."""
    if any(map(hidden_characters, fields(text))):
        return ""
    words = plain(_ANY_UNSEEN.sub("", " ".join(fields(text))))
    return f"\t{words}" if words.count(" ") + 1 >= _FEWEST_WORDS else ""
