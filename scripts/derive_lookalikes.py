"""Write fgws_detect/lexicons/data/lookalikes.json from Unicode's confusables (UTS #39) and character names.

Needs `pip install confusable-homoglyphs`.
"""

import json
import re
import string
import sys
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from confusable_homoglyphs.confusables import confusables_data

OUT = Path(__file__).parent.parent / "fgws_detect/lexicons/data/lookalikes.json"

# Too different for Unicode's list, which is about forgery, yet read without effort inside a word.
LOOSE = {
    "a": "αд", "b": "вьъЬβ", "c": "ς", "e": "εєёэ", "f": "ƒ", "h": "н", "i": "ιї", "k": "кκ",
    "m": "м", "n": "пηи", "o": "σ", "p": "ρ", "r": "гя", "t": "тτ", "u": "μµυц", "v": "ν", "w": "шщω",
    "x": "χ", "y": "γү", "A": "ΔΛД", "E": "ΣЄЭ", "N": "ИП", "R": "Я", "U": "Ц", "W": "Ш", "Y": "У",
}  # fmt: skip


def confusables() -> Iterator[tuple[str, str]]:
    for letter in string.ascii_letters:
        for entry in confusables_data.get(letter, ()):
            yield entry["c"], letter


def named_variants() -> Iterator[tuple[str, str]]:
    """Small capitals, raised letters and Roman numerals, which are also used in earnest."""
    for char in map(chr, range(0x80, sys.maxunicode + 1)):
        name = unicodedata.name(char, "")
        if match := re.fullmatch(r"(?:LATIN LETTER SMALL CAPITAL|MODIFIER LETTER SMALL) ([A-Z])", name):
            yield char, match[1].lower()
        elif re.search("ROMAN NUMERAL|SUPERSCRIPT LATIN", name):
            yield char, unicodedata.normalize("NFKC", char)


def is_usable(char: str, letter: str) -> bool:
    if len(char) != 1 or len(letter) != 1 or char.isascii() or not letter.isascii():
        return False
    right_to_left = unicodedata.bidirectional(char) in ("R", "AL", "AN")
    return unicodedata.category(char)[0] in "LN" and not right_to_left


def main() -> None:
    loose = ((char, letter) for letter, chars in LOOSE.items() for char in chars)
    letters = {c: a for c, a in (*confusables(), *named_variants(), *loose) if is_usable(c, a)}
    table = {a: "".join(sorted(c for c in letters if letters[c] == a)) for a in string.ascii_letters}
    OUT.write_text(json.dumps(table, ensure_ascii=False, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
