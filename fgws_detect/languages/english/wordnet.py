"""The WordNet table that ships with the package."""

import gzip
from functools import cache
from importlib.resources import files
from typing import Any

from fgws_detect.lexicons.wordnet_table import WordNet


class _Shipped(WordNet):
    def __reduce__(self) -> tuple[Any, ...]:
        # Keeps the table out of pickles and of scikit-learn's clones.
        return shipped_wordnet, ()


@cache
def shipped_wordnet() -> WordNet:
    """WordNet 3.0 without names, ethnic slurs and entries of more than two words."""
    packed = files(__package__).joinpath("data/wordnet.tsv.gz").read_bytes()
    return _Shipped(gzip.decompress(packed).decode())
