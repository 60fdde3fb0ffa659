"""The words of many texts, cut once and held as arrays."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats, Indices

from .edits import Edit, Edits
from .numbering import numbered
from .samples import Text, fields
from .spans import Word, new_word

_STEPS = 64  # values are rounded to 64ths, whose sums are exact, so that no text's run depends on its batch


class Batch:
    """Texts and their words. A "token" is one use of a word, and arrays of tokens run through one text after another.

    Attributes
    ----------
    texts : list
        Strings or pairs.
    words : list of str
        The distinct words of the batch, in lower case.
    ids : ndarray
        For each token, its position in `words`.
    owners : ndarray
        For each token, its text.
    spans : ndarray
        For each token, a row of its start, its end and its field.
    starts, sizes : ndarray
        For each text, its first token and the number of its tokens.

    Examples
    --------
    >>> from fgws_detect.languages import get_language
    >>> batch = get_language("en").batch(["So, so dull", "Dull"])
    >>> batch.words, batch.ids.tolist(), batch.owners.tolist()
    (['so', 'dull'], [0, 0, 1, 1], [0, 0, 0, 1])
    >>> batch.tokens(1)
    [Word(start=0, end=4, text='Dull', field=0)]
    """

    def __init__(
        self, texts: list[Text], words: list[str], ids: Indices, owners: Indices, spans: Indices
    ) -> None:
        self.texts, self.words, self.ids, self.owners, self.spans = texts, words, ids, owners, spans
        self.sizes = np.bincount(owners, minlength=len(texts))
        self.starts = self.sizes.cumsum() - self.sizes

    @classmethod
    def from_documents(cls, documents: Sequence[Sequence[str]]) -> "Batch":
        """Of lists of tokens that stand in no text."""
        words, ids = numbered(chain.from_iterable(documents))
        owners = np.arange(len(documents)).repeat(list(map(len, documents)))
        return cls([""] * len(documents), words, ids, owners, np.zeros((len(ids), 3), np.intp))

    def only(self, tokens: NDArray[np.bool_] | Indices) -> "Batch":
        """With some of the tokens, and the same `words`."""
        return Batch(self.texts, self.words, self.ids[tokens], self.owners[tokens], self.spans[tokens])

    def document(self, row: int) -> list[str]:
        """A text's tokens, in lower case."""
        return list(map(self.words.__getitem__, self.ids[self.of(row)].tolist()))

    def tokens(self, row: int) -> list[Word]:
        """A text's tokens as they are written, with their spans."""
        return words_at(self.texts[row], self.spans[self.of(row)])

    def passage(self, row: int, run: slice, text: Text) -> Edits:
        """The stretch of `text` that a run of the row's tokens covers, on each side of a pair."""
        spans, found = self.spans[self.of(row)][run], []
        for at, side in enumerate(fields(text)):
            if len(own := spans[spans[:, 2] == at]):
                start, end = own.item(0, 0), own.item(-1, 1)
                found.append(Edit(start, end, side[start:end], at))
        return tuple(found)

    def of(self, row: int) -> slice:
        """A text's tokens."""
        return slice(self.starts[row], self.starts[row] + self.sizes[row])

    def total(self, values: NDArray[np.generic]) -> Floats:
        """The sum over each text of a value for each token."""
        return np.bincount(self.owners, values, len(self.texts)).astype(float, copy=False)

    @cached_property
    def since_last_use(self) -> Floats:
        """For each token, how many tokens back its text last had that word. Infinite for a first use."""
        order = self.ids.astype(np.min_scalar_type(len(self.words))).argsort(kind="stable")  # a radix sort
        ids, owners, gaps = self.ids[order], self.owners[order], np.full(len(order), np.inf)
        is_repeat = (ids[1:] == ids[:-1]) & (owners[1:] == owners[:-1])
        gaps[order[1:]] = np.where(is_repeat, order[1:] - order[:-1], np.inf)
        return gaps

    @cached_property
    def distinct(self) -> Floats:
        """For each text, the number of its distinct words."""
        return self.total(self.since_last_use == np.inf)

    def best_run_sums(self, values: Floats) -> Floats:
        """For each text, the highest sum over a run of its tokens, or 0."""
        sums = np.zeros(len(self.texts))
        if values.max(initial=0) > 0:
            (used,) = self.sizes.nonzero()
            sums[used] = np.maximum.reduceat(_run_sums(values, self.owners)[0], self.starts[used])
        return np.maximum(sums, 0)


def words_at(text: Text, spans: Indices) -> list[Word]:
    """`spans` are rows of `Batch.spans`."""
    sides = fields(text)
    return [new_word((start, end, sides[at][start:end], at)) for start, end, at in spans.tolist()]


def best_run(values: Floats) -> slice:
    """Where the run with the highest sum lies, among the values of one text's tokens."""
    if not len(values):
        return slice(0)
    sums, before = _run_sums(values, np.zeros(len(values)))
    last = int(sums.argmax())
    return slice(last - int(before[last::-1].argmin()), last + 1) if sums[last] > 0 else slice(0)


def _run_sums(values: Floats, owners: np.ndarray) -> tuple[Floats, Floats]:
    """The best sum of a run that ends at each token, and the running total before each token."""
    steps = np.rint(values * _STEPS)
    # Each text starts lower than all before it, so that the running minimum never reaches back into another.
    before = steps.cumsum() - steps - owners * (2 * np.abs(steps).sum() + 1)
    return (before + steps - np.minimum.accumulate(before)) / _STEPS, before
