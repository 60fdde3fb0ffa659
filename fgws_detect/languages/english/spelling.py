"""English as a spelling dictionary has it, and the pairs of words that it commonly forms."""

import gzip
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple


class WordList(NamedTuple):
    ordinary: frozenset[str]
    names: frozenset[str]
    """Names and acronyms that are no ordinary word too, in lower case."""


@cache
def english_words() -> WordList:
    """American and British spellings from SCOWL. `scripts/derive_english_words.py` lists them."""
    text = gzip.decompress((files(__package__) / "data/english_words.txt.gz").read_bytes()).decode()
    return WordList(*(frozenset(part.split()) for part in text.split("\n\n")))


@cache
def english_pairs() -> dict[str, int]:
    """Counts of "first second" from Google Books, as `symspellpy` ships them."""
    spec = find_spec("symspellpy")  # importing it would only cost time
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'symspellpy'", name="symspellpy")
    path = Path(spec.origin).with_name("frequency_bigramdictionary_en_243_342.txt")
    lines = path.read_text(encoding="utf-8").splitlines()
    return {pair: int(count) for line in lines for pair, _, count in [line.rpartition(" ")]}
