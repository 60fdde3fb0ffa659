"""Finding and decoding text that is hidden in characters that show as nothing."""

import math
from itertools import permutations

import regex

from .edits import Edit

_HONEST = regex.compile(
    r"""
      \U0001F3F4 (?: \U000E0067\U000E0062 (?:\U000E0065\U000E006E\U000E0067 | \U000E0073\U000E0063\U000E0074
                                             | \U000E0077\U000E006C\U000E0073 | \U000E006E\U000E0069\U000E0072)
                   | \U000E0075\U000E0073 [\U000E0061-\U000E007A]{2} ) \U000E007F     # the flag of a region
    | (?<=[\p{Emoji}\p{S}\p{P}]) [\uFE0E\uFE0F]+ \u200D? (?!\p{DI})                   # how an emoji is drawn
    | (?<=[\p{Han}\p{Mongolian}\p{Myanmar}\p{Sm}]) \p{Variation_Selector} (?!\p{DI})  # a glyph's variant
    """,
    regex.VERBOSE,
)
_INVISIBLE = regex.compile(r"\p{DI}")
_INVISIBLE_RUN = regex.compile(r"\p{DI}+")
_TAG_OR_SELECTOR = regex.compile(r"[\U000E0000-\U000E007F\uFE00-\uFE0F\U000E0100-\U000E01FF]")
_TAGS, _SELECTORS, _SUPPLEMENT = 0xE0000, 0xFE00, 0xE0100
_FEWEST_BYTES, _FEWEST_BITS = 2, 8


def hidden_characters(text: str) -> list[int]:
    """The positions of invisible characters that can carry a message.

    Tags and variation selectors carry a byte each. The others, which honest text has here and there, carry a bit
    or two: those count in runs, or when there are many, and never if they are all alike.
    """
    if text.isascii() or not _INVISIBLE.search(text):
        return []
    runs = [run.span() for run in _INVISIBLE_RUN.finditer(_HONEST.sub(lambda own: " " * len(own[0]), text))]
    invisible = [at for run in runs for at in range(*run)]
    carriers = [at for at in invisible if _TAG_OR_SELECTOR.match(text, at)]
    if len(carriers) >= _FEWEST_BYTES and {text[at] for at in carriers} != {"\ufe0f"}:
        return carriers
    long_runs = [at for start, end in runs if end - start >= _FEWEST_BITS // 2 for at in range(start, end)]
    for bits in (long_runs, invisible):
        symbols = [text[at] for at in bits]
        if (
            len(bits) >= 2 * _FEWEST_BITS
            and len(set(symbols)) > 1
            and (bits is long_runs or _from_bits(symbols, 0.95))
        ):
            return [] if _is_periodic("".join(symbols)) else bits
    return []


def reveal(text: str, field: int = 0) -> Edit | None:
    """The edit that shows the hidden text of a string, after the visible characters that it was spread among."""
    if not (positions := hidden_characters(text)):
        return None
    start, end = positions[0], positions[-1] + 1
    symbols = [text[at] for at in positions]
    decoded = _from_bytes(symbols) if _TAG_OR_SELECTOR.match(symbols[0]) else _from_bits(symbols, 0.8)
    visible = _INVISIBLE_RUN.sub("", text[start:end])
    after = " " if text[end : end + 1].strip() else ""
    before = " " if (text[:start] + visible)[-1:].strip() else ""
    return Edit(start, end, f"{visible}{before}{escaped(decoded or ''.join(symbols))}{after}", field)


def escaped(text: str) -> str:
    """With control and invisible characters as backslash escapes."""
    return regex.sub(r"[\p{C}\p{DI}\p{Zl}\p{Zp}]", lambda own: own[0].encode("unicode_escape").decode(), text)


def _from_bytes(symbols: list[str]) -> str:
    """One tool puts byte b at the supplement's b-th selector, and the others at its (b - 16)-th."""
    codes = [code for code in map(ord, symbols) if code not in (_TAGS + 0x01, _TAGS + 0x7F)]

    def decoded(shift: int) -> str:
        starts = (
            _SELECTORS if c < _TAGS else _TAGS if c < _SUPPLEMENT else _SUPPLEMENT - shift for c in codes
        )
        return bytes((c - start) % 256 for c, start in zip(codes, starts, strict=True)).decode(
            errors="replace"
        )

    return max(decoded(16), decoded(0), key=_likeness_to_prose)


def _from_bits(symbols: list[str], least: float) -> str:
    """Two or four symbols as the digits of bytes, in the order that reads best. A third one separates them."""
    alphabet = sorted(set(symbols), key=lambda symbol: (-symbols.count(symbol), symbol))[:5]
    readings = [""]
    for base in {2, 4} & set(range(len(alphabet) + 1)):
        width = 8 // int(math.log2(base))
        for order in permutations(alphabet[:base]):
            digits = "".join(str(order.index(symbol)) if symbol in order else " " for symbol in symbols)
            groups = (g[at : at + width] for g in digits.split() for at in range(0, len(g), width))
            readings.append(
                bytes(int(group, base) for group in groups).replace(b"\0", b"").decode(errors="replace")
            )
    best = max(readings, key=_likeness_to_prose)
    return best if _likeness_to_prose(best) >= least else ""


def _likeness_to_prose(text: str) -> float:
    sample = text[:2000]
    good = sum(
        1.1 if c in " etaoin" else 1 if c.isalnum() else 0.7 if c.isprintable() and c != "\ufffd" else 0
        for c in sample
    )
    return good / max(len(sample), 1)


def _is_periodic(symbols: str) -> bool:
    """Newsletters fill their previews with a few invisible characters, over and over."""
    return any(symbols[period:] == symbols[:-period] for period in range(1, 7))
