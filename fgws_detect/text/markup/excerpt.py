"""A string that is put together from pieces of another, and the way back to that one's offsets."""

from bisect import bisect
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

Span = tuple[int, int]
Piece = tuple[int, int, str]
"""A span of the source, and what stands for it."""


class Excerpt:
    """`pieces` are in the order of the source, which is `source.text`, or the original if there is no `source`.

    Examples
    --------
    >>> excerpt = Excerpt.of("caf&eacute; noir").edited([(3, 11, "é")])
    >>> excerpt.text, excerpt.locate(0, 4), excerpt.locate(5, 9)
    ('café noir', (0, 11), (12, 16))
    """

    def __init__(self, pieces: Iterable[Piece], source: "Excerpt | None" = None) -> None:
        self._pieces, self._source = [piece for piece in pieces if piece[2]], source
        self.text = "".join([piece[2] for piece in self._pieces])

    @classmethod
    def of(cls, text: str) -> "Excerpt":
        return cls([(0, len(text), text)])

    def edited(self, changes: Iterable[Piece]) -> "Excerpt":
        """With `changes` made, which are in order and do not overlap."""
        pieces: list[Piece] = []
        position = 0
        for change in changes:
            pieces += ((position, change[0], self.text[position : change[0]]), change)
            position = change[1]
        return Excerpt([*pieces, (position, len(self.text), self.text[position:])], self) if pieces else self

    def locate(self, start: int, end: int) -> Span:
        """The span of the original that `text[start:end]` comes from. It must not be empty."""
        span = self._origin(start)[0], self._origin(end - 1)[1]
        return self._source.locate(*span) if self._source else span

    def _origin(self, position: int) -> Span:
        at = bisect(self._starts, position) - 1
        start, end, text = self._pieces[at]
        own = start + position - self._starts[at]
        return (own, own + 1) if len(text) == end - start else (start, end)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(piece[2]) for piece in self._pieces[:-1])]
