"""What a word may have been before an attack: a synonym, or a word that is spelt nearly like it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from fgws_detect.arrays import Floats, Indices
from fgws_detect.languages import Language
from fgws_detect.lexicons.hashing import Hashes, HashIndex, hashes_of, pair_hashes
from fgws_detect.lexicons.word_list import WordList
from fgws_detect.text.numbering import first_uses

_LONGEST_WORD = 24
_RARE_ZIPF = 3.5  # a commoner word is not taken for a typo
_COMMON_ZIPF = 2.5
_TYPO_CHANCE = 0.1  # against a synonym of the same frequency


class Originals(NamedTuple):
    """An entry for each possible original of each of some words."""

    owners: Indices
    """The position of the word that it may have become."""
    hashes: Hashes
    chances: Floats
    """How readily an attack makes that change."""
    zipfs: Floats
    ids: Indices
    """In the language's word list, where equally common words are in alphabetical order."""


@dataclass(frozen=True)
class OriginalFinder:
    """The last two options are how a detector of format 1 was fitted."""

    language: Language
    own: Mapping[str, str]
    """For a word, the original that the user's own thesaurus or neighbours give."""
    ascii_typos: bool = False
    """Whether typos are only of ASCII words, whatever the language."""
    offensive_synonyms: bool = False
    """Whether a harmless word may stand for its offensive synonym."""

    def find(self, words: Sequence[str], hashes: Hashes, zipfs: Floats) -> Originals:
        """For lower-case words, with their hashes and Zipf values."""
        stop_words = self.language.stop_words
        is_open = np.array([len(word) <= _LONGEST_WORD and word not in stop_words for word in words])
        owners, synonyms, is_offensive = self.language.all_own_synonyms(words, hashes)
        kept = is_open[owners] & (self.offensive_synonyms | ~is_offensive)
        typos = self._near_spellings(words, np.flatnonzero(is_open & (zipfs < _RARE_ZIPF)).tolist())
        own = [at for at, word in enumerate(words) if word in self.own]
        parts = [
            (np.array(own, np.intp), hashes_of([self.own[words[at]] for at in own])),
            (owners[kept], synonyms[kept]),
            *((typed, listed.index.hashes[ids]) for typed, listed, ids in typos),
        ]
        owners, found = map(np.concatenate, zip(*parts, strict=True))
        places = np.arange(len(owners))
        chances = np.where(places < len(own) + len(parts[1][0]), 1.0, _TYPO_CHANCE)
        zipfs, ids = self._listed(found)
        is_word = (zipfs > 0) & (found != hashes[owners]) & (self._stop_words.find(found) < 0)
        (kept,) = (is_word | (places < len(own))).nonzero()
        # A word that several sources give counts once, as the first of them gives it.
        keys = pair_hashes(owners[kept].astype(np.uint64), found[kept])
        kept = kept[first_uses(keys) == np.arange(len(keys))]
        return Originals(owners[kept], found[kept], chances[kept], zipfs[kept], ids[kept])

    def common_spellings(self, words: Sequence[str], positions: list[int]) -> tuple[Indices, list[str]]:
        """The common words that are one slip away from those at `positions`, and the position that each is for."""
        positions_found, spellings = [np.zeros(0, np.intp)], []
        for owners, listed, ids in self._near_spellings(words, positions):
            is_common = listed.zipfs[ids] >= _COMMON_ZIPF
            positions_found.append(owners[is_common])
            spellings += listed.index.words(ids[is_common])
        return np.concatenate(positions_found), spellings

    def spellings(self, originals: Hashes) -> list[str]:
        """Of originals, from their hashes."""
        found = list(map(self._own_spellings.get, originals.tolist(), repeat("")))
        for listed in self.language.word_lists:
            (places,) = ((ids := listed.index.ids.find(originals)) >= 0).nonzero()
            for at, word in zip(places.tolist(), listed.index.words(ids[places]), strict=True):
                found[at] = word
        return found

    def state(self) -> dict[str, bool]:
        return {"ascii_typos": self.ascii_typos, "offensive_synonyms": self.offensive_synonyms}

    def _near_spellings(
        self, words: Sequence[str], positions: list[int]
    ) -> Iterator[tuple[Indices, WordList, Indices]]:
        by_alphabet = defaultdict(list)
        for at in positions:
            word = words[at]
            alphabet = (
                ascii_lowercase * word.isascii() if self.ascii_typos else self.language.alphabet_of(word)
            )
            if alphabet:
                by_alphabet[alphabet].append(at)
        for alphabet, own in by_alphabet.items():
            for listed in self.language.word_lists:
                owners, ids = listed.index.one_slip_away([words[at] for at in own], alphabet)
                yield np.array(own)[owners], listed, ids

    def _listed(self, hashes: Hashes) -> tuple[Floats, Indices]:
        """Each word's Zipf value and id in the language that uses it most."""
        zipfs, ids = np.zeros(len(hashes)), np.zeros(len(hashes), np.intp)
        for listed in self.language.word_lists:
            own = listed.index.ids.find(hashes)
            is_higher = (own >= 0) & (listed.zipfs[own] > zipfs)
            zipfs, ids = np.where(is_higher, listed.zipfs[own], zipfs), np.where(is_higher, own, ids)
        return zipfs, ids

    @cached_property
    def _stop_words(self) -> HashIndex:
        return HashIndex(hashes_of(list(self.language.stop_words)))

    @cached_property
    def _own_spellings(self) -> dict[int, str]:
        words = list(set(self.own.values()))
        return dict(zip(hashes_of(words).tolist(), words, strict=True))
