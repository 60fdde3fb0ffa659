"""Naming a detector's model, opening it again, and noticing when it is another."""

from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.models import Model, RowFailure, as_model
from fgws_detect.models.loading import runs_code
from fgws_detect.text import Text

from .manifest import ModelRecord, Probe

PROBES = (
    "A warm, funny and really good film that I would love to see again.",
    "This was a bad, boring waste of time and money.",
    "The company said on Monday that its new team will play a part in the world market.",
    "Please call me back about the order, thank you.",
    "味道很好，服务也不错，就是送得太慢了。",
)
_SATURATED = -15.0
_LENGTHS = (30, 10, 3)
_TEXTS_A_CLASS = 2
_MOST_WORDS, _WORDS_AT_ONCE = 4_000, 250


def record_model(detector: Any, *, bundled: Any) -> ModelRecord:
    model, texts = detector.model_, _class_probes(detector)
    answers = model.ask(model.probe_texts(texts), exact=True)
    return ModelRecord(
        source=None if bundled else model.source,
        bundled=bundled,
        classes=list(model.classes),
        options=model.saved_options(),
        probes=list(map(Probe, texts, answers.log_probs.tolist(), answers.scores.tolist())),
    )


def recorded_source(record: ModelRecord, folder: str | Path, *, trust: bool) -> str:
    source = str(Path(folder, record.bundled).absolute()) if record.bundled else record.source
    if source is None:
        raise InputError(
            f"the model of {folder} was given as an object: pass it again with --model or load(model=...)"
        )
    if runs_code(source) and not trust:
        raise InputError(
            f"opening the model of {folder}, {source}, runs code: "
            "allow that with --trust or load(trust=True), or name the model with --model"
        )
    return source


def open_checked(model: Any, record: ModelRecord, **options: Any) -> Model:
    """A threshold means nothing for a model that it was not set on."""
    own = model.saved_options() if isinstance(model, Model) else {}
    own.pop("cells", None)  # the probes were asked with the recorded ones
    given = {name: value for name, value in options.items() if value is not None}
    opened = as_model(model, classes=record.classes, **(record.options | own | given))
    answers = opened.ask(opened.probe_texts([probe.text for probe in record.probes]), exact=True)
    expected = np.array([probe.log_probs for probe in record.probes])

    def agree(now: Any, then: Any) -> bool:
        now, then = np.maximum([now, then], _SATURATED)
        return np.allclose(now, then, atol=min(0.05, 1000 * opened.tolerance))

    if list(opened.classes) != record.classes or answers.log_probs.shape != expected.shape:
        difference = f"its classes are {list(opened.classes)}, not {record.classes}"
    elif not agree(answers.log_probs, expected):
        difference = "its answers on the probe texts differ"
    elif record.probes[0].scores and not agree(answers.scores, [probe.scores for probe in record.probes]):
        difference = "its decision threshold differs"
    else:
        return opened
    raise InputError(
        f"this is not the model that the detector was calibrated on: {difference}; calibrate again"
    )


def _class_probes(detector: Any) -> list[Text]:
    """The fixed texts, and more for the classes that they lack. None is a text of the user's, or part of one.

    A model that gives only labels could otherwise answer just as one does that always says the same.
    """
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
    ranked: list[list[str]] = detector._telling_words()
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
