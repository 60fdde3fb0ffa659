"""Signs and letters slipped into words, words cut down to their initials, and characters drawn or split.

A cost says, in powers of ten, how much likelier the repair must make the phrase.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from fgws_detect.caching import bounded_cache
from fgws_detect.languages.chinese.characters import split_characters, words_by_initials
from fgws_detect.languages.chinese.ngrams import HAN
from fgws_detect.lexicons.frequencies import common_words
from fgws_detect.text.patterns import lazy_re


class Option(NamedTuple):
    replacement: str
    cost: float
    step: str


class Site(NamedTuple):
    """A stretch of the text, and what it might stand for."""

    start: int
    end: int
    options: tuple[Option, ...]


_BETWEEN = lazy_re(f"(?<=[{HAN}])(?:[^\\w\\r\\n]|_){{1,3}}(?=[{HAN}])")
# How much an honest writer's use of a sign between two characters speaks against its having been slipped in.
_SIGN_COSTS = {
    **dict.fromkeys("*#@_|^$＊＃＠｜", -3.0),
    **dict.fromkeys(" \u3000\t.~～", 1.6),
    **dict.fromkeys("-/\\+&·•—=%", 1.0),
    **dict.fromkeys("，,。！!？?、；;：:…", 4.5),
    **dict.fromkeys("“”‘’\"'（）()《》〈〉【】「」『』[]{}<>", math.inf),
}
_OTHER_SIGN_COST = 1.5


_SPACED_OUT = lazy_re(f"(?<![{HAN}])[{HAN}]([ \u3000.*_~·|#-])[{HAN}](?:\\1[{HAN}]){{2,14}}(?![{HAN}])")


# Capitals make words such as T恤 and 维C片, "b" stands for an obscenity, and "n" for a number.
_STRAY_LETTER = lazy_re(f"(?<=[{HAN}])[ac-mo-zX](?=[{HAN}])")
_STRAY_LETTER_COST = 0.0


def inserted_signs(text: str) -> Iterator[Site]:
    for match in _STRAY_LETTER.finditer(text):
        yield Site(*match.span(), (Option("", _STRAY_LETTER_COST, "inserted"),))
    if not _BETWEEN.search(text):
        return
    for match in _SPACED_OUT.finditer(text):
        yield Site(*match.span(), (Option(match[0][::2], 0.0, "inserted"),))
    for match in _BETWEEN.finditer(text):
        if match[0][0] in _DRAWN:
            continue
        cost = max(_SIGN_COSTS.get(sign, _OTHER_SIGN_COST) for sign in match[0])
        # A row of signs is a pause, or a name blanked out.
        yield Site(*match.span(), (Option("", cost + 1.5 * (len(match[0]) > 1), "inserted"),))


# An emoji, and the characters that it pictures or that sound like its name.
_PICTURES = """
    🐷猪 🐖猪 🐽猪 🐶狗 🐕狗 🐔鸡 🐓鸡 🐤鸡 🐴马妈 🐎马妈 🐮牛 🐂牛 🐢龟 🐟鱼 🐱猫 🐭鼠 🐀鼠
    🐑羊 🐯虎 🐲龙 🐍蛇 🐒猴 🐦鸟 🐺狼 🦊狐 🐻熊 🦆鸭 🐛虫 🐸蛙 💩屎粪 🥚蛋 👻鬼 💊药 🌿草操
    🌱草操 ☀日 🌞日 🌙月 💰钱 🔥火 💦水 💧水 🔪刀杀 🔫枪 💀死 🧠脑 👀眼 👄嘴 ✋手 🚗车 🍺酒
    🍚饭 🍉瓜 🌸花 🌶辣垃 🍐梨离 🍵茶 🚬烟 👴爷 👩女 👨男 🖊笔逼 🐧扣
"""
_DRAWN = {entry[0]: entry[1:] for entry in _PICTURES.split()}
_EMOJI = lazy_re(f"([{''.join(_DRAWN)}])\ufe0f?")
_EMOJI_COST = 0.0
_SPLIT_COST = 2.5


def emoji(text: str) -> Iterator[Site]:
    """An emoji next to the character that it pictures, as in 鸡蛋🥚, is only an ornament."""
    for match in _EMOJI.finditer(text):
        start, end = match.span()
        nearby = text[max(start - 3, 0) : start] + text[end : end + 2]
        if _HAN_NEARBY.search(nearby) and set(nearby).isdisjoint(match[1] + _DRAWN[match[1]]):
            yield Site(start, end, tuple(Option(char, _EMOJI_COST, "emoji") for char in _DRAWN[match[1]]))


def split(text: str) -> Iterator[Site]:
    table = split_characters()
    for at, pair in enumerate(map(str.__add__, text, text[1:])):
        if pair in table:
            yield Site(at, at + 2, (Option(table[pair], _SPLIT_COST, "split"),))


# Before a digit or a word such as 号 "size", letters name a size or a model.
_LETTERS = lazy_re("(?<![A-Za-z0-9])(?<![0-9] )[a-z]{2,8}(?![A-Za-z0-9]| ?[号码版型款牌]|系[统列])")
_HAN_NEARBY = lazy_re(f"[{HAN}]")
_INITIALS_COST = -0.5
# Insults that mean one thing whatever the context.
_SPELT_OUT = {"sb": "傻逼", "tmd": "他妈的"}
# The everyday abbreviations of forums, which hide nothing.
_SLANG = frozenset(
    """yyds xswl dbq zqsg nsdd tql bhys srds awsl pyq xjj xgg gkd ssfd dddd nbcs plmm bdjw yysy xdm jms yygq kswl kdl
    szd cpdd lz ls gg hh hhh hhhh emm emmm orz ky bs bt gf bf py wx vx zf zfb tb jd pdd ssr adc""".split()  # noqa: SIM905
)
# Latin that Chinese writers use as it is.
_LOANS = frozenset(
    """ok app wifi vip ktv kfc qq tv pc cpu gps dvd cd usb mm cm km kg ml ps pk vs ppt pdf diy spa bug ip id it
    no ms mr wc atm pos rmb lcd led hd nba ceo bbq xo hp lg tcl gb mb kb pm am sim adsl cbd mtv
    xs xl xxl xxxl xp sp ddr ssd hdd hdmi vga dpi fps rpg npc bgm cp dm gm mv dj nb ae pr lv sku gif jpg txt""".split()  # noqa: SIM905
)
# Curses, which no harmless word may replace.
_CURSES = frozenset("tm tnnd nmd nm nmsl cnm wcnm mmp mlgb md nc jb rnm".split())  # noqa: SIM905


def initials(text: str) -> Iterator[Site]:
    """Lower-case letters next to Chinese, as the initials of one word or of two."""
    for match in _LETTERS.finditer(text):
        letters, (start, end) = match[0], match.span()
        if _HAN_NEARBY.search(text, max(start - 2, 0), end + 2) and (options := _spelt_out(letters)):
            yield Site(start, end, options)


@bounded_cache
def _spelt_out(letters: str) -> tuple[Option, ...]:
    if letters in _SPELT_OUT:
        return (Option(_SPELT_OUT[letters], -math.inf, "initials"),)
    if letters in _LOANS | _SLANG | _CURSES or (len(letters) > 2 and letters in common_words("en")):
        return ()
    table = words_by_initials()
    # An honest string of letters is less likely the longer it is, and so are the words that it might stand for.
    cost = _INITIALS_COST - 1.4 * len(letters)
    options = [Option(word, cost, "initials") for word in table.get(letters, ())]
    for cut in range(2, len(letters) - 1):
        pairs = product(table.get(letters[:cut], ())[:12], table.get(letters[cut:], ())[:12])
        options += [Option(first + second, cost + 1, "initials") for first, second in pairs]
    return tuple(options)
