"""Other forms of the same character."""

import re
import unicodedata
from collections.abc import Collection

from fgws_detect.errors import require
from fgws_detect.languages.steps.spans import occurrences
from fgws_detect.text import encodable
from fgws_detect.text.corrections import Correction, fix

# Full-width digits, the radicals of dictionaries, and characters that Unicode encodes twice.
_VARIANT = re.compile("[０-９\u2f00-\u2fd5\u3038-\u303a\uf900-\ufad9\U0002f800-\U0002fa1d]")
_KANA = re.compile("[ぁ-ゖァ-ヺ]")
_HAN = re.compile("[㐀-鿿\U00020000-\U0003134f]+")


def is_japanese(text: str) -> bool:
    """Chinese shop names borrow a の; Japanese has kana throughout."""
    kana = len(_KANA.findall(text))
    return kana > 1 and 8 * kana > len(text)


def find_variants(text: str) -> list[Correction]:
    plain = ((match, unicodedata.normalize("NFKC", match[0])) for match in _VARIANT.finditer(text))
    return [fix(match.span(), char, "variants") for match, char in plain if char != match[0]]


class Simplifier:
    """Traditional characters to simplified ones, by OpenCC's phrase tables."""

    def __init__(self, allow: Collection[str]) -> None:
        self._convert = require("opencc", "zh").OpenCC("t2s").convert
        self._allow = allow

    def __call__(self, text: str) -> list[Correction]:
        if self._convert(encodable(text)) == text or is_japanese(text):
            return []
        allowed = occurrences(self._allow, text)
        return [
            fix((at, at + 1), new, "traditional")
            for run in _HAN.finditer(text)
            for at, (old, new) in enumerate(zip(run[0], self._convert(run[0]), strict=False), run.start())
            if old != new and not allowed.touch(at, at + 1)
        ]
