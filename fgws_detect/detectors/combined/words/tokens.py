"""The words of a batch of texts, as arrays."""

from functools import cached_property
from itertools import chain

import numpy as np

from fgws_detect.models.answers import Floats, Indices

from .table import WordTable

_STEPS = 64  # values are rounded to 64ths, whose sums are exact, so that no text's run depends on its batch


class Tokens:
    """All the words of a batch, one text after another.

    Attributes
    ----------
    documents : list of list of str
        Each text's words, in lower case.
    entries : ndarray
        Each word's record in the `WordTable`.
    owners : ndarray
        The text of each word.
    starts : ndarray
        Where each text's words begin, and last their number.
    """

    def __init__(self, documents: list[list[str]], table: WordTable) -> None:
        self.documents, self.words = documents, list(chain.from_iterable(documents))
        self.table, self.entries = table, table.entries(self.words)
        self.starts: Indices = np.cumsum([0, *map(len, documents)])
        self.sizes = self.starts[1:] - self.starts[:-1]
        self.owners = np.arange(len(documents)).repeat(self.sizes)

    def of(self, row: int) -> slice:
        return slice(self.starts[row], self.starts[row + 1])

    @cached_property
    def are_first(self) -> Floats:
        """For each word, 1 if it is that word's first use in its text. Words without a class score count as one."""
        firsts = np.zeros(len(self.words))
        firsts[np.unique(self.owners << 32 | self.entries["class_scores_row"] + 1, return_index=True)[1]] = 1
        return firsts

    def terms(self) -> tuple[Indices, Indices]:
        """The distinct words and word pairs of each text that the surrogate knows: the text and row of each."""
        ids, is_pair = self.entries["pair_id"], self.owners[:-1] == self.owners[1:]
        pairs = self.table.pair_rows.get(ids[:-1], ids[1:]).astype(np.intp) * is_pair - 1
        rows = np.concatenate([self.entries["surrogate_row"], pairs])
        owners = np.concatenate([self.owners, self.owners[1:]])
        keys = np.sort((owners << 32 | rows)[rows >= 0])
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return keys >> 32, keys & 0xFFFFFFFF

    def total(self, values: Floats) -> Floats:
        """The sum over each text of a value for each word."""
        return np.bincount(self.owners, values, len(self.documents)).astype(float, copy=False)

    def best_run_sums(self, values: Floats) -> Floats:
        """For each text, the highest sum over a run of its words, or 0."""
        sums = np.zeros(len(self.documents))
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
    """The best sum of a run that ends at each word, and the running total before each word."""
    steps = np.round(values * _STEPS)
    # Each text starts lower than all before it, so that the running minimum never reaches back into another.
    before = steps.cumsum() - steps - owners * (2 * np.abs(steps).sum() + 1)
    return (before + steps - np.minimum.accumulate(before)) / _STEPS, before
