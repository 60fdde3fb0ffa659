"""English words, spellings, synonyms and word pairs, as `scripts/derive_english_arrays.py` ships them."""

from functools import cache, cached_property
from pathlib import Path

import numpy as np

from fgws_detect.arrays import Indices
from fgws_detect.lexicons.hashing import pair_hashes
from fgws_detect.lexicons.word_list import PairCounts, WordList


@cache
def _array(name: str) -> np.ndarray:
    with np.load(Path(__file__).with_name("data") / "english.npz") as arrays:
        return np.asarray(arrays[name])


class EnglishWords(WordList):
    """Each array is read when it is first needed. Those of flags and counts have an entry for each word's id."""

    def __init__(self) -> None:
        super().__init__(_array.__wrapped__("words").tobytes().decode(), _array("centizipfs") / 100)

    @property
    def is_ordinary(self) -> np.ndarray:
        """Whether SCOWL has a word in lower case, in American or British spelling."""
        return _array("is_ordinary")

    @property
    def is_name(self) -> np.ndarray:
        """Whether SCOWL has it only as a name or an acronym."""
        return _array("is_name")

    @property
    def is_offensive(self) -> np.ndarray:
        return _array("is_offensive")

    @cached_property
    def ordinary(self) -> frozenset[str]:
        return frozenset(self.index.where(self.is_ordinary))

    @cached_property
    def pairs(self) -> PairCounts:
        first, second = self.index.hashes[_array.__wrapped__("pairs")]
        return PairCounts(pair_hashes(first, second), _array.__wrapped__("pair_counts").astype(float))

    @cached_property
    def _synonym_ends(self) -> Indices:
        return _array("synonym_counts").cumsum(dtype=np.intp)

    def synonyms(self, word: str) -> list[str]:
        """WordNet's one-word synonyms, inflected as `word` is."""
        _, ids = self.synonym_ids(np.array([self.id_of(word)]))
        return self.index.words(ids)

    def synonym_ids(self, ids: Indices) -> tuple[Indices, Indices]:
        """For each synonym of many words, its word's position in `ids` and its own id. An id of -1 has none."""
        counts = _array("synonym_counts")[ids] * (ids >= 0)
        owners = np.arange(len(ids)).repeat(counts)
        places = np.arange(len(owners)) + (self._synonym_ends[ids] - counts.cumsum())[owners]
        return owners, _array("synonyms")[places]


english_words = cache(EnglishWords)
