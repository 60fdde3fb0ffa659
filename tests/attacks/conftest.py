import re

import numpy as np
import pytest

from fgws_attacks import attack
from fgws_attacks.recipes import Recipe


class Weighted:
    """A model whose log-odds of class 1 are a sum of word weights, plus a bonus for some sets of words."""

    classes_ = (0, 1)

    def __init__(self, weights, together=()):
        self.weights, self.together = weights, dict(together)
        self.seen = []

    def log_odds(self, text):
        words = re.findall(r"\w+", (text if isinstance(text, str) else " ".join(text)).lower())
        bonus = sum(value for group, value in self.together.items() if set(group) <= set(words))
        return sum(self.weights.get(word, 0) for word in words) + bonus

    def __call__(self, texts):
        self.seen += texts
        positive = 1 / (1 + np.exp(-np.clip([self.log_odds(text) for text in texts], -30, 30)))
        return np.column_stack([1 - positive, positive])


class Listed:
    def __init__(self, lists):
        self.lists = lists

    def synonyms(self, lemma, pos):
        return self.lists.get(lemma, [])


@pytest.fixture
def weighted():
    return Weighted


@pytest.fixture
def listed():
    return Listed


@pytest.fixture
def run_search():
    def run(search, model, text, **options):
        return attack(model, [text], recipe=Recipe("test", "", lambda *_: search), **options)[0]

    return run
