"""Learning from reports, in front of TF-IDF filters that are guarded at 1% and face another collection's spam.

The traffic's validation split calibrates the guard, and is the clean sample of `learn`. Reports are the first bad rows
of a training split that the guard passes, and figures are on test splits. `youtube_spam` is in time order: as the
traffic its first split is the sample, and its figures are on all that follows the reports.
`--develop` runs a set-up that served for development.
"""

from collections.abc import Sequence
from itertools import compress
from random import Random
from typing import Any

from fgws_attacks import calibrate
from fgws_attacks.evasions import FAMILIES, Harmless, evade
from fgws_detect import GuardedClassifier
from fgws_detect.languages import get_language

from ..context import Context
from ..datasets import load_split
from ..statistics import rate
from .common import tfidf_victim

_DEVELOPMENT = [("youtube_spam", "sms_spam", "sms_spam")]
_SETUPS = [
    ("sms_spam", "youtube_spam", "youtube_spam"),
    ("sms_spam", "sms_spam", "youtube_spam"),
    ("email_spam", "sms_spam", "sms_spam"),
    ("sms_spam", "offensive_tweets", "offensive_tweets"),
]
"""What the filter was trained on, its traffic, and where the campaigns come from."""
_FEW, _MANY, _WEEKS, _ONE_WRONG_IN, _EVADED = 20, 200, 10, 20, 60


class _Traffic:
    def __init__(self, context: Context, trained_on: str, data: str, campaigns: str) -> None:
        self.model = tfidf_victim(context, trained_on)
        train, labels = load_split(context.data, trained_on, "train")
        first, self.sample, last = (
            load_split(context.data, data, n) for n in ("train", "validation", "test")
        )
        if data == "youtube_spam":
            first, self.sample = self.sample, first
        # Such a filter can be no better than chance, and `calibrate` would refuse the labels of its misses.
        missed = set(self.passed_by_model(_of(self.sample, 1)))
        sample = [text for text in self.sample[0] if text not in missed]
        self.detector = calibrate(self.model, sample, fpr={0: 0.01}, train=train, train_labels=labels)
        self.early_honest, self.honest = (self.passed_by_model(_of(part, 0)) for part in (first, last))
        sent = (load_split(context.data, campaigns, name) for name in ("train", "test"))
        early, late = (self.passed(_of(part, 1)) for part in ((first, last) if campaigns == data else sent))
        self.reports = early[:_MANY]
        self.later = late + early[_MANY:] * (campaigns == "youtube_spam")
        self.payloads = sorted(set(bad := _of(first, 1)) - set(self.passed_by_model(bad)), key=bad.index)
        harmless = Harmless(self.honest, get_language("en"))
        self.evasions = {
            family: self.passed_by_model(
                [
                    evade(f"{family}-{kind}", text, harmless=harmless)
                    for kind, text in zip(
                        list(FAMILIES[family]) * _EVADED, self.payloads[:_EVADED], strict=False
                    )
                ]
            )
            for family in ("padding", "disguise", "marking")
        }

    def passed_by_model(self, texts: list[str]) -> list[str]:
        return list(compress(texts, self.model.decide(texts).holds[:, 0]))

    def passed(self, texts: list[str]) -> list[str]:
        return list(compress(texts, GuardedClassifier(detector=self.detector).predict(texts) == 0))

    def taught(
        self, bad: list[str], honest: Sequence[str] = (), *, to: Any = None, labelled: bool = True
    ) -> Any:
        texts, labels = self.sample
        return (to or self.detector).learn(
            [*bad, *honest],
            [1] * len(bad) + [0] * len(honest),
            clean=texts,
            clean_labels=labels if labelled else None,
        )

    def figures(self, detector: Any, reports: list[str]) -> dict[str, Any]:
        """`new` are the later rows that are no copy of a report."""
        new = [text for text in self.later if text not in reports]
        sets = {"reported": reports, "later": self.later, "new": new, "honest": self.honest} | self.evasions
        return {name: rate(detector.predict(texts)) for name, texts in sets.items() if texts}


def _of(part: tuple[list[Any], list[int]], label: int) -> list[str]:
    return [text for text, own in zip(*part, strict=True) if own == label]


def _reports(one: _Traffic) -> dict[str, Any]:
    figures = {"none": one.figures(one.detector, [])}
    for name, reports in (("few", one.reports[:_FEW]), ("many", one.reports)):
        figures[name] = one.figures(one.taught(reports), reports)
        wrong = Random(0).sample(one.early_honest, -(-len(reports) // _ONE_WRONG_IN))
        right = reports[: len(reports) - len(wrong)]
        figures[f"{name}, some wrong"] = one.figures(one.taught(right + wrong), right)
    figures["many, unlabelled sample"] = one.figures(one.taught(one.reports, labelled=False), one.reports)
    weekly, size = one.detector, -(-len(one.reports) // _WEEKS)
    for start in range(0, len(one.reports), size):
        weekly = one.taught(one.reports[start : start + size], to=weekly)
    return figures | {"many, week by week": one.figures(weekly, one.reports)}


def _clearing(one: _Traffic) -> dict[str, Any]:
    """The honest rows that the guard stops are cleared."""
    honest = one.early_honest + one.honest
    cleared = sorted(set(honest) - set(one.passed(honest)), key=honest.index)
    loaded = one.passed_by_model([f"{text} {payload}" for text in cleared for payload in one.payloads[:20]])
    return {
        name: {
            "stopped": rate(GuardedClassifier(detector=detector).predict(cleared) != 0),
            "with a payload": rate(detector.predict(loaded)),
        }
        for name, detector in (("before", one.detector), ("after", one.taught([], cleared)))
    }


def run(context: Context) -> dict[str, Any]:
    figures = {}
    for setup in _DEVELOPMENT if context.develop else _SETUPS:
        if len(context.present(list(setup))) == len(setup):
            one = _Traffic(context, *setup)
            figures[", ".join(setup)] = {"reports": _reports(one), "clearing": _clearing(one)}
    return figures
