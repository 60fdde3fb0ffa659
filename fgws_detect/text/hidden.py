"""Finding and decoding text that is hidden in characters that show as nothing."""

import math
from collections import Counter
from itertools import pairwise, permutations

import regex

from fgws_detect.text.patterns import lazy_regex

from .edits import Edit, Edits
from .invisible import INVISIBLE, TAGS, stray_characters
from .samples import Text, fields

_SELECTORS, _SUPPLEMENT = 0xFE00, 0xE0100
_PRESENTATION = "\ufe0e\ufe0f"
_BYTE = lazy_regex(r"[\U000E0000-\U000E007F\uFE00-\uFE0F\U000E0100-\U000E01FF]")
_TAG = lazy_regex(r"[\U000E0000-\U000E007F]")
_BIT = lazy_regex(rf"(?!{_TAG.pattern}){INVISIBLE.pattern}")
_GLYPH_SELECTOR = lazy_regex(r"[\uFE00-\uFE0D\U000E0100-\U000E01FF]")
_ENCLOSED = lazy_regex(r"[\u202a\u202b\u2066-\u2068]\P{DI}++[\u202c\u2069]")  # as apps wrap names and numbers
_LETTER = lazy_regex(r"\p{L}")
# Twelve ideographs in a row that each have a variation selector, kana and punctuation aside. Names have only a few.
_ALL_VARIANTS = lazy_regex(r"(?:\p{UIdeo}\p{Variation_Selector}\P{UIdeo}{0,8}+){12}")
_FEWEST_BYTES, _FEWEST_BITS, _SHORTEST_RUN = 2, 16, 4
# The distinct letters that a decoded message needs, to rule out chance. It needs more if its carriers stand where
# Unicode allows them, as honest text has many of those.
_FEWEST_LETTERS, _FEWEST_LETTERS_IN_PLACE = 4, 7
_SAMPLE = 1024


def hidden_characters(text: str) -> list[int]:
    """The positions of the invisible characters that carry a message.

    Stray tags and variation selectors carry a byte each. Other strays, which honest text has here and there, carry
    a bit or two, and count in mixed runs. All the rest count only if they spell something.
    """
    if text.isascii() or not INVISIBLE.search(text):
        return []
    paired = {at for own in _ENCLOSED.finditer(text) for at in (own.start(), own.end() - 1)}
    invisible = [own.start() for own in _BIT.finditer(text) if own.start() not in paired]
    strays = [at for at in stray_characters(text) if at not in paired]
    return _bytes(text, strays) or _bits(text, strays, invisible)


def reveal(text: str, field: int = 0) -> Edit | None:
    """The edit that shows the hidden text of a string, after the visible characters that it was spread among."""
    if not (positions := hidden_characters(text)):
        return None
    start, end = positions[0], positions[-1] + 1
    visible = INVISIBLE.sub("", text[start:end])
    after = " " if text[end : end + 1].strip() else ""
    before = " " if (text[:start] + visible)[-1:].strip() else ""
    shown = escaped(_decoded(text, positions) or _symbols(text, positions))
    return Edit(start, end, f"{visible}{before}{shown}{after}", field)


def revealing(text: Text) -> Edits:
    """`reveal` for each side of a row."""
    return tuple(edit for at, side in enumerate(fields(text)) if (edit := reveal(side, at)))


def escaped(text: str) -> str:
    """With control and invisible characters as backslash escapes."""
    return regex.sub(r"[\p{C}\p{DI}\p{Zl}\p{Zp}]", lambda own: own[0].encode("unicode_escape").decode(), text)


def _bytes(text: str, strays: list[int]) -> list[int]:
    """The positions of a message in which each character is a byte."""
    carriers = [at for at in strays if _BYTE.match(text, at)]
    selectors = [own.start() for own in _GLYPH_SELECTOR.finditer(text)]
    if len(carriers) >= _FEWEST_BYTES and _symbols(text, carriers).strip(_PRESENTATION):
        # Part of a message may happen to be a real flag, or to fit the characters that it follows.
        found = {*carriers, *(own.start() for own in _TAG.finditer(text, carriers[0], carriers[-1]))}
        return sorted(found if found.isdisjoint(selectors) else found.union(selectors))
    is_crowded = len(set(_symbols(text, selectors))) > _FEWEST_LETTERS and _ALL_VARIANTS.search(text)
    return selectors if is_crowded or _spells(text, selectors, _FEWEST_LETTERS_IN_PLACE) else []


def _bits(text: str, strays: list[int], invisible: list[int]) -> list[int]:
    """The positions of a message in which each character is a bit or two."""
    presentation = [at for at in strays if text[at] in _PRESENTATION]
    in_runs = [at for run in runs(strays) if len(run) >= _SHORTEST_RUN for at in run]
    mixes_both = min(map(_symbols(text, presentation).count, _PRESENTATION)) > 1
    if len(presentation) >= _FEWEST_BITS // 2 and mixes_both:
        bits = presentation
    elif len(in_runs) >= _FEWEST_BITS and not _is_periodic(_symbols(text, in_runs)):
        bits = in_runs
    elif _spells(text, strays, _FEWEST_LETTERS):
        bits = strays
    else:
        bits = []
    # Bits that happen to stand where Unicode allows them are not strays, so try the wider sets of positions too.
    spread = invisible if _spells(text, invisible, _FEWEST_LETTERS_IN_PLACE) else bits
    if not bits:
        return spread
    own, symbols = set(bits), set(_symbols(text, bits))
    whole = [at for run in runs(invisible) if not own.isdisjoint(run) for at in run if text[at] in symbols]
    return max(bits, whole, spread, key=lambda choice: _likeness_to_prose(_decoded(text, choice[:_SAMPLE])))


def _symbols(text: str, positions: list[int]) -> str:
    return "".join([text[at] for at in positions])


def runs(positions: list[int]) -> list[list[int]]:
    """Ascending positions, in groups of neighbours."""
    starts = [index for index, at in enumerate(positions) if not index or positions[index - 1] != at - 1]
    return [positions[start:end] for start, end in pairwise([*starts, len(positions)])]


def _spells(text: str, positions: list[int], fewest_letters: int) -> bool:
    reading = _decoded(text, positions[:_SAMPLE]) if len(positions) >= _FEWEST_BITS else ""
    return len(set(reading)) >= fewest_letters and _likeness_to_prose(reading) >= 0.95


def _decoded(text: str, positions: list[int]) -> str:
    """The decoding that is most like prose. For bits, it is empty if none is like enough."""
    symbols = _symbols(text, positions)
    if symbols.strip(_PRESENTATION) and all(map(_BYTE.match, symbols)):
        return max(_from_bytes(symbols), key=_likeness_to_prose)
    readings = _from_gaps(text, positions) if len(set(symbols)) == 1 else _from_bits(symbols)
    best = max(readings, key=_likeness_to_prose, default="")
    return best if _likeness_to_prose(best) >= 0.8 else ""


def _from_bytes(symbols: str) -> list[str]:
    """Byte b is the supplement's (b - 16)-th selector, or its b-th. Sixteen selectors may be hexadecimal digits."""
    codes = [code for code in map(ord, symbols) if code not in (TAGS + 0x01, TAGS + 0x7F)]
    readings = []
    for shift in (16, 0):
        starts = (_SELECTORS if c < TAGS else TAGS if c < _SUPPLEMENT else _SUPPLEMENT - shift for c in codes)
        readings.append(bytes((c - start) % 256 for c, start in zip(codes, starts, strict=True)))
    if 8 <= max(digits := readings[-1], default=0) < 16:  # names use only the first few selectors
        readings.append(bytes(16 * high + low for high, low in zip(digits[::2], digits[1::2], strict=False)))
    return [reading.decode(errors="replace") for reading in readings]


def _from_bits(symbols: str) -> list[str]:
    """Two or four symbols as the digits of bytes, in each order. A third one separates them."""
    alphabet = [symbol for symbol, _ in Counter(sorted(symbols)).most_common()]
    readings = []
    for base in {2, 4} & set(range(len(alphabet) + 1)):
        for order in permutations(alphabet[:base]):
            digits = dict.fromkeys(alphabet, " ") | dict(zip(order, "0123", strict=False))
            readings.append(_from_digits(symbols.translate(str.maketrans(digits)), base))
    return readings


def _from_gaps(text: str, positions: list[int]) -> list[str]:
    """Each visible character, or each letter, is a 1 if the symbol follows it. Up to two leading zeros are lost."""
    readings, ones = [], set(positions)
    shown = [at for at in range(max(positions[0] - 1, 0), positions[-1]) if at not in ones]
    for places in (shown, [at for at in shown if _LETTER.match(text, at)]):
        bits = "".join(["01"[at + 1 in ones] for at in places])
        for digits in (bits, "0" + bits, "00" + bits):
            readings.append(_from_digits(digits + "0" * (-len(digits) % 8), 2, zero=b"\0"))
    return readings


def _from_digits(digits: str, base: int, zero: bytes = b"") -> str:
    """Zero bytes are dropped by default, as UTF-16 has one beside each Latin letter."""
    width = 8 // int(math.log2(base))
    groups = (group[at : at + width] for group in digits.split() for at in range(0, len(group), width))
    return bytes(int(group, base) for group in groups).replace(b"\0", zero).decode(errors="replace")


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
