"""Measures of text quality that need a model or a checker, and so are taken on request."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from fgws_detect.errors import require
from fgws_detect.models.transformers.causal_lm import Likelihood
from fgws_detect.text import encodable

from .. import resources
from ..settings import Settings

Figures = dict[str, float | str | None]
Pairs = Sequence[tuple[str, str]]


class Measure(Protocol):
    def add(self, pairs: Pairs) -> None:
        """Take in originals and what became of them."""

    def figures(self) -> Figures: ...


class Closeness:
    def __init__(self, settings: Settings) -> None:
        self._encoder = resources.encoder(settings)
        self._cosine = self._distance = self._count = 0.0

    def add(self, pairs: Pairs) -> None:
        for cosine in self._encoder.similarities(pairs):
            self._cosine += cosine
            self._distance += math.sqrt(max(0, 2 - 2 * cosine))  # the vectors have length 1
            self._count += 1

    def figures(self) -> Figures:
        return {
            "similarity": _ratio(self._cosine, self._count),
            "euclidean_distance": _ratio(self._distance, self._count),
            "encoder": self._encoder.name,
        }


class Perplexity:
    """Over all tokens together: a mean of each text's own perplexity would be ruled by the shortest texts."""

    languages = ("en",)  # of the default model

    def __init__(self, settings: Settings) -> None:
        if not settings.causal_lm:
            resources.require_language(settings, self.languages, "perplexity without a --causal-lm")
        self._model = resources.causal_lm(settings)
        self._totals = np.zeros((2, 2))

    def add(self, pairs: Pairs) -> None:
        self._totals += [np.sum(self._model.likelihoods(texts), axis=0) for texts in zip(*pairs, strict=True)]

    def figures(self) -> Figures:
        before, after = (Likelihood(*total).perplexity if total[1] else None for total in self._totals)
        return {"perplexity_before": before, "perplexity_after": after, "language_model": self._model.name}


class Grammar:
    """What the Harper checker finds, misspellings included."""

    languages = ("en",)

    def __init__(self, settings: Settings) -> None:
        resources.require_language(settings, self.languages, "the grammar checker")
        self._linter = require("harper", "grammar").Linter()
        self._before = self._after = self._count = 0

    def add(self, pairs: Pairs) -> None:
        self._before += sum(self._errors(before) for before, _ in pairs)
        self._after += sum(self._errors(after) for _, after in pairs)
        self._count += len(pairs)

    def _errors(self, text: str) -> int:
        return len(self._linter.lint(encodable(text), language="plaintext"))

    def figures(self) -> Figures:
        return {
            "grammar_error_increase": _ratio(self._after - self._before, self._count),
            "relative_grammar_error_increase": _ratio(self._after - self._before, self._before),
            "grammar_checker": "Harper",
        }


def _ratio(total: float, count: float) -> float | None:
    return total / count if count else None


MEASURES: dict[str, Callable[[Settings], Measure]] = {
    "similarity": Closeness,
    "perplexity": Perplexity,
    "grammar": Grammar,
}
