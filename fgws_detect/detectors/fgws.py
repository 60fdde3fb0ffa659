"""Frequency-guided word substitutions (Mozes, Stenetorp, Kleinberg and Griffin, EACL 2021).

Departures: a replacement is inflected as the word that it replaces, stop words stay, and the threshold is
split-conformal.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fgws_detect.conventions import ThesaurusMixin
from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.models.base import Floats
from fgws_detect.text import Edits, Text, apply_edits

from .base import Assessment, Detector, Repair
from .conformal import Rate
from .splitting import Examples
from .substitutes import Substitutes, training_counts

PERCENTILES, DEFAULT_PERCENTILE = range(0, 101, 10), 80
ZIPF_VALUES, DEFAULT_ZIPF = (2.5, 3.0, 3.5, 4.0, 4.5, 5.0), 4.0


class FGWSDetector(ThesaurusMixin, Detector):
    """Swaps rare words for their most frequent synonyms, and flags a text if the model's confidence falls.

    Parameters
    ----------
    model : anything that `as_model` takes.
    fpr : the false-alarm rate, or a dict of one for each predicted class to guard. May be changed after `fit`.
    train : the model's training texts, or a dict of their word counts. Without it, general frequencies are used.
    percentile : with `train`, a word is rare below this percentile of the vocabulary.
    zipf : without `train`, a word is rare below this Zipf value. Both are tuned when `fit` is given attacks.
    synonyms : a thesaurus in the place of the language's own, such as `nltk.corpus.wordnet`.
    neighbors : embedding neighbours as more candidates: an encoder's name, a file, or a dict of lists.
    allow : the user's own terms, which are never replaced.
    """

    kind = "fgws"

    def __init__(
        self,
        model: Any,
        *,
        fpr: Rate = 0.05,
        train: Any = None,
        percentile: float | None = None,
        zipf: float | None = None,
        language: str = "en",
        synonyms: Any = None,
        neighbors: Any = None,
        allow: Sequence[str] = (),
        device: str = "auto",
        precision: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.model = model
        self.fpr = fpr
        self.train = train
        self.percentile = percentile
        self.zipf = zipf
        self.language = language
        self.synonyms = synonyms
        self.neighbors = neighbors
        self.allow = allow
        self.device = device
        self.precision = precision
        self.random_state = random_state

    def _needs_own_rows(self, examples: Examples) -> bool:
        return bool(examples.attacked.any()) and self.percentile is None and self.zipf is None

    def _learn(self, examples: Examples) -> None:
        language = get_language(self.language)
        counts = training_counts(self.train, language)
        self.substitutes_ = Substitutes.build(
            language, counts, synonyms=self.synonyms, neighbors=self.neighbors, allow=self.allow
        )
        self.substitutes_.require_candidates()
        self.delta_ = self._given_delta()
        if self._needs_own_rows(examples):
            self.delta_ = self._tuned_delta(examples)

    def _given_delta(self) -> float:
        if (self.percentile if self.train is None else self.zipf) is not None:
            raise InputError(
                "percentile goes with train, and zipf with the general frequencies used without it"
            )
        if self.train is None:
            return DEFAULT_ZIPF if self.zipf is None else self.zipf
        return self.substitutes_.delta(DEFAULT_PERCENTILE if self.percentile is None else self.percentile)

    def _tuned_delta(self, examples: Examples) -> float:
        """The δ that catches most attacks at the false-alarm rate; the lowest, which edits least, in a tie."""
        deltas = ZIPF_VALUES if self.train is None else sorted(set(map(self.substitutes_.delta, PERCENTILES)))
        rate = max(self.fpr.values()) if isinstance(self.fpr, Mapping) else self.fpr
        # All at once, so that a text that several values of δ rewrite alike is scored once.
        edits = [self.substitutes_.edits(text, delta) for delta in deltas for text in examples.texts]
        scores = self._confidence_drops(examples.texts * len(deltas), edits).scores.reshape(len(deltas), -1)
        thresholds = np.quantile(
            scores[:, ~examples.attacked], 1 - rate, axis=1, method="higher", keepdims=True
        )
        return deltas[int((scores[:, examples.attacked] > thresholds).sum(axis=1).argmax())]

    def _assess(self, texts: list[Text]) -> Assessment:
        return self._confidence_drops(texts, [self.substitutes_.edits(text, self.delta_) for text in texts])

    def _confidence_drops(self, texts: list[Text], edits: list[Edits]) -> Assessment:
        edits = [self.model_.within_window(text, own) for text, own in zip(texts, edits, strict=True)]
        rewritten = [apply_edits(text, own) if own else text for text, own in zip(texts, edits, strict=True)]
        both = self.model_.decide(texts + rewritten)
        before, after = both[: len(texts)], both[len(texts) :]
        predicted = before.predicted
        # Most clean texts score exactly 0. Rounding must not lift them off that tie.
        has_fallen = before.log_odds(predicted) - after.log_odds(predicted) > self.model_.rounding
        rows = np.arange(len(texts))
        drops = np.expm1(before.log_probs[rows, predicted]) - np.expm1(after.log_probs[rows, predicted])
        return Assessment(np.where(has_fallen, drops, 0.0), before, (edits, after))

    def _repairs(self, texts: list[Text], assessment: Assessment, rows: Sequence[int]) -> list[Repair]:
        edits, after = assessment.notes
        return [Repair(edits[row], after[row : row + 1]) for row in rows]

    def _tolerance(self, scores: Floats) -> Floats:
        # An error in log-odds is a relative error in a small probability.
        return self.model_.rounding * scores * (1 - scores)

    def _state(self) -> dict[str, Any]:
        return {"substitutes": self.substitutes_.state(), "delta": self.delta_}

    def _restore(self, state: dict[str, Any]) -> None:
        self.substitutes_ = Substitutes.from_state(state["substitutes"])
        self.delta_ = float(state["delta"])
        self.train = self.substitutes_.counts
