"""Styled Latin letters: full-width, mathematical and enclosed forms, and letters under stacked marks."""

import unicodedata

from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.patterns import lazy_regex

_FULL_WIDTH = "Ａ-Ｚａ-ｚ"
_LIGATURES = r"\ufb00-\ufb06"
_STYLED = (
    rf"{_FULL_WIDTH}{_LIGATURES}\U0001D400-\U0001D6A3\u249c-\u24e9\U0001F110-\U0001F129\U0001F130-\U0001F149"
    r"\U0001F150-\U0001F169\U0001F170-\U0001F189ℂℊ-ℎℐ-ℓℕℙ-ℝℤℨℬℭℯ-ℱℳℴⅅ-ⅉ\u212a"
)
_DIGITS = r"０-９\U0001D7CE-\U0001D7FF"
_ANY_STYLED = lazy_regex(f"[{_STYLED}]")
_STYLED_WORD = lazy_regex(rf"(?:[A-Za-z0-9{_STYLED}{_DIGITS}](?![\ufe0f]))++")
_WIDE_SIGNS = lazy_regex(r"[\u3000！-／：-＠［-｀｛-～]++")
_EAST_ASIAN = lazy_regex(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_WIDE_LETTER = lazy_regex(f"[{_FULL_WIDTH}]")
_SPACED_OUT = lazy_regex(rf"[{_STYLED}](?:[ .][{_STYLED}]){{3}}")
# Three letters or more, or two of which neither is plain: 𝑥, ℝ, mℓ and d𝑥 are notation, and 🅰🅱 are emoji.
_DISGUISED = lazy_regex(
    rf"(?V1)[{_FULL_WIDTH}]|[A-Za-z{_STYLED}]{{3}}|[[{_STYLED}]--\p{{Emoji}}]{{2}}|[{_LIGATURES}]"
)


def find_styled(text: str) -> list[Correction]:
    if text.isascii() or not _ANY_STYLED.search(text):
        return []
    words = [match for match in _STYLED_WORD.finditer(text) if not match[0].isascii()]
    if not (any(_DISGUISED.search(match[0]) for match in words) or _SPACED_OUT.search(text)):
        return []
    if _WIDE_LETTER.search(text) and not _EAST_ASIAN.search(text):
        words += _WIDE_SIGNS.finditer(text)
    return sorted(fix(match.span(), "".join(map(_plain, match[0])), "styled") for match in words)


def _plain(char: str) -> str:
    if "\U0001f150" <= char <= "\U0001f189":  # white on black, which Unicode does not decompose
        return unicodedata.name(char)[-1]
    return unicodedata.normalize("NFKC", char).removeprefix("(").removesuffix(")") or chr(ord(char) - 0xFEE0)


_MARK = r"[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20e2\u20e4-\u20ff\ufe20-\ufe2f]"
_LINE = r"[\u0305\u0332-\u0338\u033f\u0347\u035f\u0488\u0489\u20d2\u20d3\u20dd-\u20e2\u20e4-\u20eb]"
_MARKS = lazy_regex(f"{_MARK}++")
_CHUNK = lazy_regex(r"\S++")
_DEFACED = lazy_regex(rf"\p{{Latin}}(?:{_MARK}{{3}}|{_MARK}{{0,2}}{_LINE})")
_MARKED_LETTER = lazy_regex(rf"\p{{Latin}}{_MARK}")
_LATIN_LETTER = lazy_regex(r"\p{Latin}")
_OTHER_LETTER = lazy_regex(r"(?V1)[\p{L}--\p{Latin}]")


def find_marks(text: str) -> list[Correction]:
    """Strip strokes and heaps of marks from Latin words. The accents of Vietnamese, Yoruba or IPA stay."""
    if text.isascii() or not _MARKS.search(text):
        return []
    found = []
    after_defaced = False
    for chunk in _CHUNK.finditer(text):
        # A stroke runs on through the spaces, digits and short words that follow.
        runs_on = after_defaced and bool(_MARKS.match(chunk[0])) and not _OTHER_LETTER.search(chunk[0])
        after_defaced = runs_on or _is_defaced(chunk[0])
        if after_defaced:
            found += [fix(match.span(), "", "marks") for match in _MARKS.finditer(text, *chunk.span())]
    return found


def _is_defaced(chunk: str) -> bool:
    letters = len(_LATIN_LETTER.findall(chunk))
    if _DEFACED.search(chunk):
        return letters > 1 or len(_MARKS.findall(chunk)) > 1 or len(chunk) > 3 + letters
    return 3 <= letters == len(_MARKED_LETTER.findall(chunk))
