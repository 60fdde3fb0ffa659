"""The false-alarm promise at low rates, with attacks in the clean sample, and under drift."""

from typing import Any

import numpy as np

from fgws_detect.detectors.conformal import Reference
from fgws_detect.memory.chance import ROOM

from ..attack_sets import attack_set
from ..context import Context
from ..datasets import load_split
from ..fitting import Fitter
from ..statistics import rate
from .common import standard_task

_HALVINGS = 500
_TWEETS = 300


def low_rates(context: Context) -> dict[str, Any]:
    """Random halves of AG News's test split: one sets the threshold and the other tests it. Recall is on `spo`."""
    task = standard_task(context, "ag_news", clean_rows=10_000)
    fitter = Fitter(task)
    detector = fitter.detector(fitter.plan("combined"))
    clean = detector.score_samples(task.report.texts)
    attacked = detector.score_samples([row.text for row in attack_set(task, "spo").rows])
    random = np.random.default_rng(0)
    halves = [np.array_split(random.permutation(clean), 2) for _ in range(_HALVINGS)]

    def outcome(fpr: float, polluted: float) -> dict[str, float]:
        strays = int(polluted * len(halves[0][0]))
        limits = [
            Reference(np.r_[own[strays:], random.choice(attacked, strays)] + ROOM).threshold(fpr)
            for own, _ in halves
        ]
        alarms = [(other > limit).mean() for (_, other), limit in zip(halves, limits, strict=True)]
        recall = [(attacked > limit).mean() for limit in limits]
        return {
            "false_alarms": round(100 * float(np.mean(alarms)), 3),
            "recall": round(100 * float(np.mean(recall)), 1),
        }

    return {
        f"{100 * fpr:g}%": {"clean": outcome(fpr, 0), "1% attacks": outcome(fpr, 0.01)}
        for fpr in (0.05, 0.01, 0.001)
    }


def drift(context: Context) -> dict[str, Any]:
    """The SST-2 detector on tweets, before and after its threshold is reset on other tweets."""
    fitter = Fitter(standard_task(context, "sst2"))
    detector = fitter.detector(fitter.plan("combined"))
    tweets = load_split(context.data, "tweeteval_sentiment", "validation")[0]
    tested, others = tweets[:_TWEETS], tweets[_TWEETS : 2 * _TWEETS]
    before = rate(detector.predict(tested).tolist())
    return {"before": before, "after_reset": rate(detector.reset_threshold(others).predict(tested).tolist())}


def run(context: Context) -> dict[str, Any]:
    return {"low_rates": low_rates(context), "drift": drift(context)}
