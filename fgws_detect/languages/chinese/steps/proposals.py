"""Signs slipped into words, and words cut down to their initials.

A cost says, in powers of ten, how much likelier the repair must make the phrase.
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from fgws_detect.languages.chinese.characters import words_by_initials
from fgws_detect.languages.chinese.ngrams import HAN
from fgws_detect.languages.english.spelling import english_words


class Option(NamedTuple):
    replacement: str
    cost: float
    step: str


class Site(NamedTuple):
    """A stretch of the text, and what it might stand for."""

    start: int
    end: int
    options: tuple[Option, ...]


_BETWEEN = re.compile(f"(?<=[{HAN}])(?:[^\\w\\r\\n]|_){{1,3}}(?=[{HAN}])")
# How much an honest writer's use of a sign between two characters speaks against its having been slipped in.
_SIGN_COSTS = {
    **dict.fromkeys("*#@_|^$＊＃＠｜", -3.0),
    **dict.fromkeys(" \u3000\t.~～", 1.6),
    **dict.fromkeys("-/\\+&·•—=%", 1.0),
    **dict.fromkeys("，,。！!？?、；;：:…", 4.5),
    **dict.fromkeys("“”‘’\"'（）()《》〈〉【】「」『』[]{}<>", math.inf),
}
_OTHER_SIGN_COST = 1.5


_SPACED_OUT = re.compile(f"(?<![{HAN}])[{HAN}]([ \u3000.*_~·|#-])[{HAN}](?:\\1[{HAN}]){{2,14}}(?![{HAN}])")


def inserted_signs(text: str) -> Iterator[Site]:
    if not _BETWEEN.search(text):
        return
    for match in _SPACED_OUT.finditer(text):
        yield Site(*match.span(), (Option(match[0][::2], 0.0, "inserted"),))
    for match in _BETWEEN.finditer(text):
        cost = max(_SIGN_COSTS.get(sign, _OTHER_SIGN_COST) for sign in match[0])
        # A row of signs is a pause, or a name blanked out.
        yield Site(*match.span(), (Option("", cost + 1.5 * (len(match[0]) > 1), "inserted"),))


_LETTERS = re.compile("(?<![A-Za-z0-9])(?<![0-9] )[a-z]{2,8}(?![A-Za-z])")
_HAN_NEARBY = re.compile(f"[{HAN}]")
_INITIALS_COST = -0.5
# Set phrases that no word list has, or that mean one thing whatever the context.
_SLANG = {
    "yyds": "永远的神", "xswl": "笑死我了", "dbq": "对不起", "zqsg": "真情实感", "nsdd": "你说得对", "tql": "太强了",
    "tmd": "他妈的", "sb": "傻逼", "nb": "牛逼", "bhys": "不好意思", "srds": "虽然但是", "awsl": "啊我死了",
}  # fmt: skip
# Latin that Chinese writers use as it is.
_LOANS = frozenset(
    """ok app wifi vip ktv kfc qq tv pc cpu gps dvd cd usb mm cm km kg ml ps pk vs ppt pdf diy spa bug ip id it
    no ms mr wc atm pos rmb lcd led hd nba ceo bbq xo hp lg tcl gb mb kb pm am sim adsl cbd mtv""".split()  # noqa: SIM905
)


def initials(text: str) -> Iterator[Site]:
    """Lower-case letters next to Chinese, as the initials of one word or of two."""
    for match in _LETTERS.finditer(text):
        letters, (start, end) = match[0], match.span()
        if _HAN_NEARBY.search(text, max(start - 2, 0), end + 2) and (options := _spelt_out(letters)):
            yield Site(start, end, options)


@lru_cache(maxsize=2000)
def _spelt_out(letters: str) -> tuple[Option, ...]:
    if letters in _SLANG:
        return (Option(_SLANG[letters], -math.inf, "initials"),)
    if letters in _LOANS or (len(letters) > 2 and letters in english_words().ordinary):
        return ()
    table = words_by_initials()
    # An honest string of letters is less likely the longer it is, and so are the words that it might stand for.
    cost = _INITIALS_COST - 1.4 * len(letters)
    options = [Option(word, cost, "initials") for word in table.get(letters, ())]
    for cut in range(2, len(letters) - 1):
        pairs = product(table.get(letters[:cut], ())[:12], table.get(letters[cut:], ())[:12])
        options += [Option(first + second, cost + 1, "initials") for first, second in pairs]
    return tuple(options)
