"""Fitting any detector: it learns from some rows, and its threshold is set on the others."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats, Indices
from fgws_detect.memory.chance import ROOM
from fgws_detect.models.labels import given_outcomes
from fgws_detect.saved.pickles import LeftOut
from fgws_detect.text import Text

from .clean_sample import CleanSample, NotTrainedOn
from .conformal import BEYOND_LIMIT, Threshold, check_enough, texts_needed
from .padded import padded
from .recall import FEWEST_EVASIONS, checked_recall
from .remembering import RememberingMixin
from .scoring import Scored
from .splitting import Examples, hold_out


class FittingMixin(RememberingMixin):
    random_state: int | None
    report_: dict[str, Any]

    @abstractmethod
    def _learn(self, examples: Examples) -> None: ...

    def _needs_own_rows(self, examples: Examples) -> bool:
        """Whether `_learn` looks at the rows, which then cannot set the threshold too."""
        return True

    def _tolerance(self, scores: Floats) -> Floats | float:
        """How much higher each score could come out on another device, precision or batch."""
        return self.model_.tolerance

    def _familiar_rows(self, texts: list[Text]) -> list[int]:
        """The rows that it may have learned from, judging by the word counts that it keeps."""
        return []

    def _fit(self, examples: Examples, threshold_texts: Any, threshold_labels: Any) -> None:
        train = [] if isinstance(threshold_texts, NotTrainedOn) else self._training_texts()
        if threshold_texts is not None:
            learned = examples.clean if self._needs_own_rows(examples) else []
            sample = CleanSample.of(self._texts(threshold_texts), threshold_labels, train, learned)
        elif self._needs_own_rows(examples):
            examples, sample = self._split(examples, train)
        else:
            sample = CleanSample.of(examples.clean, examples.subset(~examples.attacked).labels, train)
        with sample.explaining():
            check_enough(len(sample.texts), self.fpr)
        self._learn(examples)
        self._set_threshold(sample, self._scored_sample(sample.texts), None)

    def _training_texts(self) -> list[Text]:
        """Empty if there are none, or a pickle has left them out, or there are only their word counts."""
        train = getattr(self, "train", None)
        return [] if train is None or isinstance(train, Mapping | LeftOut) else self._texts(train)

    def _split(self, examples: Examples, train: list[Text]) -> tuple[Examples, CleanSample]:
        """The rows to learn from, and the sample for the threshold. A copy stays only as an attack's original."""
        whole = CleanSample.of(examples.clean, None, train)
        kept = np.isin(examples.groups, examples.groups[examples.attacked])
        kept[~examples.attacked] |= whole.kept
        with whole.explaining():
            check_enough(len(whole.texts), self.fpr)
            needed = self._threshold_texts_needed(examples.subset(kept & ~examples.attacked))
            examples, held = hold_out(examples.subset(kept), needed, self.random_state)
        new = set(whole.texts)  # so the training text need not be searched again
        held = held.subset(np.array([text in new for text in held.texts], dtype=bool))
        return examples, CleanSample.of(held.texts, held.labels, (), examples.clean)

    def _reset_threshold(self, texts: list[Text], labels: Any, scored: Scored | None = None) -> None:
        """`scored` are the scores of all the `texts`, if the caller has them."""
        sample = CleanSample.of(texts, labels, self._training_texts())
        sample = sample.without_seen(self._familiar_rows(sample.texts))
        scored = self._scored_sample(sample.texts) if scored is None else scored.subset(sample.kept)
        self.reset_recall_ = self._set_threshold(sample, scored, self.threshold_)
        if hasattr(self, "report_"):
            count = len(self.threshold_.guarded_scores(self.fpr))
            self.report_ = self.report_ | {"threshold_texts": count, "threshold_reset": True}

    def _set_threshold(
        self, sample: CleanSample, scored: Scored, earlier: Threshold | None
    ) -> dict[str, tuple[float, float]]:
        """Returns the recall before and after. Raises if the sample is too small, or its attacks cost much recall."""

        def evasion_scores() -> dict[str, Floats]:
            """By family: of the attacks that `calibrate` held out and, for a filter, of the sample padded."""
            scores = dict(getattr(self, "report_", {}).get("attack_scores", {}) if earlier else {})
            if (guarded := self.guarded_outcomes()).any() and (self.model_.multi_label or not guarded.all()):
                by_score = [sample.texts[row] for row in np.argsort(-scored.scores, kind="stable")]
                if len(made := padded(self.model_, by_score, guarded)) >= FEWEST_EVASIONS:
                    scores["padding"] = self._scored(made).scores
            return scores

        threshold, rows = self._threshold_of(scored, sample.labels)
        with sample.explaining():
            threshold.check(self.fpr)
        is_labelled = given_outcomes(self.model_, sample.labels)[rows].any(axis=1)
        texts = [sample.texts[row] for row in rows]
        recall = checked_recall(threshold, earlier, self.fpr, texts, is_labelled, evasion_scores)
        self.threshold_ = threshold
        self._fit_chance(scored, rows)
        return recall

    def _threshold_of(self, scored: Scored, labels: list[Any]) -> tuple[Threshold, Indices]:
        """A threshold, and the rows that it is set on.

        Bad rows that the model missed are left out, unless the honest ones are then too few for the rate.
        """
        usable = scored.scores < BEYOND_LIMIT
        room = self._tolerance(scored.scores) + (ROOM if self._words else 0)
        raised = scored._replace(scores=scored.scores + room, fingerprints=None)
        for kept in (usable & ~self._missed(scored.outcomes, labels), usable):
            scores, outcomes, languages, _ = raised.subset(kept)
            if (threshold := Threshold(scores, outcomes, self.model_.classes, languages)).allows(self.fpr):
                break
        return threshold, np.flatnonzero(kept)

    def _threshold_texts_needed(self, clean: Examples) -> int:
        """Under a guard, only the texts of the guarded classes count."""
        needed, guarded = texts_needed(self.fpr), self.guarded_outcomes()
        if not guarded.any():
            return needed
        share = self.model_.ask(clean.texts[:300]).holds[:, guarded].mean(axis=0).min()
        return max(needed, min(int(1.3 * needed / max(share, 0.01)), int(0.75 * len(clean.texts))))

    def _missed(self, outcomes: Indices, labels: list[Any]) -> NDArray[np.bool_]:
        """Which rows are bad by their labels, and yet of a guarded class by the model."""
        if not (guarded := self.guarded_outcomes()).any():
            return np.zeros(len(outcomes), dtype=bool)
        truth = given_outcomes(self.model_, labels)
        wrong = guarded[outcomes] & truth.any(axis=1) & ~truth[np.arange(len(outcomes)), outcomes]
        # Taking one guarded class for another is a mistake, but no bad row.
        return np.asarray(wrong & (self.model_.multi_label | ~truth[:, guarded].any(axis=1)))
