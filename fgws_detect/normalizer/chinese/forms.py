"""Other forms of the same character."""

import unicodedata
from collections.abc import Collection

from fgws_detect.languages.chinese.characters import simplified, variant_forms
from fgws_detect.languages.chinese.dictionary import is_within_word
from fgws_detect.normalizer.untouched import occurrences
from fgws_detect.text import encodable
from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.patterns import lazy_re

from .honest import SURNAMES, is_cantonese, is_japanese

# Full-width digits, the radicals of dictionaries, and characters that Unicode encodes twice.
_VARIANT = lazy_re("[０-９\u2f00-\u2fd5\u3038-\u303a\uf900-\ufad9\U0002f800-\U0002fa1d]")
_HAN = lazy_re("[㐀-鿿\U00020000-\U0003134f]+")
# OpenCC's Taiwanese table takes 著 for 着 after some of these, where it is zhù and stays.
_BEFORE_ZHU = frozenset("土显原名巨专编译论")
_CONTEXT = 3


def find_variants(text: str) -> list[Correction]:
    """Chinese keyboards give full-width digits, so those are no evidence of a disguise."""
    plain = ((match, unicodedata.normalize("NFKC", match[0])) for match in _VARIANT.finditer(text))
    return [
        fix(match.span(), char, "variants", is_evidence=not char.isdigit())
        for match, char in plain
        if char != match[0]
    ]


class Simplifier:
    """Traditional characters and old variants to simplified ones. Honest people write them, so none is evidence."""

    def __init__(self, allow: Collection[str]) -> None:
        self._allow = allow

    def __call__(self, text: str) -> list[Correction]:
        is_traditional = simplified(text) != encodable(text)
        if not (is_traditional or variant_forms().keys() & set(text)) or is_japanese(text):
            return []
        allowed = occurrences(self._allow, text)
        has_variants = not is_cantonese(text)
        return [
            fix((at, at + 1), new, "traditional", is_evidence=False)
            for run in _HAN.finditer(text)
            for converted in [_converted(run[0], is_traditional=is_traditional, has_variants=has_variants)]
            for at, (old, new) in enumerate(zip(run[0], converted, strict=False), run.start())
            if old != new and not allowed.touch(at, at + 1)
        ]


def _converted(run: str, *, is_traditional: bool, has_variants: bool) -> list[str]:
    """OpenCC's conversion, mended where a character has an honest use in simplified text too."""
    new = list(simplified(run))
    taiwanese = simplified(run, "tw2s") if is_traditional and "著" in run else run
    if not len(run) == len(new) == len(taiwanese):
        return list(run)
    for at, old in enumerate(run):
        if old not in "著乾" and not (has_variants and old in variant_forms()):
            continue
        before, after = "".join(new[max(at - _CONTEXT, 0) : at]), "".join(new[at + 1 : at + 1 + _CONTEXT])
        if old == "著":
            new[at] = old if before[-1:] in _BEFORE_ZHU else taiwanese[at]
        elif old == "乾":
            is_name = at > 0 and before[-1] in SURNAMES and not is_within_word(before, "干", after)
            new[at] = old if is_name else new[at]
        elif is_within_word(before, variant_forms()[old], after):
            new[at] = variant_forms()[old]
    return new
