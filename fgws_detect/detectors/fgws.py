"""Frequency-guided word substitutions (Mozes, Stenetorp, Kleinberg and Griffin, EACL 2021).

Departures: a replacement is inflected as the word that it replaces, stop words stay, and the threshold is
split-conformal.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.errors import InputError
from fgws_detect.inspection import Suspect
from fgws_detect.languages import Language, get_language
from fgws_detect.saved.pickles import SavedStateMixin
from fgws_detect.text import Edits, Text, apply_edits

from .base import Detector
from .conformal import highest_rate
from .options import WordOptions
from .rare_terms import WordCounts, familiar_rows
from .safe_guesses import safe_guesses
from .scoring import Assessment, Explanation
from .splitting import Examples
from .substitutes import Substitutes, training_counts

PERCENTILES, DEFAULT_PERCENTILE = range(0, 101, 10), 80
ZIPF_VALUES, DEFAULT_ZIPF = (2.5, 3.0, 3.5, 4.0, 4.5, 5.0), 4.0


class SubstitutesMixin(WordOptions, SavedStateMixin):
    """What `FGWSDetector` and `FGWSTransformer` learn: each word's substitute, and how rare a word must be."""

    kind = "fgws"
    _learned_attributes = ("substitutes_", "delta_")
    delta_: float

    def _build_substitutes(self, language: Language, train: Any) -> Substitutes:
        built = Substitutes.build(language, training_counts(train, language), self)
        if built.shipped and not built.table and language.thesaurus() is None:
            raise InputError(
                f"FGWS needs synonyms, and none ship for the language {language.code}: "
                "give a LibreOffice thesaurus (--thesaurus), HowNet (--hownet) or embedding neighbours (--neighbors)"
            )
        return built

    def _state(self) -> dict[str, Any]:
        return {"substitutes": self.substitutes_.state(), "delta": self.delta_}

    def _restore(self, state: dict[str, Any]) -> None:
        self.substitutes_, self.delta_ = Substitutes.from_state(state["substitutes"]), float(state["delta"])

    def _keeps_terms(self) -> bool:
        return self.substitutes_.counts is not None


@dataclass(eq=False, repr=False, kw_only=True)
class FGWSDetector(SubstitutesMixin, Detector):
    """Swaps rare words for their most frequent synonyms, and flags a text if the model's confidence falls.

    It also takes the parameters of `DetectorOptions` and `WordOptions`, in `fgws_detect.detectors.options`.

    Parameters
    ----------
    train : texts or dict, optional
        The model's training texts, or their word counts, of which those of the language's own words are used.
        Without it, general frequencies are used.
    percentile : float, optional
        With `train`, a word is rare below this percentile of the vocabulary. By default 80.
    zipf : float, optional
        Without `train`, a word is rare below this Zipf value. By default 4. Both are tuned when `fit` has attacks.

    Attributes
    ----------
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

    train: Any = None
    percentile: float | None = None
    zipf: float | None = None

    def _needs_own_rows(self, examples: Examples) -> bool:
        return bool(examples.attacked.any()) and self.percentile is None and self.zipf is None

    def _learn(self, examples: Examples) -> None:
        language = get_language(self.language).fitted_to(examples.clean)
        self.substitutes_ = self._build_substitutes(language, self.train)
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
        rate = highest_rate(self.fpr)
        # All at once, so that a text that several values of δ rewrite alike is scored once.
        edits = [own for delta in deltas for own in self.substitutes_.edits(examples.texts, delta)]
        scores = self._confidence_drops(examples.texts * len(deltas), edits).scores.reshape(len(deltas), -1)
        thresholds = np.quantile(
            scores[:, ~examples.attacked], 1 - rate, axis=1, method="higher", keepdims=True
        )
        return deltas[int((scores[:, examples.attacked] > thresholds).sum(axis=1).argmax())]

    def _assess(self, texts: list[Text]) -> Assessment:
        return self._confidence_drops(texts, self.substitutes_.edits(texts, self.delta_))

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
        return familiar_rows(self.substitutes_.counts or {}, texts, self.substitutes_.language)

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.train = self._stand_in("train")

    def _stand_in(self, name: str) -> Any:
        """The counts, from which a new fit learns the same as from the texts."""
        counts = self.substitutes_.counts
        return counts if counts is None or self._has_rare_terms else WordCounts(counts)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if isinstance(state["train"], WordCounts):  # in the clone of one that was loaded or unpickled
            state |= {"train": dict(state["train"]), "_train_is_filtered": True}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self.__dict__.pop("_train_is_filtered", False):
            self.train = WordCounts(self.train)
