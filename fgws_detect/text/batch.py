"""The words of many texts, cut once and held as arrays."""

from collections import defaultdict
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from .samples import Text

Floats = NDArray[np.float64]

_STEPS = 64  # values are rounded to 64ths, whose sums are exact, so that no text's run depends on its batch


class Batch:
    """Texts and their words. A "token" is one use of a word, and arrays of tokens run through one text after another.

    Attributes
    ----------
    texts : list
        Strings or pairs.
    documents : list of list of str
        Each text's tokens, in lower case.
    words : list of str
        The distinct words of the batch.
    ids : ndarray
        For each token, its position in `words`.
    owners : ndarray
        For each token, its text.
    starts, sizes : ndarray
        For each text, its first token and the number of its tokens.

    Examples
    --------
    >>> batch = Batch(["So, so dull", "Dull"], [["so", "so", "dull"], ["dull"]])
    >>> batch.words, batch.ids.tolist(), batch.owners.tolist()
    (['so', 'dull'], [0, 0, 1, 1], [0, 0, 0, 1])
    """

    def __init__(self, texts: list[Text], documents: list[list[str]]) -> None:
        self.texts, self.documents = texts, documents
        positions: dict[str, int] = defaultdict(count().__next__)
        self.ids = np.fromiter(map(positions.__getitem__, chain.from_iterable(documents)), np.intp)
        self.words = list(positions)
        self.sizes = np.fromiter(map(len, documents), np.intp, len(documents))
        self.starts = self.sizes.cumsum() - self.sizes
        self.owners = np.arange(len(documents)).repeat(self.sizes)

    def of(self, row: int) -> slice:
        """A text's tokens."""
        return slice(self.starts[row], self.starts[row] + self.sizes[row])

    def total(self, values: NDArray[np.generic]) -> Floats:
        """The sum over each text of a value for each token."""
        return np.bincount(self.owners, values, len(self.texts)).astype(float, copy=False)

    def best_run_sums(self, values: Floats) -> Floats:
        """For each text, the highest sum over a run of its tokens, or 0."""
        sums = np.zeros(len(self.texts))
        if values.max(initial=0) > 0:
            np.maximum.at(sums, self.owners, _run_sums(values, self.owners)[0])
        return sums

    def best_run(self, values: Floats, row: int) -> slice:
        """The positions within one text of that run."""
        if not (size := self.sizes[row]):
            return slice(0)
        sums, before = _run_sums(values[self.of(row)], np.zeros(size))
        last = int(sums.argmax())
        return slice(last - int(before[last::-1].argmin()), last + 1) if sums[last] > 0 else slice(0)


def _run_sums(values: Floats, owners: np.ndarray) -> tuple[Floats, Floats]:
    """The best sum of a run that ends at each token, and the running total before each token."""
    steps = np.rint(values * _STEPS)
    # Each text starts lower than all before it, so that the running minimum never reaches back into another.
    before = steps.cumsum() - steps - owners * (2 * np.abs(steps).sum() + 1)
    return (before + steps - np.minimum.accumulate(before)) / _STEPS, before
