"""Characters that a reader takes for a Latin letter."""

import json
import re
import unicodedata
from functools import cache
from importlib.resources import files

TWINS = {
    "a": "а", "c": "сϲ", "d": "ԁ", "e": "е", "g": "ɡ", "h": "һհ", "i": "і", "j": "јϳ", "l": "ӏ", "n": "ո",
    "o": "оοօ", "p": "р", "q": "ԛ", "s": "ѕ", "u": "ս", "v": "ѵ", "w": "ԝ", "x": "х", "y": "у",
    "A": "АΑ", "B": "ВΒ", "C": "С", "E": "ЕΕ", "H": "НΗ", "I": "ІΙ", "J": "Ј", "K": "КΚ", "M": "МΜ",
    "N": "Ν", "O": "ОΟ", "P": "РΡ", "S": "Ѕ", "T": "ТΤ", "X": "ХΧ", "Y": "ҮΥ", "Z": "Ζ",
}  # fmt: skip
"""For a Latin letter, the letters of other alphabets that most fonts draw the same."""

SIGNS = {
    "0": "o", "1": "ily", "2": "z", "3": "e", "4": "a", "5": "s", "6": "gb", "7": "t", "8": "b", "9": "g",
    "@": "ao", "$": "s", "!": "il", "¡": "i", "|": "li", "€": "e", "£": "el", "¢": "c", "+": "t", "×": "x",
}  # fmt: skip
"""For a digit or sign, the letters that people write it for, the likeliest first."""

CYRILLIC_SIGNS = {
    "0": "о", "1": "и", "3": "зе", "4": "ча", "6": "б", "7": "т", "8": "в", "9": "я",
    "@": "а", "$": "с", "€": "е",
}  # fmt: skip
"""The same for Cyrillic letters."""

_DECORATIVE = {
    "a": "ₐλคઞąꍏ", "b": "๒Ⴆꌃ", "c": "¢ƈ८ꉓ", "d": "∂ԃ๔ɖꀸ", "e": "ₑҽɛ૯ꍟ", "f": "ϝʄꎇ", "g": "ﻮɠ૭ꁅ", "h": "ₕђԋɧꃅ",
    "i": "ᵢเꀤ", "j": "ⱼנʝꀭ", "k": "ₖƙꀘ", "l": "ₗℓɭʅ꒒", "m": "ₘ๓ɱꂵ", "n": "ₙภɳŋꈤ", "o": "ₒ๏ơꂦ", "p": "ₚק℘ꉣ",
    "q": "ǫᑫϙꆰ", "r": "ᵣɾཞꋪ", "s": "ₛรʂꌗ", "t": "ₜՇƚɬ꓄", "u": "ᵤยųꀎ", "v": "ᵥשʋ۷ꃴ", "w": "ฬɯῳꅏ", "x": "ₓאҳꊼ",
    "y": "ץყꌩ", "z": "չȥʑꁴ",
    "A": "₳卂ᗩᴬ", "B": "฿乃ᗷᴮ", "C": "₵匚ᑕ", "D": "ᗪᴰ", "E": "乇ᗴᴱ", "F": "₣千ᖴ", "G": "₲Ꮆᘜᴳ", "H": "卄ᕼᴴ",
    "I": "丨ᴵ", "J": "ﾌᒍᴶ", "K": "₭Ҝᛕᴷ", "L": "ㄥᒪᴸ", "M": "₥爪ᗰᴹ", "N": "₦几ᑎᴺ", "O": "ㄖᗝᴼ", "P": "₱卩ᑭᴾ",
    "Q": "Ɋ", "R": "尺ᖇᴿ", "S": "₴丂ᔕ", "T": "₮ㄒ丅ᵀ", "U": "Ʉㄩᑌᵁ", "V": "ᐯⱽ", "W": "₩山ᗯᵂ", "X": "Ӿ乂᙭", "Y": "ㄚƳ",
    "Z": "乙ᘔ",
}  # fmt: skip
_ACCENTED = re.compile(r"LATIN (SMALL|CAPITAL) LETTER ([A-Z]) WITH")

ZERO_WIDTH = "\u200b\u200c\u200d\u2060"
"""Zero-width space, non-joiner, joiner and word joiner."""


@cache
def resemblances() -> dict[str, str]:
    """The Latin letter that a character resembles, closely or loosely. `scripts/derive_lookalikes.py` lists them."""
    table = json.loads((files(__package__) / "data/lookalikes.json").read_text(encoding="utf-8"))
    return {char: letter for source in (table, TWINS) for letter, chars in source.items() for char in chars}


@cache
def accented_letters() -> dict[str, str]:
    """The plain letter of each Latin one with an accent, a stroke or a hook."""
    codes = (*range(0xC0, 0x2B0), *range(0x1E00, 0x1F00), *range(0x2C60, 0x2C80))
    names = ((chr(code), _ACCENTED.match(unicodedata.name(chr(code), ""))) for code in codes)
    return {char: name[2] if name[1] == "CAPITAL" else name[2].lower() for char, name in names if name}


@cache
def decorations() -> dict[str, str]:
    """The Latin letter that generators of fancy text write a character for. Only a whole passage can show it."""
    decorative = {char: letter for letter, chars in _DECORATIVE.items() for char in chars}
    return {**accented_letters(), **resemblances(), **decorative}
