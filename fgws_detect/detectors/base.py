"""What all detectors share: the scikit-learn interface, the threshold and row-level answers."""

import copy
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from fgws_detect.conventions import SharedParametersMixin, TextInputMixin
from fgws_detect.inspection import Inspection, Reason, Suspect
from fgws_detect.models import Answers, RowFailure, as_model
from fgws_detect.models.answers import Floats
from fgws_detect.saved.pickles import LeftOut
from fgws_detect.text import Text, as_rows, as_texts, row_problem
from fgws_detect.text.samples import characters_in

from .clean_sample import CleanSample
from .conformal import Languages, Rate, Threshold, check_enough, check_rate
from .rates import RatesMixin
from .splitting import Examples, as_examples, hold_out
from .threshold import set_threshold

_BATCH_ROWS, _BATCH_CHARACTERS = 2048, 1_000_000


class Assessment(NamedTuple):
    """The scores of a batch."""

    scores: Floats
    answers: Answers
    notes: Any = None
    """Whatever the detector wants back in `_explain`."""


@dataclass(frozen=True)
class Explanation:
    """Why a text is flagged, the spans behind that, the repaired text and the model's answer to it."""

    reason: Reason
    suspects: tuple[Suspect, ...]
    text: Text
    answer: Answers


class Detector(RatesMixin, SharedParametersMixin, TextInputMixin, ClassifierMixin, BaseEstimator, ABC):
    """A binary classifier over text, where 1 means adversarial. A subclass learns, scores and explains.

    Wherever a method takes `X`, that is a list, array, Series or frame of texts. A sentence pair is a 2-tuple, or a
    row of two columns of text.
    """

    model: Any
    fpr: Rate
    device: str
    precision: str
    random_state: int | None = 0
    report_: dict[str, Any]
    _bundled = False
    _fitted_attribute = "threshold_"
    _live_parameters = ("fpr",)

    def fit(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        *,
        threshold_texts: Any = None,
        labels: Any = None,
        threshold_labels: Any = None,
    ) -> Self:
        """Fit on clean texts, or on clean and adversarial ones, and set the threshold.

        Parameters
        ----------
        X : texts
            Not the model's training text. Copies and near-copies, of it or of one another, set no threshold.
        y : array-like of 0 and 1, optional
            1 for an adversarial row. By default all rows are clean.
        groups : array-like, optional
            The same value for an original and its attacks, which keeps them together and shows which words changed.
        threshold_texts : texts, optional
            Clean texts that nothing is fitted on, for the threshold. By default they are held out of `X`.
        labels, threshold_labels : array-like, optional
            The true classes of the clean rows of `X` and of `threshold_texts`. Under a guard, a bad row that the
            model missed then does not use up the false alarms.

        Returns
        -------
        self
        """
        check_rate(self.fpr)
        self._forget_fit()  # a fit that fails must not leave the old threshold in use
        self.model_ = as_model(self.model, device=self.device, precision=self.precision)
        examples = as_examples(self._texts(X), y, groups, labels)
        self.model_.learn_outputs(examples.texts, examples.labels)
        if self.model_.frame:
            self.model_.frame.blur(examples.texts)
        self.classes_ = np.array([0, 1])
        self.pairs_ = not isinstance(examples.texts[0], str)
        train = self._training_texts()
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
        self.threshold_, _ = set_threshold(self, sample, None)
        return self

    def reset_threshold(self, X: Any, labels: Any = None) -> Self:
        """Set the threshold on new clean texts, as after a drift in traffic. All that was learned stays.

        `reset_recall_` then has, for each family of evasions that could be tried, the share caught before and after.

        Parameters
        ----------
        X : texts
            Clean texts that neither the model nor the detector was fitted on. Others are known by their rare words,
            and left out.
        labels : array-like, optional
            Their true classes, as in `fit`; None for a row that nobody has read.

        Returns
        -------
        self

        Raises
        ------
        RecallCollapseError
            If unlabelled rows that look like attacks would cost much recall. They are its `texts`, and the old
            threshold stays.
        """
        self._check_fitted()
        sample = CleanSample.of(self._texts(X), labels, self._training_texts())
        sample = sample.without_seen(self._familiar_rows(sample.texts))
        self.threshold_, self.reset_recall_ = set_threshold(self, sample, self.threshold_)
        if hasattr(self, "report_"):
            self.report_ = self.report_ | {
                "threshold_texts": len(self.threshold_.guarded_scores(self.fpr)),
                "threshold_reset": True,
            }
        return self

    def predict(self, X: Any) -> NDArray[np.int_]:
        """Flag the texts that were altered to fool the model.

        Parameters
        ----------
        X : texts

        Returns
        -------
        ndarray of int
            1 for a flagged row, and 0 for any other.
        """
        return (self.decision_function(X) > 0).astype(int)

    def decision_function(self, X: Any) -> Floats:
        """The score less the threshold.

        Parameters
        ----------
        X : texts

        Returns
        -------
        ndarray of float
            Positive exactly for the rows that are flagged; -1 where the predicted class is not guarded.
        """
        self._check_fitted()
        texts = self._texts(X)
        scores, answers = self._scored(texts)
        thresholds = self.threshold_.thresholds(self.fpr, self._outcomes(answers), self._languages(texts))
        return np.where(np.isinf(thresholds), -1.0, scores - thresholds)

    def score_samples(self, X: Any) -> Floats:
        """The score.

        Parameters
        ----------
        X : texts

        Returns
        -------
        ndarray of float
            Higher is more suspicious.
        """
        self._check_fitted()
        return self._scored(self._texts(X))[0]

    def inspect(self, X: Any) -> list[Inspection]:
        """Flag each row, and say of a flagged one why, which words, and what the answer should have been.

        Parameters
        ----------
        X : texts
            A row that cannot be scored gets an `error` of its own and spoils no other.

        Returns
        -------
        list of Inspection

        Raises
        ------
        ModelUnavailableError
            If the model fails whatever it is asked.
        """
        self._check_fitted()
        self.threshold_.check(self.fpr)
        rows = as_rows(X, self.model_.text_column)
        problems = [row_problem(row) for row in rows]
        texts = [row for row, problem in zip(rows, problems, strict=True) if not problem]
        found = (record for batch in _batches(texts) for record in self._inspect_apart(batch))
        return [
            Inspection(row, error=problem) if problem else next(found)
            for row, problem in zip(rows, problems, strict=True)
        ]

    def annotate(self, frame: Any, text_column: str = "text", *, pair_column: str | None = None) -> Any:
        """Add the columns of `fgws detect` to a frame.

        Parameters
        ----------
        frame : pandas, Polars or Arrow frame
            It is left as it is. A model that reads other columns beside the text gets them from here.
        text_column : str, default "text"
            The column that holds the text; ``a.b`` is the field b of the struct a.
        pair_column : str, optional
            The one that holds the second text of a sentence pair.

        Returns
        -------
        frame
            Of the same kind, with the same index, order and types. A row that cannot be scored has a null
            `fgws_flag` and an `fgws_error`.

        Examples
        --------
        >>> import pyarrow as pa
        >>> from fgws_detect import FGWSDetector
        >>> def praise(texts):
        ...     return [0.1 if "bad" in text else 0.9 for text in texts]
        >>> detector = FGWSDetector(praise).fit([f"Part {number} is good" for number in range(20)])
        >>> detector.annotate(pa.table({"body": ["It is good", None]}), "body")["fgws_flag"].to_pylist()
        [False, None]
        """
        from fgws_detect.reporting.frames import annotate

        self._check_fitted()
        return annotate(self, frame, text_column=text_column, pair_column=pair_column)

    def save(self, folder: str | os.PathLike[str], *, bundle_model: bool = False) -> None:
        """Write a folder for `load`.

        Parameters
        ----------
        folder : path or URL
            New, empty, or an earlier detector.
        bundle_model : bool, default False
            Put the model inside. A detector that was loaded so is always saved so.
        """
        from fgws_detect.saved.detectors import save

        self._check_fitted()
        self.threshold_.check(self.fpr)
        save(self, folder, bundle_model=bundle_model or self._bundled)

    @abstractmethod
    def _learn(self, examples: Examples) -> None: ...

    @abstractmethod
    def _assess(self, texts: list[Text]) -> Assessment: ...

    def _needs_own_rows(self, examples: Examples) -> bool:
        """Whether `_learn` looks at the rows, which then cannot set the threshold too."""
        return True

    def _explain(self, texts: list[Text], assessment: Assessment, rows: Sequence[int]) -> list[Explanation]:
        """For each of the flagged `rows`. A detector that cannot tell which words were changed leaves them."""
        return [
            Explanation("substitution", (), texts[row], assessment.answers[row : row + 1]) for row in rows
        ]

    def _languages(self, texts: list[Text]) -> Languages:
        return None

    def _tolerance(self, scores: Floats) -> Floats | float:
        """How much higher each score could come out on another device, precision or batch."""
        return self.model_.tolerance

    def _feature_versions(self) -> dict[str, int]:
        """What the score is computed from. A change to how needs a new version, beside the old one."""
        return {self.kind: 1}

    def _probe_texts(self) -> list[str]:
        """Texts that bring its features into play, beside those that every saved detector holds."""
        return []

    def _features(self, texts: list[Text]) -> dict[str, Floats]:
        """Named values behind the scores of the probe texts, so that loading can say which has moved."""
        return {}

    def _familiar_rows(self, texts: list[Text]) -> list[int]:
        """Those that, by the word counts that it keeps, may be text that it learned from."""
        return []

    def _texts(self, X: Any) -> list[Text]:
        return as_texts(X, self.model_.text_column)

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
        return examples, CleanSample.of(held.texts, held.labels, train, examples.clean)

    def _retrained(self, model: Any, train: list[Text], train_labels: list[Any]) -> Self:
        """A copy for the same kind of model, trained on other rows. It keeps its threshold."""
        twin = copy.copy(self)
        twin.model, twin.model_ = model, as_model(model, device=self.device, precision=self.precision)
        twin.model_.learn_outputs(train, train_labels)
        return twin

    def _scored(self, texts: list[Text]) -> tuple[Floats, Answers]:
        parts = [self._assess(batch)[:2] for batch in _batches(texts)] or [(np.empty(0), self.model_.ask([]))]
        return np.concatenate([scores for scores, _ in parts]), Answers.join(
            [answers for _, answers in parts]
        )

    def _inspect_apart(self, texts: list[Text]) -> list[Inspection]:
        found = zip(texts, self.model_.try_each(texts, self._inspect), strict=True)
        return [
            Inspection(text, error=one.message) if isinstance(one, RowFailure) else one for text, one in found
        ]

    def _inspect(self, texts: list[Text]) -> list[Inspection]:
        assessment = self._assess(texts)
        languages = self._languages(texts)
        rows_are = self.fpr, self._outcomes(assessment.answers), languages
        codes = [None] * len(texts) if languages is None else languages.tolist()
        scores, predictions = assessment.scores.tolist(), self.model_.predictions(assessment.answers)
        p_values = self.threshold_.p_values(assessment.scores, *rows_are).tolist()
        records = [
            Inspection(text, False, score, p_value, label, (), text, label, language=code)
            for text, score, p_value, label, code in zip(
                texts, scores, p_values, predictions, codes, strict=True
            )
        ]
        flagged = np.flatnonzero(assessment.scores > self.threshold_.thresholds(*rows_are)).tolist()
        for row, found in zip(
            flagged, self._explain(texts, assessment, flagged) if flagged else (), strict=True
        ):
            (label,) = self.model_.predictions(found.answer)
            records[row] = Inspection(
                *(texts[row], True, scores[row], p_values[row], predictions[row]),
                *(found.suspects, found.text, label),
                reason=found.reason,
                language=codes[row],
            )
        return records

    def _at_rate(self, fpr: Rate) -> Self:
        """A copy with that rate. One number keeps its guarded classes."""
        check_rate(fpr)
        check_is_fitted(self)
        twin = copy.copy(self)
        keeps_classes = isinstance(self.fpr, Mapping) and not isinstance(fpr, Mapping)
        twin.fpr = dict.fromkeys(self.fpr, fpr) if keeps_classes else fpr
        twin.threshold_.check(twin.fpr)
        return twin

    def _pickled(self, *, with_texts: bool) -> dict[str, Any]:
        state = super()._pickled(with_texts=with_texts)
        if threshold := state.pop("threshold_", None):
            state["_saved"] |= threshold.state()
        return state

    def _open(self, saved: dict[str, Any], format: int) -> None:
        super()._open(saved, format)
        self.threshold_ = Threshold(
            saved["scores"], saved["predicted"], self.model_.classes, saved.get("languages")
        )

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit, or use calibrate")
        self._check_unchanged()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "threshold_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.target_tags.required = False
        return tags


def _batches(texts: list[Text]) -> Iterator[list[Text]]:
    start, characters = 0, 0
    for end, text in enumerate(texts, start=1):
        characters += characters_in(text)
        if end == len(texts) or end - start == _BATCH_ROWS or characters >= _BATCH_CHARACTERS:
            yield texts[start:end]
            start, characters = end, 0
