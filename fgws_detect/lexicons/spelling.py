"""The one search for words that are spelt nearly like a string."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .hashing import BASE, POWERS, Characters, HashIndex, Indices

_BASE, _INVERSE = np.uint64(BASE), np.uint64(pow(BASE, -1, 2**64))
_MOST_PROBES = 60_000  # at once, so that they stay in the processor's cache


class SpellingIndex:
    """A fixed list of words. A word's id is its position in the list.

    It tries every slip of a string, as Norvig's corrector does, but on hashes: no string is built.

    Examples
    --------
    >>> index = SpellingIndex("film\\nfile\\nflame")
    >>> owners, ids = index.one_slip_away(["flim", "filt"], "abcdefghijklmnopqrstuvwxyz")
    >>> owners.tolist(), index.words(ids)
    ([0, 1, 1], ['film', 'film', 'file'])
    """

    def __init__(self, lines: str) -> None:
        """`lines` has one word on each line, and no word twice."""
        characters = Characters.of_lines(lines)
        self.lines, self.hashes = lines, characters.hashes()
        self.ids = HashIndex(self.hashes)
        self._starts = np.append(characters.starts, len(lines) + 1)

    def __len__(self) -> int:
        return len(self.hashes)

    def word(self, number: int) -> str:
        starts = self._starts.data
        return self.lines[starts[number] : starts[number + 1] - 1]

    def words(self, ids: Indices) -> list[str]:
        return list(map(self.word, ids.tolist()))

    def where(self, wanted: NDArray[np.bool_]) -> list[str]:
        """`wanted` has an entry for each id."""
        codes = np.frombuffer(f"{self.lines}\n".encode("utf-32-le"), np.uint32)
        return codes[wanted.repeat(np.diff(self._starts))].tobytes().decode("utf-32-le").split("\n")[:-1]

    def first(self, count: int) -> list[str]:
        return self.lines[: self._starts[count] - 1].split("\n") if count else []

    def one_slip_away(self, words: Sequence[str], alphabet: str) -> tuple[Indices, Indices]:
        """The listed words that one deletion, swap, insertion or substitution makes of each of `words`.

        Gives the position in `words` and the id of each match, in that order. A listed word matches itself.
        """
        if not words:
            return np.zeros(0, np.intp), np.zeros(0, np.intp)
        characters = Characters.of(words)
        codes, terms = characters.codes.astype(np.uint64), characters.terms()
        owners = (characters.positions == 0).cumsum() - 1
        factors, running = POWERS[characters.positions], terms.cumsum() - terms
        # For each character: the hash of its word, of the part before it, and of the part from it on.
        whole = np.add.reduceat(terms, characters.starts)[owners]
        before = running - running[characters.starts][owners]
        rest = whole - before
        deleted = before + (rest - terms) * _INVERSE
        swapped = whole + (np.append(codes[1:], codes[:1]) - codes) * (factors - factors * _BASE)
        with_gap = np.array(
            [whole - terms, before + rest * _BASE]
        ).T  # for a letter in its place, or before it
        letters = np.array(list(map(ord, alphabet)), np.uint64)

        found, ids = self.ids.matches(np.concatenate([deleted, swapped]))
        matches = [owners[found % len(codes)] * len(self) + ids]
        width = 2 * len(letters)
        for start in range(0, len(codes) if width else 0, step := 1 + _MOST_PROBES // max(width, 1)):
            part = slice(start, start + step)
            probes = with_gap[part, :, None] + (factors[part, None] * letters)[:, None]
            found, ids = self.ids.matches(probes.ravel())
            matches.append(owners[start + found // width] * len(self) + ids)
        ordered = np.sort(np.concatenate(matches))
        return np.divmod(ordered[np.diff(ordered, prepend=-1) > 0], len(self))
