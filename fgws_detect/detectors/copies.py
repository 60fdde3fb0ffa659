"""Which texts of a sample are copies or near-copies of others."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import regex
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.feature_extraction import FeatureHasher

from fgws_detect.text import Text, fields

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.V1)
_RUN, _MOST_WORDS = 3, 400
_RARE = 10  # a run that more texts have is a template or a stock phrase, which new text will have too
_FEWEST_SHARED, _LEAST_SHARE = 4, 0.6


def plain(text: Text) -> str:
    """The words of `text`, whatever their letter case, punctuation and spacing.

    Examples
    --------
    >>> plain("See you  at ５!")
    'see you at 5'
    """
    folded = (unicodedata.normalize("NFKC", side).casefold() for side in fields(text))
    return " | ".join(" ".join(_WORD.findall(side) or ascii(side).split()) for side in folded)


def first_copies(texts: Sequence[Text], earlier: Sequence[Text] = ()) -> NDArray[np.intp]:
    """For each text, the row of the first that it copies: its own if it is new, and below 0 for one of `earlier`.

    Copies have the same words, or share most of their rare runs of three words. A passage of one of `earlier` is a
    copy too.

    Examples
    --------
    >>> first_copies(["Lunch at one", "Call me", "LUNCH at one!"], earlier=["call me"]).tolist()
    [0, -1, 0]
    """
    numbers: dict[str, int] = {}
    numbered = np.array([numbers.setdefault(plain(one), len(numbers)) for one in (*earlier, *texts)], np.intp)
    rows = np.unique(numbered, return_index=True)[1] - len(earlier)
    if len(new := np.flatnonzero(rows >= 0)):
        runs = _rare_runs(list(numbers))
        shared, least = runs[new] @ runs.T, np.maximum(_FEWEST_SHARED, _LEAST_SHARE * runs.sum(axis=1))
        is_first = np.ones(len(rows), dtype=bool)
        for at, own in enumerate(new.tolist()):
            span = slice(*shared.indptr[at : at + 2])
            others, counts = shared.indices[span], shared.data[span]
            is_near = (counts >= least[own]) & ((rows[others] < 0) | (counts >= least[others]))
            if len(others := others[is_near & (others < own) & is_first[others]]):
                rows[own], is_first[own] = rows[others.min()], False
    return rows[numbered[len(earlier) :]]


def _rare_runs(texts: list[str]) -> csr_array:
    """A row for each text, and a column for each run of words."""
    split = (text.split(maxsplit=_MOST_WORDS)[:_MOST_WORDS] for text in texts)
    runs = (
        {" ".join(words[at : at + _RUN]) for at in range(max(1, len(words) - _RUN + 1))} for words in split
    )
    hashed = FeatureHasher(2**31 - 2, input_type="string", alternate_sign=False).transform(runs)
    _, columns, counts = np.unique(hashed.indices, return_inverse=True, return_counts=True)
    rare = csr_array(((counts[columns] <= _RARE).astype(np.int32), columns, hashed.indptr))
    rare.eliminate_zeros()
    return rare
