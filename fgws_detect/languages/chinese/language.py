"""Chinese: jieba's segmenter and tagger. Synonyms need HowNet or embedding neighbours from the user."""

from collections.abc import Sequence

from fgws_detect.errors import require
from fgws_detect.languages.base import Language
from fgws_detect.lexicons.offensive import offensive_words
from fgws_detect.lexicons.thesaurus import PartOfSpeech
from fgws_detect.text import Word, encodable
from fgws_detect.text.spans import open_spans

from .characters import simplified

_NEGATIONS = "不 没 没有 无 非 未 别 莫 勿 不是 不要 不会 不能 不太 不够 不怎么 并非 毫无 从不 绝不"
_FUNCTION_WORDS = """
    的 地 得 了 着 过 吗 呢 吧 啊 呀 哦 嘛 啦 是 在 有 和 与 及 或 而 但 但是 可是 不过 而且 因为 所以 如果 虽然
    就 都 也 还 又 才 再 很 太 更 最 把 被 给 对 从 向 到 为 以 于 之 我 你 他 她 它 我们 你们 他们 她们 它们
    这 那 这个 那个 这些 那些 这样 那样 这里 那里 什么 怎么 一 个 一个 些 会 能 要 可以
"""
_OPEN_CLASSES: dict[str, PartOfSpeech] = {"n": "NOUN", "v": "VERB", "a": "ADJ", "d": "ADV"}
_NAMES = ("nr", "ns", "nt", "nz")

# Listed characters that are harmless within a word, such as 性 in 性格.
_ONLY_ALONE = frozenset("性奶乳卵幹滚娘柒")


class Chinese(Language):
    code = "zh"
    has_spaces = False
    alphabet = ""
    calibration_recipes = ("chinese",)
    negations = frozenset(_NEGATIONS.split())
    stop_words = frozenset(_FUNCTION_WORDS.split()) | negations

    def __init__(self) -> None:
        self._jieba = require("rjieba", "zh")

    def is_offensive(self, word: str) -> bool:
        word, listed = simplified(word), offensive_words("zh").narrow
        return word in listed or any(len(entry) > 1 and entry in word for entry in listed)

    def may_offend(self, word: str) -> bool:
        plain = simplified(word.lower())
        return super().may_offend(plain) or any(
            entry in plain for entry in offensive_words("zh").wide - _ONLY_ALONE
        )

    def segment(self, text: str, field: int = 0) -> list[Word]:
        return [
            Word(offset + start, offset + end, token, field)
            for offset, stop in open_spans(text)
            for token, start, end in self._jieba.tokenize(encodable(text[offset:stop]))
            if token[0].isalnum()
        ]

    def tags(self, text: str, words: Sequence[Word]) -> list[str]:
        """jieba's tags, such as n, v, a and d."""
        tag_at = {}
        for position, stop in open_spans(text):
            for token, tag in self._jieba.tag(encodable(text[position:stop])):
                tag_at[position] = tag
                position += len(token)
        return [tag_at.get(word.start, "x") for word in words]

    def part_of_speech(self, tag: str) -> PartOfSpeech | None:
        return None if tag.startswith(_NAMES) else _OPEN_CLASSES.get(tag[:1])
