"""Strings that nobody writes, read as a filter's worst words: glued to others, as in "bigIDIOTthere", or one slip away.

The checks count such a reading as a disguise. No repair writes it, as that would put an insult into a text on a guess.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

from fgws_detect.languages import Language
from fgws_detect.lexicons.spelling import SpellingIndex
from fgws_detect.text import Edit, Edits, Text, Word, fields
from fgws_detect.text.batch import Batch

_UNWRITTEN, _RARE, _EVERYDAY = 1.5, 2.5, 3.5  # Zipf values
_SHORTEST, _LONGEST = 3, 40


class WorstWords:
    """`words` has the worst first. Names hold them by chance, so a capital rules out all but the plainest case."""

    def __init__(self, words: Sequence[str], language: Language) -> None:
        self._words, self._language = [word for word in words if len(word) >= _SHORTEST], language
        self._inside = re.compile("|".join(map(re.escape, self._words)) or "(?!)")
        self._index = SpellingIndex.of(word for word in self._words if len(word) > _SHORTEST)

    def readings(
        self, texts: list[Text], batch: Batch, entries: np.ndarray, all_words: Callable[[int], Sequence[Word]]
    ) -> dict[int, Edits]:
        """By row. `entries` are the vocabulary's for `batch.words`."""
        is_odd = (entries["count"] == 0) & (entries["zipf"] < _RARE) & (entries["is_content"] > 0)
        (ids,) = (is_odd & (entries["length"] > _SHORTEST) & (entries["length"] <= _LONGEST)).nonzero()
        odd = [batch.words[at] for at in ids.tolist()]
        near = dict(zip(odd, self._index.near(odd), strict=True))
        is_odd[:] = False
        is_odd[ids] = [
            word.replace("'", "").isalpha() and bool(near[word] or self._inside.search(word)) for word in odd
        ]
        found: dict[int, Edits] = {}
        for token in is_odd[batch.ids].nonzero()[0].tolist():
            row, lower = batch.owners.item(token), batch.words[batch.ids[token]]
            start, end, _, field = all_words(row)[token - batch.starts[row]]
            written = fields(texts[row])[field][start:end]
            if not self._language.is_well_formed(lower) and (
                reading := self._apart(lower, written) or self._mended(lower, written, near[lower])
            ):
                found[row] = (*found.get(row, ()), Edit(start, end, reading, field))
        return found

    def _apart(self, lower: str, written: str) -> str:
        """The word has to stand out by its capitals, or to have everyday words beside it."""
        for word in self._words:
            before, inside, after = lower.partition(word)
            if inside and (rest := list(filter(None, (before, after)))):
                stands_out = written == before + word.upper() + after
                has_words = all(map(self._is_everyday, rest)) and (len(rest) == 2 or not written.istitle())
                if stands_out or has_words:
                    return " ".join(filter(None, (before, word, after)))
        return ""

    def _mended(self, lower: str, written: str, near: list[str]) -> str:
        """Not if a commoner word lies as near, as the writer more likely meant that one."""
        zipfs = self._language.frequencies()
        if not near or written.istitle() or zipfs.get(lower, 0.0) >= _UNWRITTEN:
            return ""
        word = min(near, key=self._words.index)
        listed = self._language.word_lists[0]
        _, rivals = listed.index.one_slip_away([lower], self._language.alphabet_of(lower))
        return "" if listed.zipfs[rivals].max(initial=0) > zipfs.get(word, 0.0) else word

    def _is_everyday(self, word: str) -> bool:
        """Nearly any two or three letters abbreviate something, so such a word has to be a commoner one."""
        least = _EVERYDAY + max(4 - len(word), 0)
        return len(word) > 1 and self._language.frequencies().get(word, 0.0) >= least
