"""Texts that the model puts in each of its classes, by which `load` knows it again.

A model that gives only labels can answer the fixed texts just as one does that always says the same.
"""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np

from fgws_detect.languages import get_language
from fgws_detect.models import RowFailure
from fgws_detect.saved.model_record import PROBES
from fgws_detect.text import Text

_LENGTHS = (30, 10, 3)
_TEXTS_A_CLASS = 2
_MOST_WORDS, _WORDS_AT_ONCE = 4_000, 250


def class_probes(detector: Any) -> list[Text]:
    """The fixed texts, and more for the classes that they lack. None is a text of the user's, or part of one."""
    model = detector.model_
    chosen: list[Text] = list(pairwise(PROBES)) if detector.pairs_ else list(PROBES)
    answers = model.ask(model.probe_texts(chosen), exact=True)
    wanted = np.where(answers.holds.any(axis=0), 0, _TEXTS_A_CLASS)
    # Scores that differ within a class tell models apart anyway, so no long search is made for them.
    is_graded = len(np.unique(answers.log_probs.round(2), axis=0)) > len(np.unique(answers.holds, axis=0))
    for texts in islice(_candidates(detector), 1 if is_graded else None):
        if (wanted < _TEXTS_A_CLASS).all():
            break
        rows: list[Text] = (
            [pair for text in texts for pair in _pairs(text)] if detector.pairs_ else list(texts)
        )
        # A model may well fail on words that make no sentence.
        found = model.try_each(model.probe_texts(rows), lambda some: model.ask(some, exact=True).holds)
        for text, holds in zip(rows, found, strict=True):
            if not isinstance(holds, RowFailure) and (wanted[holds] > 0).any():
                chosen.append(text)
                wanted -= holds
    return chosen


def _candidates(detector: Any) -> Iterator[list[str]]:
    """In batches: the words that speak most for each class, side by side, and then single words."""
    language = get_language(getattr(detector, "language", "en"))
    ranked: list[list[str]] = getattr(detector, "_telling_words", list)()
    space = " " * language.has_spaces
    yield [space.join(sorted(words[:length])) for length in _LENGTHS for words in ranked if words]
    telling = (word for same_rank in zip(*ranked, strict=True) for word in same_rank)
    words = list(
        dict.fromkeys([*islice(telling, _MOST_WORDS // 2), *islice(language.frequencies(), _MOST_WORDS)])
    )
    for start in range(0, _MOST_WORDS, _WORDS_AT_ONCE):
        yield words[start : start + _WORDS_AT_ONCE]


def _pairs(text: str) -> list[tuple[str, str]]:
    return [(text, text), (PROBES[0], text), (text, PROBES[0])]
