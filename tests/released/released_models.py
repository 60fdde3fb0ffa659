"""The models behind the fixtures of every release. The pickles name this module, and its answers may not change."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np

FIXTURES = Path(__file__).parent / "fixtures"
MODELS = FIXTURES / "models"
RELEASES = {"4cff8d3": 1, "ef7be17": 2}  # commit: format of the saved folder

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
GERMAN_WEIGHTS = {"gewinn": 3, "gutschein": 3, "kostenlos": 3, "kredit": 3, "klicken": 2, "sofort": 2}


@cache
def _weights(name):
    return json.loads((MODELS / f"{name}.json").read_bytes())


def review_model(texts):
    """The probability that a review is positive. The words of a pair are read together."""
    joined = [text if isinstance(text, str) else " ".join(text) for text in texts]
    totals = [
        sum(_weights("reviews").get(word.strip(".,!;:?"), 0) for word in text.lower().split())
        for text in joined
    ]
    return 1 / (1 + np.exp(0.1234 - np.array(totals, dtype=float)))


def chinese_model(texts):
    totals = [sum(weight * text.count(word) for word, weight in CHINESE_WEIGHTS.items()) for text in texts]
    return 1 / (1 + np.exp(0.3 - np.array(totals) - 0.01 * np.array([len(text) for text in texts])))


def spam_model(texts):
    """The probability that an English or German message is spam. It divides by length, so padding fools it."""
    weights = _weights("messages") | GERMAN_WEIGHTS
    words = [re.findall(r"\w+", text.lower()) for text in texts]
    totals = [sum(weights.get(word, 0) for word in row) / np.sqrt(len(row) + 1) for row in words]
    return 1 / (1 + np.exp(1.4321 - 3 * np.array(totals, dtype=float)))


def labels_only_model(texts):
    return ["spam" if probability > 0.5 else "ham" for probability in spam_model(texts)]


def multi_label_model(texts):
    return np.column_stack([spam_model(texts), 1 - review_model(texts)])
