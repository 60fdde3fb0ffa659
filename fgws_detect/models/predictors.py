"""From a fitted scikit-learn classifier to `Answers`: the scores are its own, and the decision is its `predict`."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from fgws_detect.errors import InputError

from .answers import Answers, Floats
from .base import label_log_probs, log_of, normalize_logits

Predictor = Callable[[Any], Answers]

_DECIDE_BY_ARGMAX = {
    "BernoulliNB",
    "CalibratedClassifierCV",
    "ComplementNB",
    "ExtraTreesClassifier",
    "KNeighborsClassifier",
    "LinearSVC",
    "LogisticRegression",
    "LogisticRegressionCV",
    "MLPClassifier",
    "MultinomialNB",
    "RandomForestClassifier",
}
"""Their `predict` is the `argmax` of their scores, and would only repeat the work."""
_THRESHOLDED = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")


def split(estimator: Any) -> tuple[list[Any], Any]:
    """The transformers and the last classifier, so that scores and decisions can share one pass over the text."""
    kind = _kind(estimator)
    if kind == "Pipeline":
        steps = [step for _, step in estimator.steps[:-1] if hasattr(step, "transform")]
        inner, last = split(estimator.steps[-1][1])
        return [*steps, *inner], last
    if kind == "FrozenEstimator":
        return split(estimator.estimator)
    if kind.endswith("SearchCV") and hasattr(estimator, "best_estimator_"):
        return split(estimator.best_estimator_)
    if kind in _THRESHOLDED:
        steps, last = split(getattr(estimator, "estimator_", estimator.estimator))
        return steps, _around(estimator, last)
    return [], estimator


def label_count(classifier: Any) -> int | None:
    """The number of labels of a multi-label classifier; None for one that chooses one class a text."""
    classes = classifier.classes_
    if isinstance(classes, list) and np.ndim(classes[0]):
        if any(len(values) > 2 for values in classes):
            raise InputError(
                "each output of the model must be a label that a text has or lacks; one has more values"
            )
        return len(classes)
    is_network = getattr(classifier, "out_activation_", None) == "logistic" and classifier.n_outputs_ > 1
    return len(classes) if is_network or getattr(classifier, "multilabel_", False) else None


def has_scores(classifier: Any) -> bool:
    if _kind(classifier) == "MultiOutputClassifier":
        return all(map(has_scores, classifier.estimators_))
    return hasattr(classifier, "predict_proba") or hasattr(classifier, "decision_function")


def predictor(classifier: Any, *, multi_label: bool) -> Predictor:
    """A function from what `classifier` takes to its answers."""
    if _kind(classifier) == "MultiOutputClassifier":
        return _side_by_side([predictor(member, multi_label=False) for member in classifier.estimators_])
    if not has_scores(classifier):
        return lambda X: Answers.of_labels(_marks(classifier, X, multi_label), multi_label)
    if getattr(classifier, "decision_function_shape", None) == "ovo":
        classifier = copy.copy(classifier).set_params(decision_function_shape="ovr")
    log_probs_of = _log_probs(classifier, multi_label)
    if not multi_label and (_kind(classifier) in _DECIDE_BY_ARGMAX or not hasattr(classifier, "predict")):
        return lambda X: Answers.likeliest(log_probs_of(X))
    scores_of = _scores(classifier)

    def answer(X: Any) -> Answers:
        log_probs, marks = log_probs_of(X), _marks(classifier, X, multi_label)
        holds = np.hstack([~marks, marks]) if multi_label else marks
        return Answers.decided(log_probs, scores_of(X, log_probs), holds, multi_label)

    return answer


def _log_probs(classifier: Any, multi_label: bool) -> Callable[[Any], Floats]:
    if not hasattr(classifier, "predict_proba"):
        normalize = label_log_probs if multi_label else normalize_logits
        return lambda X: normalize(classifier.decision_function(X))
    if not multi_label:
        return lambda X: log_of(classifier.predict_proba(X))

    def of_labels(X: Any) -> Floats:
        table = classifier.predict_proba(X)
        if isinstance(table, list):
            pairs = zip(table, classifier.classes_, strict=True)
            table = np.column_stack([part[:, -1] * (_present(values) is not None) for part, values in pairs])
        return log_of(np.hstack([1 - table, table]))

    return of_labels


def _scores(classifier: Any) -> Callable[[Any, Floats], Floats]:
    """From the input and its log-probabilities to scores that are level at the decision boundary."""
    if _kind(classifier) in ("SVC", "NuSVC") and hasattr(classifier, "predict_proba"):
        return lambda X, _: normalize_logits(classifier.decision_function(X))
    if _kind(classifier) not in _THRESHOLDED:
        return lambda _, log_probs: log_probs
    threshold: Any = getattr(classifier, "best_threshold_", getattr(classifier, "threshold", None))
    by_probability = classifier.response_method != "decision_function" and hasattr(
        classifier, "predict_proba"
    )
    middle = 0.5 if by_probability else 0.0
    if threshold == "auto":
        threshold = middle
    # Which class the threshold is for is private to a tuned classifier. Its decision at even odds shows it.
    at_even_odds = _around(classifier, _undecided(classifier.classes_)).predict([[0.0]])[0]
    is_for_second = (at_even_odds == classifier.classes_[1]) == (middle >= threshold)
    if by_probability:
        shift = -log_of(2 * np.array([1 - threshold, threshold]))[:: 1 if is_for_second else -1]
        return lambda _, log_probs: log_probs + shift
    boundary = threshold if is_for_second else -threshold
    return lambda X, _: normalize_logits(classifier.decision_function(X) - boundary)


def _marks(classifier: Any, X: Any, multi_label: bool) -> Any:
    """A column for each class, true where `predict` gives it."""
    predicted, classes = classifier.predict(X), classifier.classes_
    predicted = predicted.toarray() if hasattr(predicted, "toarray") else np.asarray(predicted)
    if multi_label:
        present = (
            [_present(values) for values in classes] if isinstance(classes, list) else [1] * len(classes)
        )
        return np.column_stack([column == value for column, value in zip(predicted.T, present, strict=True)])
    if predicted.size != len(predicted):
        raise InputError("the model gives several labels a text: say --multi-label (multi_label=True)")
    marks = predicted.reshape(-1, 1) == np.asarray(classes)
    if not marks.any(axis=1).all():
        raise InputError("the model predicted a label that is not among its classes_")
    return marks


def _present(values: Any) -> Any:
    """Which of an output's values means that a text has the label. None for a label that training never saw."""
    return values[-1] if len(values) == 2 or values[0] == 1 else None


def _side_by_side(members: list[Predictor]) -> Predictor:
    """One label for each two-class predictor."""

    def answer(X: Any) -> Answers:
        parts = [member(X) for member in members]
        if any(part.holds.shape[1] != 2 for part in parts):
            raise InputError("the model has a label that was the same for all its training texts")
        log_probs, scores, holds = (
            np.stack([getattr(part, name) for part in parts], axis=2).reshape(len(parts[0]), -1)
            for name in ("log_probs", "scores", "holds")
        )
        return Answers(log_probs, scores, holds, True)

    return answer


def _around(thresholded: Any, classifier: Any) -> Any:
    """The same threshold on another classifier."""
    twin = copy.copy(thresholded)
    twin.estimator = twin.estimator_ = classifier
    return twin


def _undecided(classes: Any) -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression().fit([[0.0], [0.0]], classes)


def _kind(estimator: Any) -> str:
    """The name of one of scikit-learn's or imbalanced-learn's own classes. A subclass may decide otherwise."""
    kind = type(estimator)
    return kind.__name__ if kind.__module__.startswith(("sklearn.", "imblearn.")) else ""
