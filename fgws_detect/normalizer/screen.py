"""Ruling out, for many texts at once, those that no step would change. Most have only known words and punctuation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, groupby, repeat
from operator import contains

import numpy as np
from numpy.typing import NDArray

from fgws_detect.lexicons.hashing import LONGEST, POWERS, HashIndex, Indices, hashes_of
from fgws_detect.text.batch import Batch, Floats

from .lexicon.base import LEAST_PLAIN, ONE_BILLION, Lexicon
from .scan import Scan, has_signs
from .words.split import LEAST_GAIN, MOST_PIECES, PROPER_PIECES_COST, RARE_PIECE, SPLIT_COST

_FEWEST_CHARACTERS = 1_000  # for which the arrays are worth their fixed cost
_CHARACTERS_AT_ONCE = 2**19
_PROBES_AT_ONCE = 2**12


class Screen:
    """It may let an ordinary text through, but never holds back one that a step would change."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def scan(self, text: str) -> Scan:
        tokens = self._lexicon.tokens(text)
        cuts = (
            self._survey(Batch([text], [tokens]))[1].get(0, []) if len(text) >= _FEWEST_CHARACTERS else None
        )
        return Scan(text, self._lexicon, tokens, has_signs(text), cuts)

    def odd_rows(
        self, texts: Sequence[str], rows: list[int], batch: Batch | None
    ) -> Iterator[dict[int, Scan]]:
        """Those of `rows` that the steps must read, in groups. `batch` has the words of all `texts`, if given."""
        if len(rows) < 2 or sum(map(len, texts)) < _FEWEST_CHARACTERS:
            yield {row: self.scan(texts[row]) for row in rows}
            return
        with_signs = {row for row in rows if has_signs(texts[row])}
        if batch and self._lexicon.shares_words:
            yield self._scans(batch, {row: row for row in rows if row not in with_signs}, with_signs)
            rows = sorted(with_signs)
        ends = dict(zip(rows, accumulate(len(texts[row]) for row in rows), strict=True))
        for _, group in groupby(rows, lambda row: ends[row] // _CHARACTERS_AT_ONCE):
            places = {row: place for place, row in enumerate(group)}
            own = Batch([texts[row] for row in places], [self._lexicon.tokens(texts[row]) for row in places])
            yield self._scans(own, places, with_signs)

    def _scans(self, batch: Batch, places: dict[int, int], with_signs: set[int]) -> dict[int, Scan]:
        """`places` says where in `batch` each row is."""
        has_unknown, cuts = self._survey(batch)
        return {
            row: Scan(
                str(batch.texts[at]), self._lexicon, batch.documents[at], row in with_signs, cuts.get(at, [])
            )
            for row, at in places.items()
            if has_unknown[at] or at in cuts or row in with_signs
        }

    def _survey(self, batch: Batch) -> tuple[list[float], dict[int, list[range]]]:
        """How many unknown tokens each text has, and the `Scan.cuts` of those that have any."""
        known = np.fromiter(map(self._lexicon.words.__contains__, batch.words), bool, len(batch.words))
        cuts = defaultdict(list)
        for firsts, size in self._cuts(batch, known):
            firsts = firsts[batch.owners[firsts] == batch.owners[firsts + size - 1]]
            rows = batch.owners[firsts]
            for row, first in zip(rows.tolist(), (firsts - batch.starts[rows]).tolist(), strict=True):
                cuts[row].append(range(first, first + size))
        return batch.total(~known[batch.ids]).tolist(), cuts

    def _cuts(self, batch: Batch, known: NDArray[np.bool_]) -> Iterator[tuple[Indices, int]]:
        """Where runs of so many tokens start that may be the pieces of a word. They are joined as hashes."""
        lexicon, words, ids = self._lexicon, batch.words, batch.ids
        index, listed = self._common_words
        hashes, lengths = hashes_of(words), np.fromiter(map(len, words), np.intp, len(words))
        positions = index.find(hashes)
        # Bounds of what the step "split" works out: no frequency is too high, and no fragment is left out.
        zipfs = np.where(positions < 0, np.minimum(0.8, 3.8 - 0.6 * lengths), listed[positions])
        is_fragment = ~known | (zipfs < 4)
        for at in np.flatnonzero(~is_fragment & (lengths < 4)).tolist():
            is_fragment[at] = not lexicon.is_plain_word(words[at])
        hashes, shifts = hashes[ids], POWERS[np.minimum(lengths, LONGEST) - 1][ids]
        zipfs, is_fragment = zipfs[ids], is_fragment[ids].view(np.int8)

        # "b a d". A letter may have a clitic.
        is_letter = ((lengths == 1) | np.fromiter(map(contains, words, repeat("'")), bool))[ids]
        yield np.flatnonzero(is_letter[:-2] & is_letter[1:-1] & is_letter[2:]), 3
        # "wonder ful"
        joined, apart, fragments = hashes, zipfs, is_fragment
        for more in range(1, MOST_PIECES):
            joined = hashes[:-more] + shifts[:-more] * joined[1:]
            apart = zipfs[:-more] + apart[1:] - ONE_BILLION + SPLIT_COST
            fragments = is_fragment[:-more] + fragments[1:]
            needed = apart + LEAST_GAIN + PROPER_PIECES_COST * (fragments == 0)
            firsts = np.flatnonzero(needed < listed.max(initial=0) if more == 1 else fragments > 1)
            found, positions = index.matches(joined[firsts])
            yield firsts[found][listed[positions] > needed[firsts[found]] - 1e-6], more + 1
        # "beaut ful", where the space took the place of a letter.
        is_rare = (zipfs <= RARE_PIECE) & (lengths > 1)[ids]
        pairs = np.flatnonzero(is_rare[:-1] & is_rare[1:] & (is_fragment[:-1] | is_fragment[1:]))
        letters = np.array(list(map(ord, lexicon.language.alphabet)), np.uint64)
        for start in range(0, len(pairs), _PROBES_AT_ONCE):
            firsts = pairs[start : start + _PROBES_AT_ONCE, None]
            joined = hashes[firsts] + shifts[firsts] * POWERS[0] * (letters + hashes[firsts + 1])
            yield firsts[index.matches(joined.ravel())[0] // len(letters), 0], 2

    @cached_property
    def _common_words(self) -> tuple[HashIndex, Floats]:
        """The words that pieces may be joined into, the user's among them, and their frequencies."""
        lexicon = self._lexicon
        own, general = list(lexicon.own_words), lexicon.language.word_lists[0]
        is_common = general.zipfs >= LEAST_PLAIN
        ids = general.index.ids.find(hashes := hashes_of(own))
        is_common[ids[ids >= 0]] = False
        hashes = np.append(hashes, general.index.hashes[is_common])
        return HashIndex(hashes), np.append(list(map(lexicon.zipf, own)), general.zipfs[is_common])
