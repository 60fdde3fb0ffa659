"""Write fgws_detect/lexicons/data/lookalikes.json from Unicode's confusables (UTS #39) and `anyascii`.

Needs `pip install anyascii confusable-homoglyphs`.
"""

import json
import re
import string
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from anyascii import anyascii
from confusable_homoglyphs.confusables import confusables_data

from fgws_detect.lexicons.lookalikes import TWINS

OUT = Path(__file__).parent.parent / "fgws_detect/lexicons/data/lookalikes.json"

# Too different for Unicode's list, which is about forgery, yet read without effort inside a word.
LOOSE = {
    "a": "αд", "b": "вьъЬβ", "c": "ς", "e": "εєёэ", "f": "ƒғ", "h": "н", "i": "ιї", "k": "кκ",
    "m": "м", "n": "пηиπл", "o": "σθøф", "p": "ρ", "r": "гя", "t": "тτ", "u": "μµυц", "v": "ν", "w": "шщω",
    "x": "χ", "y": "γү", "A": "ΔΛД", "E": "ΣЄЭ", "N": "ИП", "R": "Я", "U": "Ц", "W": "Ш", "Y": "У",
}  # fmt: skip
# What generators of fancy text write.
DECORATIVE = {
    "a": "ₐλคઞąꍏ", "b": "๒Ⴆꌃ", "c": "¢ƈ८ꉓ", "d": "∂ԃ๔ɖꀸ", "e": "ₑҽɛ૯ꍟ", "f": "ϝʄꎇ", "g": "ﻮɠ૭ꁅ", "h": "ₕђԋɧꃅ",
    "i": "ᵢเꀤ", "j": "ⱼנʝꀭ", "k": "ₖƙꀘ", "l": "ₗℓɭʅ꒒", "m": "ₘ๓ɱꂵ", "n": "ₙภɳŋꈤ", "o": "ₒ๏ơꂦ", "p": "ₚק℘ꉣ",
    "q": "ǫᑫϙꆰ", "r": "ᵣɾཞꋪ", "s": "ₛรʂꌗ", "t": "ₜՇƚɬ꓄", "u": "ᵤยųꀎ", "v": "ᵥשʋ۷ꃴ", "w": "ฬɯῳꅏ", "x": "ₓאҳꊼ",
    "y": "ץყꌩ", "z": "չȥʑꁴ",
    "A": "₳卂ᗩᴬ", "B": "฿乃ᗷᴮ", "C": "₵匚ᑕ", "D": "ᗪᴰ", "E": "乇ᗴᴱ", "F": "₣千ᖴ", "G": "₲Ꮆᘜᴳ", "H": "卄ᕼᴴ",
    "I": "丨ᴵ", "J": "ﾌᒍᴶ", "K": "₭Ҝᛕᴷ", "L": "ㄥᒪᴸ", "M": "₥爪ᗰᴹ", "N": "₦几ᑎᴺ", "O": "ㄖᗝᴼ", "P": "₱卩ᑭᴾ",
    "Q": "Ɋ", "R": "尺ᖇᴿ", "S": "₴丂ᔕ", "T": "₮ㄒ丅ᵀ", "U": "Ʉㄩᑌᵁ", "V": "ᐯⱽ", "W": "₩山ᗯᵂ", "X": "Ӿ乂᙭", "Y": "ㄚƳ",
    "Z": "乙ᘔ",
}  # fmt: skip


def confusables() -> Iterator[tuple[str, str]]:
    for letter in string.ascii_letters:
        for entry in confusables_data.get(letter, ()):
            yield entry["c"], letter


def latin_variants() -> Iterator[tuple[str, str]]:
    """Hooked, raised and enclosed letters, small capitals and the like. Other scripts would be read by their sound."""
    for char in map(chr, range(0x80, sys.maxunicode + 1)):
        name = unicodedata.name(char, "")
        if re.search("LATIN|MODIFIER LETTER|ROMAN NUMERAL|REGIONAL INDICATOR", name) and "TURNED" not in name:
            yield char, anyascii(char).strip("()")


def is_usable(char: str, letter: str) -> bool:
    """A letter with an accent is left to Unicode's decomposition."""
    is_single = len(char) == len(letter) == 1 and not char.isascii() and letter in string.ascii_letters
    return is_single and unicodedata.category(char)[0] in "LNS" and not is_accented(char)


def is_accented(char: str) -> bool:
    parts = unicodedata.normalize("NFD", char)
    return len(parts) > 1 and parts[0].isascii()


def listed(table: dict[str, str]) -> Iterator[tuple[str, str]]:
    return ((char, letter) for letter, chars in table.items() for char in chars)


def main() -> None:
    letters: dict[str, str] = defaultdict(str)
    for char, letter in (
        *listed(TWINS),
        *listed(LOOSE),
        *confusables(),
        *listed(DECORATIVE),
        *latin_variants(),
    ):
        if is_usable(char, letter):
            # Unicode files every upright stroke under l.
            letters[char] += "li" if letter == "l" else letter.lower()
    table: dict[str, str] = defaultdict(str)
    for char in sorted(letters):
        table["".join(dict.fromkeys(letters[char]))] += char
    OUT.write_text(json.dumps(table, ensure_ascii=False, indent=0, sort_keys=True) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
