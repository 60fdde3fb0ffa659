"""A classifier with the whole defence around it."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from fgws_detect.arrays import Floats
from fgws_detect.conventions import SharedParametersMixin, TextInputMixin
from fgws_detect.detectors.combined import AdversarialDetector
from fgws_detect.detectors.conformal import Rate
from fgws_detect.detectors.remembering import Pending
from fgws_detect.errors import InputError, kind_of
from fgws_detect.fitted import FittedMixin
from fgws_detect.inspection import Inspection
from fgws_detect.memory import as_memory
from fgws_detect.memory.arrivals import Arrivals
from fgws_detect.memory.fingerprints import NO_ROWS, Fingerprints
from fgws_detect.models import Answers, Model, as_model
from fgws_detect.normalizer import TextNormalizer
from fgws_detect.text import Text, as_texts

from .cross_fitting import cross_fit, fitted_clone
from .verdicts import OnReview, Policy, Repair, Verdict

_DEFAULT_RATE = 0.05


@dataclass(eq=False, repr=False, kw_only=True)
class GuardedClassifier(SharedParametersMixin, TextInputMixin, ClassifierMixin, BaseEstimator):
    """Detects on the raw text, repairs what may be repaired, classifies, and stops the rows that need a person.

    Parameters
    ----------
    model : object, optional
        Any text classifier. An unfitted scikit-learn one is cloned, and fitted on all the rows.
    detector : detector, optional
        A fitted one, which stays frozen. With it, `model` and `fit` are optional.
    calibrator : callable, optional
        Such as `fgws_attacks.calibrate`. It is called as `calibrator(model, texts)`, and also given whichever of
        `labels`, `fpr`, `language`, `train` and `train_labels` it takes. With neither this nor `detector`, an
        `AdversarialDetector` is fitted on clean text alone.
    fpr : float or dict, optional
        The false-alarm rate, or one for each guarded class. By default the detector's own, or else 0.05. One number
        keeps a detector's guarded classes. A rate that its clean sample is too small for is refused.
    repair : {"all", "disguises", "none"}, optional
        Which repairs may change a label without review. By default "disguises" if a class is guarded, and otherwise
        "all". A guess needs strong evidence, and never changes a filter's label. No repair acquits a row unseen.
    on_review : {"stop", "pass"}, optional
        The label of a row under review: a class that is not guarded, or the bare model's. By default "stop" if a
        class is guarded. "pass" delivers the attacks that it flags, so it is for watching only.
    language : str, default "en"
        For a detector that is fitted here.
    normalize : bool, default True
        Also try the normaliser on every row, flagged or not. A row whose label it changes is repaired or reviewed.
    review_below : float, optional
        A label with a lower probability goes to review; 0.5 stands for the model's threshold. By default 0.6, and
        under a guard only for a label that a repair changed.
    memory : Memory or path, optional
        Also stop near-copies of recent rows that were stopped. Every row that is labelled is added to it.
    held_out : float, default 0.25
        For a model that is fitted here: the share of the rows in each fold. The detector is calibrated on
        folds, each with a model that was trained on the others.
    random_state : int, default 0
        The seed of that split, and of the detector.

    Attributes
    ----------
    model_ : Model
        The adapted classifier.
    classes_ : ndarray
        Its labels.
    detector_ : detector
    normalizer_ : TextNormalizer

    Examples
    --------
    >>> from fgws_detect import GuardedClassifier
    >>> def spam(texts):
    ...     return [0.9 if "prize" in text else 0.1 for text in texts]
    >>> clean = [f"See you at {hour} on {day}" for hour in range(24) for day in ("Monday", "Friday")]
    >>> guard = GuardedClassifier(spam, fpr={0: 0.05}).fit(clean)
    >>> [(one.label, one.verdict) for one in guard.inspect(["Claim your pr1ze", "See you at 9 on Monday"])]
    [(1, 'repaired'), (0, 'clean')]
    """

    __module__ = "fgws_detect"
    kind = "guard"
    _fitted_attribute = "detector_"
    _learned_attributes = ("normalizer_",)
    _live_parameters = ("repair", "on_review", "normalize", "review_below", "memory")

    model: Any = field(default=None, kw_only=False)
    detector: Any = None
    calibrator: Callable[..., Any] | None = None
    fpr: Rate | None = None
    repair: Repair | None = None
    on_review: OnReview | None = None
    language: str = "en"
    normalize: bool = True
    review_below: float | None = None
    memory: Any = None
    held_out: float = 0.25
    random_state: int | None = 0

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the model if it needs that, and a detector unless one was given.

        Parameters
        ----------
        X : texts
            Clean ones.
        y : array-like, optional
            Their classes. An unfitted model needs them.
        sample_weight : array-like, optional
            For an unfitted model, or the last step of a pipeline. Every row counts once towards the threshold.
        """
        self._check_choices()
        _check_is_text(X)
        if self.detector is not None and self.calibrator is not None:
            raise InputError("give a detector or a calibrator, not both")
        if self.model is None and self.detector is None:
            raise InputError("give a model, or a fitted detector whose model is to be guarded")
        model, is_unfitted = self.model, _needs_fitting(self.model)
        if is_unfitted and y is None:
            raise InputError("the model is not fitted, so y must hold the task's labels")
        if self.detector is not None:
            detector = self._at_rate(self.detector)
            model = fitted_clone(model, X, y, sample_weight) if is_unfitted else model
        elif is_unfitted:
            model, detector = cross_fit(
                model, X, y, sample_weight, self._calibrated, held_out=self.held_out, seed=self.random_state
            )
        else:
            detector = self._calibrated(model, X, y, {})
        self._assemble(model, detector)
        return self

    def predict(self, X: Any, *, times: Any = None, senders: Any = None) -> NDArray[Any]:
        """The label of each text of `X` or, for a multi-label model, a column of 0 and 1 for each label.

        If a class is guarded, a row that needs review or cannot be scored is stopped: `inspect` tells which. If the
        guard stops nothing, a row that cannot be scored is an error. `times` and `senders` are as for `inspect`.
        """
        answers = self._answers(X, times, senders)
        if answers.multi_label:
            return answers.holds[:, -len(self.classes_) :].astype(int)
        return self.classes_[answers.predicted]

    def predict_proba(self, X: Any, *, times: Any = None, senders: Any = None) -> Floats:
        """The model's probabilities for the texts that `predict` labels, with a column for each of `classes_`.

        A stopped row has those of its payload or repair if they favour its label. Otherwise the guarded classes get 0.
        `times` and `senders` are as for `inspect`.
        """
        return np.exp(self._answers(X, times, senders).log_probs[:, -len(self.classes_) :])

    def inspect(self, X: Any, *, times: Any = None, senders: Any = None) -> list[Verdict]:
        """Label each row of `X`, and say whether it was clean, was repaired or needs review.

        A model that fails whatever it is asked raises `ModelUnavailableError`. With a memory, `times` and `senders`
        may say when each row came, and from whom.
        """
        return self._defend(X, times, senders)[0]

    def _answers(self, X: Any, times: Any, senders: Any) -> Answers:
        verdicts, answers = self._defend(X, times, senders)
        for row, one in enumerate(verdicts):
            if one.label is None:
                raise InputError(f"row {row}: {kind_of(one.inspection.error or '')}")
        return answers

    def _defend(self, X: Any, times: Any, senders: Any) -> Pending:
        _check_is_text(X)
        self._prepare()
        if (memory := as_memory(self.memory, times, senders)) is None:
            return self._alone(X, None)[0]
        rule = self.detector_._rule()
        pending, fingerprints = self._alone(X, Arrivals(memory._key, times, senders))
        return self._settled(pending, memory._judge(fingerprints, rule))

    def _prepare(self) -> None:
        """Set up a guard that needs no `fit`, apply a new `fpr`, and refuse any other changed parameter."""
        if not hasattr(self, "detector_"):
            check_is_fitted(self)
            self._assemble(self.model, self._at_rate(self.detector))
        if "fpr" in self._fitted_with and (self.fpr is not None or self.detector is not None):
            self.detector_: Any = self._at_rate(self.detector or self.detector_)
            self._settle("fpr")
        self._check_unchanged()
        if isinstance(self.detector, FittedMixin):  # `detector_` may be an earlier copy of it
            self.detector._check_unchanged()
        self.detector_._check_fitted()

    def _alone(self, X: Any, arrivals: Arrivals | None) -> tuple[Pending, Fingerprints]:
        """Each row's verdict by itself and, for a memory, the fingerprints of those that were scored."""
        policy, detector, answers, parts = self._policy(), self.detector_, [], []

        def judged(texts: list[Text]) -> list[Verdict]:
            records, assessment = detector._inspect(texts)
            bare = assessment.answers if self.model_ is detector.model_ else self.model_.decide(texts)
            verdicts, answer = policy.judge(records, bare)
            if arrivals:
                is_stopped = np.array([one.verdict != "clean" for one in verdicts])
                if detector._is_filter():
                    is_stopped |= ~bare.passes(detector.guarded_outcomes())
                parts.append(detector._fingerprints(records, assessment, arrivals.key, is_stopped))
            answers.append(answer)
            return verdicts

        verdicts = detector._each_row(X, judged, arrivals and arrivals.problems)
        is_scored = [not isinstance(found, Inspection) for found in verdicts]
        for row, found in enumerate(verdicts):
            if not is_scored[row]:
                verdicts[row], answer = policy.unscored(found)
                answers.append(answer)
        # `answers` has the rows that failed after all the others.
        places = np.argsort(np.argsort(np.logical_not(is_scored), kind="stable"))
        pending = Pending(verdicts, Answers.join(answers or [self.model_.ask([])])[places])
        return pending, arrivals.of(parts, is_scored) if arrivals else NO_ROWS

    def _settled(self, pending: Pending, entries: np.ndarray) -> Pending:
        """With groups and retries added. `entries` are what the memory has for the scored rows."""
        records = [one.inspection for one in pending.results]
        is_scored = np.array([one.error is None for one in records], bool)
        records = self.detector_._matched(Pending(records, pending.answers[is_scored]), entries)
        return Pending(*self._policy().with_retries(*pending, records))

    def _matched(self, pending: Pending, entries: np.ndarray) -> list[Verdict]:
        return self._settled(pending, entries).results

    def _policy(self) -> Policy:
        self._check_choices()
        is_guarded, can_stop = isinstance(self.detector_.fpr, Mapping), self.detector_._is_filter()
        if self.on_review == "stop" and not can_stop:
            raise InputError(
                "to stop a row, the guard has to know which classes let it through: guard those and no others, "
                "as with fpr={'ham': 0.01} or --guard ham=0.01"
            )
        return Policy(
            self.model_,
            self.detector_,
            self.normalizer_ if self.normalize else None,
            is_guarded,
            self.repair or ("disguises" if is_guarded else "all"),
            self.review_below,
            self.detector_.guarded_outcomes() if can_stop and self.on_review != "pass" else None,
        )

    def _check_choices(self) -> None:
        for name, choices in (("repair", get_args(Repair)), ("on_review", get_args(OnReview))):
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} must be one of {', '.join(choices)}; got {value!r}")

    def _at_rate(self, given: Any) -> Any:
        """The `given` detector at the guard's `fpr`. It is copied, since the user may have other uses for it."""
        return given if self.fpr is None else given._at_rate(self.fpr)

    def _calibrated(self, model: Any, X: Any, y: Any, training: dict[str, Any]) -> Any:
        fpr = _DEFAULT_RATE if self.fpr is None else self.fpr
        options = {"fpr": fpr, "language": self.language, **training}
        if self.calibrator is None:
            return AdversarialDetector(model, random_state=self.random_state, **options).fit(X, labels=y)
        taken = inspect.signature(self.calibrator).parameters
        takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values())
        bound = getattr(self.calibrator, "keywords", {})  # a functools.partial keeps its own arguments
        offered = {"labels": y, **options}
        given = {k: v for k, v in offered.items() if (takes_all or k in taken) and k not in bound}
        return self.calibrator(model, X if hasattr(X, "columns") else as_texts(X), **given)

    def _assemble(self, model: Any, detector: Any) -> None:
        check_is_fitted(detector)
        self._forget_fit()
        self.model_: Model = detector.model_ if model is None or model is detector.model else as_model(model)
        for label in detector.fpr if isinstance(detector.fpr, Mapping) else ():
            if self.model_.guarded_outcome(label) != detector.model_.guarded_outcome(label):
                raise InputError("the model has its classes in another order than the detector's model")
        self.classes_ = np.array(self.model_.classes)
        self.detector_ = detector
        self._restore({})

    def _restore(self, state: dict[str, Any]) -> None:
        detector = self.detector_
        self.normalizer_ = getattr(detector, "normalizer_", None) or TextNormalizer(
            getattr(detector, "language", self.language), allow=getattr(detector, "allow", ())
        )

    def set_params(self, **params: Any) -> Self:
        """As for any estimator. After `fit`, a new model, detector or `language` is refused until the next `fit`."""
        before = self.get_params()
        super().set_params(**params)
        for name, value in params.items():
            if name.startswith("model__") and _needs_fitting(self.model):  # what was trained is a clone
                self._note_change(name, before.get(name), value)
        return self

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        if _needs_fitting(self.model):  # so that a search over model__C leaves the user's own alone
            twin.model = clone(self.model)
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "detector_") or (self.detector is not None and not _needs_fitting(self.model))


def _check_is_text(X: Any) -> None:
    dtypes = list(X.dtypes) if hasattr(X, "columns") and hasattr(X, "dtypes") else [getattr(X, "dtype", None)]
    is_numeric = len(getattr(X, "shape", ())) == 2 and all(
        getattr(one, "kind", "O") in "biuf" for one in dtypes
    )
    if issparse(X) or is_numeric:
        raise InputError(
            "the guard reads the raw text, and was given numbers. Wrap the whole pipeline in it: "
            "GuardedClassifier(make_pipeline(vectorizer, classifier))"
        )


def _needs_fitting(model: Any) -> bool:
    if not isinstance(model, BaseEstimator):
        return False
    try:
        check_is_fitted(model)
    except NotFittedError:
        return True
    return False
