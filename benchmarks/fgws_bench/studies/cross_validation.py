"""What wrapping an unfitted model in the default `GuardedClassifier` costs it, on small training sets."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import cross_val_score, cross_validate

from fgws_detect import GuardedClassifier

from ..context import Context
from ..datasets import load_split
from ..victims.tfidf import train_tfidf

_DATA = ("offensive_tweets", "sms_spam", "email_spam", "sst2", "ag_news")
_SIZES = (700, 2000)


def run(context: Context) -> dict[str, Any]:
    return {f"{data}, {size} rows": _compared(context, data, size) for data in _DATA for size in _SIZES}


def _compared(context: Context, data: str, size: int) -> dict[str, float]:
    """In percent, over five folds of a random part of the training split. The guard asks for 5% false alarms."""
    every = load_split(context.data, data, "train")
    rows = np.random.default_rng(int(context.develop)).permutation(len(every[0]))[:size]
    texts, labels = ([column[row] for row in rows] for column in every)
    model = clone(train_tfidf(texts, labels, "en"))
    scorers = {"accuracy": "accuracy", "false_alarms": lambda guard, X, _: guard.detector_.predict(X).mean()}
    guarded = cross_validate(GuardedClassifier(model), texts, labels, scoring=scorers, error_score="raise")
    figures = {
        "bare": cross_val_score(model, texts, labels),
        "guarded": guarded["test_accuracy"],
        "false_alarms": guarded["test_false_alarms"],
    }
    return {name: round(100 * float(folds.mean()), 2) for name, folds in figures.items()}
