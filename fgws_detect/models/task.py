"""What a model is for. That decides what an attack must keep of a text, and what a guard may change unseen."""

import re
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from fgws_detect.text import Text

from .answers import Answers
from .base import Model
from .task_probes import OTHER_SUBJECTS, shaped_like, verdicts

TaskName = Literal["sentiment", "filter", "topic"]

PROBE_QUERIES = 16
"""The most texts that `infer_task` has a model score."""

_NAMES_OF_HARM = re.compile(
    "spam|phish|toxic|offensi|abusi|abuse|hate|harass|insult|obscen|profan|nsfw|unsafe|injection|jailbreak|malicious",
    re.IGNORECASE,
)
_CLEAR_SHIFT, _LEAST_SHIFT = 0.7, 0.2  # in probability, between praise and blame
_MOST_SPOILT = 0.4  # the share of that shift which swearing may take back
_MOST_CLASSES_OF_ANY_FILTER = 3
_FEWEST_TOPICS = 3

_inferred: WeakKeyDictionary[Model, dict[str, TaskName]] = WeakKeyDictionary()


def infer_task(model: Model, like: Text = "", *, language: str = "en") -> TaskName:
    """Tell what a model is for, from the names of its classes or its decisions on 16 short texts, asked once.

    In doubt the answer is "filter", for which attacks and guards are the most careful.

    Parameters
    ----------
    model : Model
        The classifier. It need not give scores.
    like : str or pair of str, optional
        One of its rows, whose shape and other columns the texts take.
    language : str, default="en"
        The code of the model's language. For "auto:de,en" it is the first.

    Returns
    -------
    {"sentiment", "filter", "topic"}
        "sentiment" if praise and blame get different answers and swearing does not spoil praise. "topic" for a
        model of many classes that spreads harmless texts over several. Otherwise "filter".

    Examples
    --------
    >>> from fgws_detect import as_model
    >>> infer_task(as_model(lambda texts: [0.1 if "bad" in t or "sad" in t else 0.9 for t in texts]))
    'sentiment'
    >>> infer_task(as_model(lambda texts: [0.9 if "prize" in t else 0.1 for t in texts]))
    'filter'
    """
    code = language.rpartition(":")[2].partition(",")[0]
    known = _inferred.setdefault(model, {})
    if code not in known:
        known[code] = _asked(model, like, code)
    return known[code]


def names_harm(model: Model) -> bool:
    """Whether the names of its classes show that it is a filter."""
    named = sum(bool(_NAMES_OF_HARM.search(str(label))) for label in model.classes)
    return named > 0 and (
        len(model.classes) <= _MOST_CLASSES_OF_ANY_FILTER or 4 * named >= len(model.classes)
    )


def _asked(model: Model, like: Text, language: str) -> TaskName:
    praise, blame, swearing = verdicts(language)
    probes = [shaped_like(like, text) for text in (*praise, *blame, *swearing, *OTHER_SUBJECTS)]
    probes = probes if like else model.probe_texts(probes)
    model.learn_outputs(probes)
    if names_harm(model):
        return "filter"
    answers = model.ask(probes)
    praised, blamed, sworn, others = (answers[start : start + 4] for start in range(0, PROBE_QUERIES, 4))
    if _judges_sentiment(praised, blamed, sworn, has_scores=model.has_scores):
        return "sentiment"
    if model.multi_label or len(model.classes) <= _MOST_CLASSES_OF_ANY_FILTER:
        return "filter"
    spread = set(Answers.join([praised, blamed, others]).predicted.tolist())
    return "topic" if len(spread) >= _FEWEST_TOPICS else "filter"


def _judges_sentiment(praise: Answers, blame: Answers, swearing: Answers, *, has_scores: bool) -> bool:
    """An abuse filter may dislike blame too, but it dislikes swearing more, whatever praise comes with it."""
    praised, blamed, sworn = (np.exp(own.log_probs).mean(axis=0) for own in (praise, blame, swearing))
    shift = praised - blamed
    is_unanimous = praise.holds.all(axis=0) & ~blame.holds.any(axis=0) & (shift >= _LEAST_SHIFT)
    is_clear = (shift >= _CLEAR_SHIFT) & has_scores
    return bool(((is_unanimous | is_clear) & (praised - sworn < _MOST_SPOILT * shift)).any())
