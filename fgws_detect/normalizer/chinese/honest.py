"""What looks like a disguise to a model of standard Chinese, and is none: other languages, names and insults."""

from collections.abc import Iterator
from functools import cache
from itertools import product

from fgws_detect.languages.chinese.characters import characters
from fgws_detect.languages.chinese.dictionary import is_within_word
from fgws_detect.languages.chinese.ngrams import HAN
from fgws_detect.lexicons.offensive import offensive_words
from fgws_detect.text.patterns import lazy_re

_KANA = lazy_re("[ぁ-ゖァ-ヺ]")
_CANTONESE = lazy_re("[唔嘅咗喺嚟嘢冇啲哋佢咁噉睇攞揾搵乜嘥嗰啱咩喇啩㗎嚿谂攰]")

SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟谭陆汪范"
    "金石廖贾夏韦傅方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔汤康易乔赖文施洪柯"
)
_TITLES = (
    "先生|女士|小姐|老师|师傅|经理|店长|老板|医生|教授|主任|同学|同事|阿姨|律师|司机|队长|校长|局长|书记"
)
_ROLES = (
    f"{_TITLES}|作者|导演|演员|主播|记者|客服|骑手|服务员|送餐员|快递员|朋友|领班|名叫|我叫|他叫|她叫|叫做"
)
_SHOPS = "这家|那家|这个牌|这个品牌|品牌|旗舰店|专卖店|公司|集团"
_NAMES = [
    lazy_re(pattern)
    for pattern in (
        f"(?:{_ROLES})([{SURNAMES}][{HAN}]{{1,2}})",
        f"([{SURNAMES}][{HAN}]{{0,2}})(?:{_TITLES})",
        # The name of a shop or a brand is often a pun on a set phrase.
        f"(?:^|[^{HAN}]|[在去到是])((?:(?![我你他她很太挺最常别])[{HAN}]){{3,5}})(?:{_SHOPS})",
        f"(?:店名|店叫|名叫|名为|叫做|牌子是|品牌是)[叫是]?([{HAN}]{{2,4}})",
        f"[《「『“【]([{HAN}]{{2,8}})[》」』”】]",
    )
]
# These offend alone, or in coinages that no list has.
_CRUDE = frozenset("逼屌屄肏婊嫖贱傻蠢骚屎屁艹")


def is_japanese(text: str) -> bool:
    """Chinese shop names borrow a の; Japanese has kana throughout."""
    kana = len(_KANA.findall(text))
    return kana > 1 and 8 * kana > len(text)


def is_cantonese(text: str) -> bool:
    found = _CANTONESE.findall(text)
    return bool(found) and len(text) < (25 * len(found) if len(set(found)) > 1 else 10)


def names(text: str) -> Iterator[tuple[int, int]]:
    """What a title, a word such as "this shop" or quotation marks show to be a name."""
    return (match.span(1) for pattern in _NAMES for match in pattern.finditer(text))


def may_be_name(text: str, at: int) -> bool:
    """Whether a character is a surname that is part of no word, or one of the two after such a surname."""
    return any(
        text[own] in SURNAMES
        and not is_within_word(text[max(own - 3, 0) : own], text[own], text[own + 1 : own + 4])
        for own in range(max(at - 2, 0), at + 1)
    )


def insults(before: str, typed: str, after: str) -> set[str]:
    """The insults that have a part in `typed`, as written or by sound, and its crude characters."""
    text = before + typed + after
    found = set(_CRUDE.intersection(typed))
    for size in (2, 3):
        for start in range(max(len(before) - size + 1, 0), min(len(before + typed), len(text) - size + 1)):
            for sounds in product(*map(_syllables, text[start : start + size])):
                found.update(_insults_by_sound().get(sounds, ()))
    return found


def _syllables(char: str) -> list[str]:
    entry = characters().get(char)
    return [reading[:-1] for reading in entry.readings] if entry else [char]


@cache
def _insults_by_sound() -> dict[tuple[str, ...], list[str]]:
    table: dict[tuple[str, ...], list[str]] = {}
    for word in offensive_words("zh").narrow:
        table.setdefault(tuple(_syllables(char)[0] for char in word), []).append(word)
    return table
