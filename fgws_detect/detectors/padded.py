"""Padded texts made from a clean sample, by which a filter's new threshold is tried out."""

import re
from itertools import cycle, islice
from random import Random

import numpy as np
from numpy.typing import NDArray

from fgws_detect.models import Model
from fgws_detect.text import Text
from fgws_detect.text.samples import with_text

_MOST_TEXTS, _TRIES, _FEWEST_PAYLOADS, _MOST_SPLIT = 1000, 80, 10, 40
_TIMES_THE_PAYLOAD, _MOST_ROWS, _LONGEST = 4, 30, 2000
_SENTENCE_END = re.compile(r"(?<=[.!?。！？\n])\s*")


def padded(model: Model, texts: list[Text], guarded: NDArray[np.bool_]) -> list[Text]:
    """Texts that the model stops, each padded with texts that it passes. Only those that then pass are returned.

    `texts` are sorted by falling score. If the model stops few of them, sentences of the first ones are tried too.
    """

    def passing(own: list[str]) -> NDArray[np.bool_]:
        return model.ask(list(own)).passes(guarded)

    texts = texts[:: 1 + len(texts) // _MOST_TEXTS]
    single = [with_text(text, text[:_LONGEST]) for text in texts if isinstance(text, str)]
    passes = passing(single)
    payloads, covers = ([single[row] for row in np.flatnonzero(own).tolist()] for own in (~passes, passes))
    if len(payloads) < _FEWEST_PAYLOADS:
        parts = [
            with_text(one, part) for one in covers[:_MOST_SPLIT] for part in _SENTENCE_END.split(one) if part
        ]
        payloads += [part for part, is_passed in zip(parts, passing(parts), strict=True) if not is_passed]
    random, covers, made = Random(0), covers[len(covers) // 2 :], []
    for payload in islice(cycle(random.sample(payloads, len(payloads))), _TRIES if covers else 0):
        rows = random.choices(covers, k=_MOST_ROWS)
        count = 1 + int(np.searchsorted(np.cumsum(list(map(len, rows))), _TIMES_THE_PAYLOAD * len(payload)))
        at = random.randint(0, count)
        made.append(with_text(payload, " ".join([*rows[:at], payload, *rows[at:count]])))
    return [text for text, is_passed in zip(made, passing(made), strict=True) if is_passed]
