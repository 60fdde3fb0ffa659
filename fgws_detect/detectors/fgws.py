"""Frequency-guided word substitutions (Mozes, Stenetorp, Kleinberg and Griffin, EACL 2021).

Departures: a replacement is inflected as the word that it replaces, stop words stay, and the threshold is
split-conformal.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fgws_detect.errors import InputError
from fgws_detect.inspection import Suspect
from fgws_detect.languages import get_language
from fgws_detect.models.base import Floats
from fgws_detect.text import Edits, Text, apply_edits

from .base import Assessment, Detector, Explanation
from .conformal import Rate
from .guesses import safe_guesses
from .rare_terms import WordCounts, familiar_rows
from .splitting import Examples
from .substitutes import Substitutes, training_counts

PERCENTILES, DEFAULT_PERCENTILE = range(0, 101, 10), 80
ZIPF_VALUES, DEFAULT_ZIPF = (2.5, 3.0, 3.5, 4.0, 4.5, 5.0), 4.0


class FGWSDetector(Detector):
    """Swaps rare words for their most frequent synonyms, and flags a text if the model's confidence falls.

    Parameters
    ----------
    model : object, str or path
        Anything that `as_model` takes.
    fpr : float or dict, default 0.05
        The false-alarm rate, or one for each predicted class to guard. May be changed after `fit`.
    train : texts or dict, optional
        The model's training texts, or their word counts, of which those of the language's own words are used.
        Without it, general frequencies are used.
    percentile : float, optional
        With `train`, a word is rare below this percentile of the vocabulary. By default 80.
    zipf : float, optional
        Without `train`, a word is rare below this Zipf value. By default 4. Both are tuned when `fit` has attacks.
    language : str, default "en"
        A code of `wordfreq`. Only English comes with synonyms.
    synonyms : object or path, optional
        A thesaurus in the place of the language's own: a LibreOffice file, NLTK's WordNet or HowNet.
    neighbors : str, path or dict, optional
        Embedding neighbours as more candidates: an encoder's name, a file of vectors or lists, or a dict of lists.
    allow : list of str, optional
        Your own terms, which are never replaced.
    device, precision : str, default "auto"
        As for `as_model`.
    random_state : int, default 0
        The seed of the split.

    Attributes
    ----------
    model_ : Model
        The adapted classifier.
    classes_ : ndarray
        0 for clean text and 1 for adversarial text.
    pairs_ : bool
        Whether it was fitted on sentence pairs.
    delta_ : float
        The frequency below which a word is rare.

    Examples
    --------
    >>> from fgws_detect import FGWSDetector
    >>> def praise(texts):
    ...     return [0.1 if "bad" in text else 0.9 for text in texts]
    >>> detector = FGWSDetector(praise).fit([f"Part {number} is good" for number in range(20)])
    >>> detector.predict(["Part one is uncollectible", "Part two is good"]).tolist()
    [1, 0]
    """

    __module__ = "fgws_detect"
    kind = "fgws"
    _learned_attributes = ("substitutes_", "delta_")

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
        language = get_language(self.language).fitted_to(examples.clean)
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
        predicted = self._outcomes(before)
        # Most clean texts score exactly 0. Rounding must not lift them off that tie.
        has_fallen = before.log_odds(predicted) - after.log_odds(predicted) > self.model_.tolerance
        rows = np.arange(len(texts))
        drops = np.expm1(before.log_probs[rows, predicted]) - np.expm1(after.log_probs[rows, predicted])
        return Assessment(np.where(has_fallen, drops, 0.0), before, (edits, after))

    def _explain(self, texts: list[Text], assessment: Assessment, rows: Sequence[int]) -> list[Explanation]:
        """The score comes from the paper's rewrite. What is shown has only the guesses that are safe."""
        rewrites, after = assessment.notes
        flagged = [(texts[row], rewrites[row]) for row in rows]
        safe = safe_guesses(flagged, self.model_, self.substitutes_.language, self._harmless(texts[0]))
        repaired = [apply_edits(text, edits) for (text, _), edits in zip(flagged, safe, strict=True)]
        answers = (
            after[list(rows)] if safe == [rewrites[row] for row in rows] else self.model_.decide(repaired)
        )
        return [
            Explanation(
                "substitution",
                tuple(Suspect.from_edit(text, edit, "guess", is_made=edit in safe[at]) for edit in edits),
                repaired[at],
                answers[at : at + 1],
            )
            for at, (text, edits) in enumerate(flagged)
        ]

    def _tolerance(self, scores: Floats) -> Floats:
        # An error in log-odds is a relative error in a small probability.
        return self.model_.tolerance * scores * (1 - scores)

    def _familiar_rows(self, texts: list[Text]) -> list[int]:
        counts, language = self.substitutes_.counts, self.substitutes_.language
        return familiar_rows(counts or {}, texts, language)

    def _state(self) -> dict[str, Any]:
        return {"substitutes": self.substitutes_.state(), "delta": self.delta_}

    def _restore(self, state: dict[str, Any]) -> None:
        self.substitutes_ = Substitutes.from_state(state["substitutes"])
        self.delta_ = float(state["delta"])
        self.train = self._stand_in("train")

    def _stand_in(self, name: str) -> Any:
        """The counts, from which a new fit learns the same as from the texts."""
        counts = self.substitutes_.counts
        return counts if counts is None or self._has_rare_terms else WordCounts(counts)

    def _keeps_terms(self) -> bool:
        return self.substitutes_.counts is not None

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if isinstance(state["train"], WordCounts):  # in the clone of one that was loaded or unpickled
            state |= {"train": dict(state["train"]), "_train_is_filtered": True}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if vars(self).pop("_train_is_filtered", False):
            self.train = WordCounts(self.train)
