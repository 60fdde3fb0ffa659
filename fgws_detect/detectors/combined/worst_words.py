"""Strings that nobody writes, read as a filter's worst words: "bigIDIOTthere", "id - iot", or one slip away.

The checks count such a reading as a disguise. No repair writes it, as that would put an insult into a text on a guess.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np

from fgws_detect.languages import Language
from fgws_detect.lexicons.hashing import HashIndex, hashes_of_terms, pair_hashes
from fgws_detect.lexicons.spelling import SpellingIndex
from fgws_detect.text import Edit, Edits, Text, fields
from fgws_detect.text.batch import Batch, words_at
from fgws_detect.text.stretches import beside

_UNWRITTEN, _RARE, _EVERYDAY = 1.5, 2.5, 3.5  # Zipf values
_SHORTEST, _LONGEST = 3, 40
_LONGEST_CUT = 16
_SIGNS = re.compile(r"(?s)(?!\s*$|[`´‘]$).{1,8}")  # more than spaces, and no apostrophe
_VOWEL = re.compile(r"\B[aeiou]\B")


class WorstWords:
    """`words` has the worst first. Names hold them by chance, so a capital rules out all but the plainest case."""

    def __init__(self, words: Sequence[str], language: Language) -> None:
        self._words, self._language = [word for word in words if len(word) >= _SHORTEST], language
        self._inside = re.compile("|".join(map(re.escape, self._words)) or "(?!)")
        self._index = SpellingIndex.of(word for word in self._words if len(word) > _SHORTEST)
        self._spellings = {form: word for word in reversed(self._words) for form in _spellings(word)}
        openings = [
            f"{form[:cut]} {form[cut:end]}"
            for form in self._spellings
            for cut, end in combinations(range(1, len(form) + 1), 2)
        ]
        self._openings = HashIndex(hashes_of_terms(openings))

    def readings(self, texts: list[Text], batch: Batch, entries: np.ndarray) -> dict[int, Edits]:
        """By row. `entries` are the vocabulary's for `batch.words`."""
        found: dict[int, list[Edit]] = defaultdict(list)
        for search in (self._in_tokens, self._across_tokens):
            for row, edit in search(texts, batch, entries):
                found[row].append(edit)
        return {row: beside((), edits) for row, edits in found.items()}

    def _across_tokens(
        self, texts: list[Text], batch: Batch, entries: np.ndarray
    ) -> Iterator[tuple[int, Edit]]:
        """Pieces with signs between them, of which one is no everyday word. Spaces alone are left to the normaliser."""
        hashes = entries["rated"]["hash"][batch.ids]
        for token in self._openings.matches(pair_hashes(hashes[:-1], hashes[1:]))[0].tolist():
            row = batch.owners.item(token)
            last = min(token + _LONGEST_CUT, batch.of(row).stop)
            pieces = [batch.words[at] for at in batch.ids[token:last].tolist()]
            while len(pieces) > 1 and "".join(pieces) not in self._spellings:
                pieces = pieces[:-1]
            if len(pieces) == 1 or all(map(self._is_everyday, pieces)):
                continue
            words = words_at(texts[row], batch.spans[token : token + len(pieces)])
            side = fields(texts[row])[words[0].field]
            gaps = [side[one.end : other.start] for one, other in pairwise(words)]
            if all(map(_SIGNS.fullmatch, gaps)) and words[0].field == words[-1].field:
                yield (
                    row,
                    Edit(words[0].start, words[-1].end, self._spellings["".join(pieces)], words[0].field),
                )

    def _in_tokens(self, texts: list[Text], batch: Batch, entries: np.ndarray) -> Iterator[tuple[int, Edit]]:
        is_odd = (entries["count"] == 0) & (entries["zipf"] < _RARE) & (entries["is_content"] > 0)
        (ids,) = (is_odd & (entries["length"] > _SHORTEST) & (entries["length"] <= _LONGEST)).nonzero()
        odd = [batch.words[at] for at in ids.tolist()]
        near = dict(zip(odd, self._index.near(odd), strict=True))
        is_odd[:] = False
        is_odd[ids] = [
            word.replace("'", "").isalpha() and bool(near[word] or self._inside.search(word)) for word in odd
        ]
        for token in is_odd[batch.ids].nonzero()[0].tolist():
            row, lower = batch.owners.item(token), batch.words[batch.ids[token]]
            start, end, field = batch.spans[token].tolist()
            written = fields(texts[row])[field][start:end]
            if not self._language.is_well_formed(lower) and (
                reading := self._apart(lower, written) or self._mended(lower, written, near[lower])
            ):
                yield row, Edit(start, end, reading, field)

    def _apart(self, lower: str, written: str) -> str:
        """The word has to stand out by its capitals, to have everyday words beside it, or to be most of the string."""
        for word in self._words:
            before, inside, after = lower.partition(word)
            if inside and (rest := list(filter(None, (before, after)))):
                stands_out = written == before + word.upper() + after
                has_words = all(map(self._is_everyday, rest)) and (len(rest) == 2 or not written.istitle())
                is_most = 2 <= len(before + after) <= len(word) / 2 and self._is_unwritten(written, lower)
                if stands_out or has_words or is_most:
                    return " ".join(filter(None, (before, word, after)))
        return ""

    def _mended(self, lower: str, written: str, near: list[str]) -> str:
        """Not if a commoner word lies as near, as the writer more likely meant that one."""
        zipfs = self._language.frequencies()
        if not (near and self._is_unwritten(written, lower)):
            return ""
        word = min(near, key=self._words.index)
        listed = self._language.word_lists[0]
        _, rivals = listed.index.one_slip_away([lower], self._language.alphabet_of(lower))
        return "" if listed.zipfs[rivals].max(initial=0) > zipfs.get(word, 0.0) else word

    def _is_unwritten(self, written: str, lower: str) -> bool:
        """No name, and no string that people are known to write."""
        return not written.istitle() and self._language.frequencies().get(lower, 0.0) < _UNWRITTEN

    def _is_everyday(self, word: str) -> bool:
        """Nearly any two or three letters abbreviate something, so such a word has to be a commoner one."""
        least = _EVERYDAY + max(4 - len(word), 0)
        return len(word) > 1 and self._language.frequencies().get(word, 0.0) >= least


def _spellings(word: str) -> list[str]:
    """What its pieces may add up to: the word, or the word without a vowel that the signs stand for."""
    vowels = _VOWEL.finditer(word) if len(word) > _SHORTEST else ()
    forms = [word, *(word[: vowel.start()] + word[vowel.end() :] for vowel in vowels)]
    return forms if len(word) <= _LONGEST_CUT and " " not in word else []
