"""Chinese characters that sound or look alike, and their other forms. `scripts/derive_chinese_*` make the tables."""

import gzip
from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from fgws_detect.errors import require
from fgws_detect.text import encodable

SEPARATORS = "* _-.~/|·#"
"""What people put inside a word to break it up."""


class Character(NamedTuple):
    rank: int
    """0 for the commonest character."""
    readings: tuple[str, ...]
    """Pinyin with the tone as a last digit, such as "hao3", the usual reading first."""
    glyphs: str
    """The characters that a reader would take for it, the closest first."""
    distant_glyphs: str
    """Those that resemble it less closely."""


def _rows(name: str) -> list[list[str]]:
    text = gzip.decompress((files(__package__) / "data" / name).read_bytes()).decode()
    return [line.split("\t") for line in text.splitlines()]


@cache
def characters() -> dict[str, Character]:
    """The simplified characters of GB 2312, the commonest first."""
    return {
        char: Character(rank, tuple(readings.split()), *glyphs)
        for rank, (char, readings, *glyphs) in enumerate(_rows("chinese_characters.tsv.gz"))
    }


@cache
def _by_syllable() -> dict[str, list[str]]:
    table = defaultdict(list)
    for char, entry in characters().items():
        for syllable in dict.fromkeys(reading[:-1] for reading in entry.readings):
            table[syllable].append(char)
    return dict(table)


@cache
def sounding_like(reading: str) -> tuple[str, ...]:
    """The characters read as this syllable. Common ones come first, and the same tone counts as commoner."""
    table = characters()

    def order(char: str) -> int:
        return table[char].rank * (1 if reading == table[char].readings[0] else 3)

    return tuple(sorted(_by_syllable().get(reading[:-1], ()), key=order))


@cache
def words_by_initials() -> dict[str, list[str]]:
    """For pinyin initials such as "zd", the common words that have them, the commonest first."""
    return {initials: words.split() for initials, words in _rows("chinese_initials.tsv.gz")}


@cache
def variant_forms() -> dict[str, str]:
    """For a character outside the standard, such as 凖, the common one that it may stand for."""
    return {row[0]: row[1] for row in _rows("chinese_variants.tsv.gz")}


@cache
def split_characters() -> dict[str, str]:
    """For a left and a right part, such as 女子, the character that they make."""
    return {row[0]: row[1] for row in _rows("chinese_splits.tsv.gz")}


@cache
def _converter(direction: str) -> Any:
    return require("opencc", "zh").OpenCC(direction)


def simplified(text: str, table: str = "t2s") -> str:
    """The text in simplified characters, by one of OpenCC's conversion tables."""
    return _converter(table).convert(encodable(text))
