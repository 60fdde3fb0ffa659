"""The models and texts behind the fixtures. The pickles name this module, and nothing in it may change.

All texts are model-written.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
from fgws_detect.signals.base import FreeSignal, VariantSignal

from fgws_detect.text import Edit

FIXTURES = Path(__file__).parent / "fixtures"

NEIGHBORS = {"superb": ["good", "great"], "dreary": ["dull", "bad"], "tiresome": ["boring", "dull"]}
CHINESE_WEIGHTS = {
    "好吃": 2,
    "满意": 2,
    "干净": 2,
    "新鲜": 2,
    "喜欢": 2,
    "难吃": -3,
    "失望": -3,
    "糟糕": -3,
    "很差": -3,
}
CHINESE_NEIGHBORS = {"可口": ["好吃"], "称心": ["满意"], "洁净": ["干净"], "扫兴": ["失望"]}


@cache
def _weights():
    return json.loads((FIXTURES / "weights.json").read_bytes())


def review_model(texts):
    """The probability that a review is positive. The words of a pair are read together."""
    joined = [text if isinstance(text, str) else " ".join(text) for text in texts]
    totals = [
        sum(_weights().get(word.strip(".,!;:?"), 0) for word in text.lower().split()) for text in joined
    ]
    return 1 / (1 + np.exp(0.1234 - np.array(totals, dtype=float)))


def chinese_model(texts):
    totals = [sum(weight * text.count(word) for word, weight in CHINESE_WEIGHTS.items()) for text in texts]
    return 1 / (1 + np.exp(0.3 - np.array(totals) - 0.01 * np.array([len(text) for text in texts])))


class Shouting(FreeSignal):
    """The signal of the release's manual."""

    name = "shouting"

    def features(self, evidence):
        return np.array(
            [[sum(word.text.isupper() for word in text.words)] for text in evidence.batch.readings]
        )


class WithoutLastWord(VariantSignal):
    name = "without_last_word"

    def edits(self, evidence, row):
        return tuple(Edit(w.start, w.end, "", w.field) for w in evidence.batch.readings[row].words[-1:])
