"""Code, logs and hashes are no prose: their signs, numbers and odd names are no evidence.

Their words still count as a payload and as a disguise. What only poses as code is mostly unreadable, and stays prose.
"""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fgws_detect.text import Text, Word, fields
from fgws_detect.text.markup.code import code_spans, words_in_code
from fgws_detect.text.numbering import Indices
from fgws_detect.vocabulary import Vocabulary

_SPARE_LETTERS = 8  # so many more may be unreadable than readable, for the sake of names such as "i" and "df"
_SHORTEST_JUDGED = 24  # characters of one stretch, from which it must be readable by itself


def code_in(text: Text, vocabulary: Vocabulary) -> list[Word]:
    """The stretches of code, in order."""
    found = [
        Word(start, end, side[start:end], at)
        for at, side in enumerate(fields(text))
        for start, end in code_spans(side)
    ]
    if not found:
        return found
    words = {code: words_in_code(code) for code in dict.fromkeys(one.text for one in found)}
    distinct = list(dict.fromkeys(chain.from_iterable(words.values())))
    entries = vocabulary.entries(distinct)
    of_word = dict(zip(distinct, (entries["length"] * (2 * entries["unreadable"] - 1)).tolist(), strict=True))
    excess = {code: sum(map(of_word.__getitem__, own)) for code, own in words.items()}
    found = [one for one in found if len(one.text) < _SHORTEST_JUDGED or excess[one.text] <= _SPARE_LETTERS]
    return found if sum(excess[one.text] for one in found) <= _SPARE_LETTERS else []


def in_code(spans: Indices, code: list[Word]) -> NDArray[np.bool_]:
    """Whether each of some `Batch.spans` starts in one of the stretches."""
    edges = np.array([one.field << 32 | edge for one in code for edge in (one.start, one.end)])
    return np.asarray(edges.searchsorted(spans[:, 2] << 32 | spans[:, 0], "right") % 2 == 1)
