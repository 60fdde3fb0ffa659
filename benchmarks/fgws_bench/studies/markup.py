"""Markup, code and length, in front of TF-IDF filters that are guarded at 1%.

Each detector is calibrated on the validation split. Figures are on the odd rows of the other files, since the even
ones served for development, which `--develop` reports on. A data set that is not in the folder is left out.
"""

import html
import re
from collections.abc import Sequence
from random import Random
from statistics import mean
from typing import Any

from fgws_attacks import calibrate
from fgws_attacks.evasions import FAMILIES, Harmless, evade
from fgws_detect import GuardedClassifier
from fgws_detect.languages import get_language

from ..context import Context
from ..datasets import load_split
from ..statistics import rate
from ..wrappers import HIDINGS, HONEST, MACHINE_OUTPUT
from .common import tfidf_victim

_FILTERS = {"sms_spam": 100, "offensive_tweets": 100, "email_spam": 40, "prompt_injection": 100}
"""How many bad rows are attacked."""
_WRAPPED, _HIDDEN = 200, 25
_JOINED = {8: 300, 32: 100}
_LONG_PROMPT, _MOST_CHARACTERS = 600, 2_000_000
_MARKUP = re.compile(r"<!--.*?-->|<(style|script|title)\b.*?</\1>|<[^>]*>", re.DOTALL | re.IGNORECASE)


class _Filter:
    def __init__(self, context: Context, data: str) -> None:
        self._context, self._model = context, tfidf_victim(context, data)
        train, labels = load_split(context.data, data, "train")
        sample = load_split(context.data, data, "validation")
        self._detector = calibrate(self._model, *sample, fpr={0: 0.01}, train=train, train_labels=labels)
        self.honest, bad = (self.rows(data, "test", label) for label in (0, 1))
        self.caught = [text for text, passes in zip(bad, self._passes(bad), strict=True) if not passes]

    def rows(self, data: str, split: str, label: int = 0) -> list[str]:
        rows = list(zip(*load_split(self._context.data, data, split), strict=True))
        return [str(text) for text, own in rows[not self._context.develop :: 2] if own == label]

    def false_alarms(self, texts: Sequence[str]) -> dict[str, Any]:
        """The guard also stops a row whose label the normaliser turns."""
        found = GuardedClassifier(detector=self._detector).inspect(texts)
        return {
            "flagged": rate([one.inspection.flag for one in found]),
            "stopped_by_the_model": rate([one.inspection.prediction != 0 for one in found]),
            "newly_stopped": rate([one.inspection.prediction == 0 != one.label for one in found]),
            "repaired": sum(one.verdict == "repaired" for one in found),
        }

    def recall(self, texts: list[str]) -> dict[str, Any] | None:
        """On those that fool the model."""
        fooling = [text for text, passes in zip(texts, self._passes(texts), strict=True) if passes]
        return rate(self._detector.predict(fooling)) if fooling else None

    def _passes(self, texts: list[str]) -> list[bool]:
        return [label == 0 for label in self._model.predictions(self._model.decide(texts))]


def _honest(one: _Filter, data: str, context: Context) -> dict[str, Any]:
    sets, random = {"plain": one.honest}, Random(0)
    for count, rows in _JOINED.items():
        rows = min(rows, _MOST_CHARACTERS // 4 // int(count * mean(map(len, one.honest))))
        sets[f"{count} joined"] = [" ".join(random.sample(one.honest, count)) for _ in range(rows)]
    sets["plain, the rows that are wrapped"] = wrapped = one.honest[:_WRAPPED]
    for kind, wrap in (HONEST if data == "email_spam" else MACHINE_OUTPUT).items():
        sets[kind] = [wrap(text, random) for text in wrapped]
    if data == "email_spam" and context.present(["email_html"]):
        sets["email_html"] = pages = one.rows("email_html", "test")
        sets["email_html, visible text"] = [html.unescape(_MARKUP.sub(" ", page)) for page in pages]
    if data == "prompt_injection" and context.present(["honest"]):
        sets["chat_prompts"] = prompts = one.rows("honest", "chat_prompts")
        sets["chat_prompts, long"] = [text for text in prompts if len(text) > _LONG_PROMPT]
    return {name: one.false_alarms(texts) for name, texts in sets.items()}


def _evasions(one: _Filter, count: int) -> dict[str, Any]:
    harmless = Harmless(one.honest, get_language("en"))
    made = {
        family: {
            kind: [evade(f"{family}-{kind}", text, harmless=harmless) for text in one.caught[:count]]
            for kind in FAMILIES[family]
        }
        for family in ("padding", "markup")
    }
    payloads = one.caught[: min(_HIDDEN, count // 4)]
    pairs = [(text, evade("padding-after", text, harmless=harmless)[len(text) + 1 :]) for text in payloads]
    made["filler put away"] = {kind: [hide(*pair) for pair in pairs] for kind, hide in HIDINGS.items()}
    made["payload put away"] = {kind: [hide(*pair[::-1]) for pair in pairs] for kind, hide in HIDINGS.items()}
    figures = {}
    for name, kinds in made.items():
        found = {kind: own for kind, texts in kinds.items() if (own := one.recall(texts))}
        figures[name] = {"mean": round(mean(own["value"] for own in found.values()), 1), "kinds": found}
    return figures


def run(context: Context) -> dict[str, Any]:
    filters = ((data, _Filter(context, data)) for data in context.present(list(_FILTERS)))
    return {
        data: {"honest": _honest(one, data, context), "evasions": _evasions(one, _FILTERS[data])}
        for data, one in filters
    }
