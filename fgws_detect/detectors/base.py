"""What all detectors share: the scikit-learn interface, and fitting the threshold."""

import copy
import os
from dataclasses import asdict
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from fgws_detect.arrays import Floats
from fgws_detect.conventions import SharedParametersMixin, TextInputMixin
from fgws_detect.errors import InputError
from fgws_detect.inspection import Inspection
from fgws_detect.memory import as_memory
from fgws_detect.memory.arrivals import Arrivals
from fgws_detect.memory.chance import Chance
from fgws_detect.models import as_model
from fgws_detect.text import Text, as_rows

from .clean_sample import labels_for
from .conformal import Rate, Threshold, check_rate
from .fitting import FittingMixin
from .options import DetectorOptions
from .rates import with_rate
from .scoring import Assessment as Assessment
from .splitting import as_examples


class Detector(
    DetectorOptions, FittingMixin, SharedParametersMixin, TextInputMixin, ClassifierMixin, BaseEstimator
):
    """A binary classifier over text, where 1 means adversarial. A subclass learns, scores and explains.

    Wherever a method takes `X`, that is a list, array, Series or frame of texts. A sentence pair is a 2-tuple, or a
    row of two columns of text.
    """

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
        self._fit(examples, threshold_texts, threshold_labels)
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

        Raises
        ------
        RecallCollapseError
            If unlabelled rows that look like attacks would cost much recall. They are its `texts`, and the old
            threshold stays.
        """
        self._check_fitted()
        self._reset_threshold(self._texts(X), labels)
        return self

    def learn(self, texts: Any, labels: Any, *, clean: Any, clean_labels: Any = None) -> Self:
        """A new detector that knows the true classes of some rows. This one stays as it is.

        Bad rows and their like are flagged from then on, with the reason "reported". Harmless ones are not flagged
        again. `lessons_.history` has the figures of each call, and `reset_recall_` is as after `reset_threshold`.

        Parameters
        ----------
        texts : texts
            Rows that a person has read. They set no threshold.
        labels : array-like
            Their true classes; None for a row that nobody has read. Of two labels for one text, the later counts.
        clean : texts
            Ordinary traffic, for the threshold. It may be the sample that the detector was calibrated on.
        clean_labels : array-like, optional
            Its true classes, as in `reset_threshold`.

        Raises
        ------
        InputError
            If the result would break the false-alarm rate. `RecallCollapseError` is as for `reset_threshold`.
        """
        self._check_fitted()
        texts, clean = self._texts(texts), self._texts(clean)
        labels, clean_labels = labels_for(texts, as_rows(labels)), labels_for(clean, clean_labels)
        taught: Self = self._learner(clean, clean_labels).learn(texts, labels)
        return taught

    def _learner(self, clean: list[Text], labels: list[Any], lessons: Any = None) -> Any:
        """`lessons` are those of another detector, in the place of its own."""
        raise InputError(
            f"only an AdversarialDetector, as `calibrate` makes, can learn from reviewers: not a {type(self).__name__}"
        )

    def predict(self, X: Any) -> NDArray[np.int_]:
        """1 for each text of `X` that is flagged as altered to fool the model, and 0 for any other."""
        return (self.decision_function(X) > 0).astype(int)

    def decision_function(self, X: Any) -> Floats:
        """The score less the threshold: positive exactly for flagged rows; -1 where the class is not guarded."""
        self._check_fitted()
        return self._over_threshold(self._scored(self._texts(X)))

    def score_samples(self, X: Any) -> Floats:
        """The score of each text of `X`. Higher is more suspicious."""
        self._check_fitted()
        return self._scored(self._texts(X)).scores

    def inspect(
        self, X: Any, *, memory: Any = None, times: Any = None, senders: Any = None
    ) -> list[Inspection]:
        """Flag each row of `X`, and say of a flagged one why, which words, and what the answer should have been.

        A row that cannot be scored gets an `error` of its own and spoils no other. A model that fails whatever it is
        asked raises `ModelUnavailableError`.

        Parameters
        ----------
        X : texts
        memory : Memory or path, optional
            Also judge the rows against the recent ones in it and against each other, and add them to it.
        times : array-like, optional
            With a memory, when each row came. By default they came now, in their order.
        senders : array-like, optional
            With a memory, who sent each row, where that is known.
        """
        self._check_fitted()
        if (memory := as_memory(memory, times, senders)) is None:
            return self._each_row(X, lambda texts: self._inspect(texts)[0])
        rule = self._rule()
        pending, fingerprints = self._alone(X, Arrivals(memory._key, times, senders))
        return self._matched(pending, memory._judge(fingerprints, rule))

    def annotate(
        self,
        frame: Any,
        text_column: str = "text",
        *,
        pair_column: str | None = None,
        memory: Any = None,
        time_column: str | None = None,
        sender_column: str | None = None,
        keep: Any = None,
    ) -> Any:
        """Add the columns of `fgws detect` to a frame.

        Parameters
        ----------
        frame : pandas, Polars or Arrow frame
            It is left as it is. A model that reads other columns beside the text gets them from here.
        text_column : str, default "text"
            The column that holds the text; ``a.b`` is the field b of the struct a.
        pair_column : str, optional
            The one that holds the second text of a sentence pair.
        memory : Memory or path, optional
            As for `inspect`. It adds the column `fgws_group`.
        time_column, sender_column : str, optional
            With a memory, the columns that say when each row came, and from whom.
        keep : str or timedelta, optional
            As for `Memory`, where `memory` is a path.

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
        from fgws_detect.reporting.scoring import Remembering

        self._check_fitted()
        remembering = Remembering.of(memory, time_column=time_column, sender_column=sender_column, keep=keep)
        return annotate(
            self, frame, text_column=text_column, pair_column=pair_column, remembering=remembering
        )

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

    def _feature_versions(self) -> dict[str, int]:
        """What the score is computed from. A change to how needs a new version, beside the old one."""
        return {self.kind: 1}

    def _probe_texts(self) -> list[str]:
        """Texts that bring its features into play, beside those that every saved detector holds."""
        return []

    def _telling_words(self) -> list[list[str]]:
        """For each outcome, words that speak for it, the strongest first. Probes of the model are made of them."""
        return []

    def _features(self, assessment: Assessment) -> dict[str, Floats]:
        """Named values behind the scores of the probe texts, so that loading can say which has moved."""
        return {}

    def _retrained(self, model: Any, train: list[Text], train_labels: list[Any]) -> Self:
        """A copy for the same kind of model, trained on other rows. It keeps its threshold."""
        twin = copy.copy(self)
        twin.model, twin.model_ = model, as_model(model, device=self.device, precision=self.precision)
        twin.model_.learn_outputs(train, train_labels)
        return twin

    def _at_rate(self, fpr: Rate) -> Self:
        """A copy with that rate. One number keeps its guarded classes."""
        check_rate(fpr)
        check_is_fitted(self)
        twin = copy.copy(self)
        twin.fpr = with_rate(self.fpr, fpr)
        twin.threshold_.check(twin.fpr)
        return twin

    def _pickled(self, *, with_texts: bool) -> dict[str, Any]:
        state = super()._pickled(with_texts=with_texts)
        if state.pop("threshold_", None):
            state["_saved"] |= self._thresholds_state()
        state.pop("chance_", None)
        return state

    def _thresholds_state(self) -> dict[str, Any]:
        return self.threshold_.state() | {"chance": self.chance_ and asdict(self.chance_)}

    def _open(self, saved: dict[str, Any], format: int) -> None:
        super()._open(saved, format)
        self.threshold_ = Threshold(
            saved["scores"], saved["predicted"], self.model_.classes, saved.get("languages")
        )
        self.chance_ = Chance(**saved["chance"]) if saved.get("chance") else None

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
