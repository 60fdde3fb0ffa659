"""How common each word of a language is, and each pair of words, as arrays."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .hashing import LONGEST, Hashes, HashIndex, hash_of, pair_hash
from .spelling import SpellingIndex

# Words down to this Zipf value are also kept in a dictionary. They are a tenth of a large list, and 95% of any text.
_COMMON = 2.6
_RECENT_WORDS = 2**14


class WordList(Mapping[str, float]):
    """Zipf values of lower-case words, from the commonest down: log10 of a word's uses in a billion.

    The mapping iterates over the first `size` of `lines`. The rest are other spellings, or words with a value of 0.

    Examples
    --------
    >>> words = WordList.of({"rare": 1.5, "the": 7.7})
    >>> list(words), words["rare"], words.get("xyzzy", 0.0)
    (['the', 'rare'], 1.5, 0.0)
    """

    def __init__(self, lines: str, zipfs: NDArray[np.float64], size: int | None = None) -> None:
        self.size = int(np.count_nonzero(zipfs)) if size is None else size
        self.index, self.zipfs = SpellingIndex(lines), zipfs
        self._rare = lru_cache(_RECENT_WORDS)(self._search)

    @classmethod
    def of(cls, zipfs: Mapping[str, float]) -> "WordList":
        if isinstance(zipfs, WordList):
            return zipfs
        words = sorted(zipfs, key=zipfs.__getitem__, reverse=True)
        return WordList("\n".join(words), np.array([zipfs[word] for word in words] or [0.0]))

    def commonest(self, least: float) -> list[str]:
        """The words whose Zipf value is at least `least`."""
        return self.index.first(int(np.count_nonzero(self.zipfs[: self.size] >= least)))

    @cached_property
    def common(self) -> dict[str, float]:
        words = self.commonest(_COMMON)
        return dict(zip(words, self.zipfs[: len(words)].tolist(), strict=True))

    def get(self, word: str, default: Any = None) -> Any:
        return self.common.get(word) or (len(word) < LONGEST and self._rare(word)) or default

    def zipfs_of(self, hashes: Hashes) -> NDArray[np.float64]:
        """With 0 for a word that is absent."""
        ids = self.index.ids.find(hashes)
        return np.asarray(self.zipfs[ids] * (ids >= 0))

    def id_of(self, word: str) -> int:
        number = self.index.ids.find_one(hash_of(word))
        return number if number >= 0 and self.index.word(number) == word else -1

    def _search(self, word: str) -> float:
        number = self.id_of(word)
        return self.zipfs.data[number] if number >= 0 else 0.0

    def __getitem__(self, word: str) -> float:
        if zipf := self.get(word):
            return zipf
        raise KeyError(word)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.get(word) is not None

    def __iter__(self) -> Iterator[str]:
        return map(self.index.word, range(len(self)))

    def __len__(self) -> int:
        return self.size


class PairCounts:
    """How often one word follows another, by their `pair_hashes`."""

    def __init__(self, hashes: Hashes, counts: NDArray[Any]) -> None:
        self._index, self._counts = HashIndex(hashes), np.append(counts, 0.0)
        self.total = float(counts.sum())
        self.least = float(counts.min()) if len(counts) else 1.0

    def get(self, hashes: Hashes) -> NDArray[np.float64]:
        return np.asarray(self._counts[self._index.find(hashes)])

    def count(self, first: str, second: str) -> float:
        return self._counts.data[self._index.find_one(pair_hash(first, second))]
