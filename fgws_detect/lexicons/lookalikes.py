"""Characters that a reader takes for a Latin letter."""

import json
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

ZERO_WIDTH = "\u200b\u200c\u200d\u2060"
"""Zero-width space, non-joiner, joiner and word joiner."""


@cache
def resemblances() -> dict[str, str]:
    """The Latin letters that a character resembles, the likeliest first. `scripts/derive_lookalikes.py` lists them."""
    table = json.loads((files(__package__) / "data/lookalikes.json").read_text(encoding="utf-8"))
    return {char: letters for letters, chars in table.items() for char in chars}
