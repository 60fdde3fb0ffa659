"""From a fitted classifier to `Answers`: the scores are its own, and the decision is its `predict`."""

import copy
from typing import Any

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.errors import InputError

from ..answers import Answers, log_of, normalize_logits
from .shortcuts import decision_function, kind, predict_proba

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


def split(estimator: Any) -> list[Any]:
    """The transformers and then the classifier, so that scores and decisions can share one pass over the text."""
    name = kind(estimator)
    if name == "Pipeline":
        steps = [step for _, step in estimator.steps[:-1] if hasattr(step, "transform")]
        return steps + split(estimator.steps[-1][1])
    if name == "FrozenEstimator":
        return split(estimator.estimator)
    if name.endswith("SearchCV") and hasattr(estimator, "best_estimator_"):
        return split(estimator.best_estimator_)
    if name in _THRESHOLDED:
        *steps, last = split(getattr(estimator, "estimator_", estimator.estimator))
        return [*steps, _same_threshold(estimator, last)]
    return [estimator]


def is_multi_label(classifier: Any) -> bool:
    classes = classifier.classes_
    if isinstance(classes, list) and np.ndim(classes[0]):
        if any(len(values) > 2 for values in classes):
            raise InputError(
                "each output of the model must be a label that a text has or lacks; one has more values"
            )
        return True
    is_network = getattr(classifier, "out_activation_", None) == "logistic" and classifier.n_outputs_ > 1
    return bool(is_network or getattr(classifier, "multilabel_", False))


def has_scores(classifier: Any) -> bool:
    if kind(classifier) == "MultiOutputClassifier":
        return all(map(has_scores, classifier.estimators_))
    return hasattr(classifier, "predict_proba") or hasattr(classifier, "decision_function")


def answer(classifier: Any, X: Any, multi_label: bool) -> Answers:
    if kind(classifier) == "MultiOutputClassifier":
        return _side_by_side([answer(member, X, False) for member in classifier.estimators_])
    if not has_scores(classifier):
        return Answers.of_labels(_marks(classifier, X, multi_label), multi_label)
    if getattr(classifier, "decision_function_shape", None) == "ovo":
        classifier = copy.copy(classifier).set_params(decision_function_shape="ovr")
    log_probs = _log_probs(classifier, X, multi_label)
    if not multi_label and (kind(classifier) in _DECIDE_BY_ARGMAX or not hasattr(classifier, "predict")):
        return Answers.likeliest(log_probs)
    marks, scores = _marks(classifier, X, multi_label), _scores(classifier, X, log_probs)
    holds = np.hstack([~marks, marks]) if multi_label else marks
    # Where the scores contradict the decision, the margin to it is set to zero.
    rivals = np.roll(scores, marks.shape[1], axis=1) if multi_label else scores.max(axis=1)[:, None]
    return Answers(log_probs, np.where(holds, np.maximum(scores, rivals), scores), holds, multi_label)


def _log_probs(classifier: Any, X: Any, multi_label: bool) -> Floats:
    if not hasattr(classifier, "predict_proba"):
        return normalize_logits(decision_function(classifier, X), multi_label)
    table = predict_proba(classifier, X)
    if multi_label and isinstance(table, list):
        pairs = zip(table, classifier.classes_, strict=True)
        table = np.column_stack([part[:, -1] * (_present(values) is not None) for part, values in pairs])
    return log_of(np.hstack([1 - table, table]) if multi_label else table)


def _scores(classifier: Any, X: Any, log_probs: Floats) -> Floats:
    """Scores that are equal at the classifier's decision boundary."""
    has_probabilities = hasattr(classifier, "predict_proba")
    if kind(classifier) in ("SVC", "NuSVC") and has_probabilities:
        return normalize_logits(classifier.decision_function(X))
    if kind(classifier) not in _THRESHOLDED:
        return log_probs
    from sklearn.linear_model import LogisticRegression

    threshold: Any = getattr(classifier, "best_threshold_", getattr(classifier, "threshold", None))
    by_probability = has_probabilities and classifier.response_method != "decision_function"
    middle = 0.5 if by_probability else 0.0
    if threshold == "auto":
        threshold = middle
    # A tuned classifier does not expose which class its threshold is for. Its decision at even odds shows it.
    undecided = LogisticRegression()
    undecided.classes_, undecided.coef_, undecided.intercept_ = classifier.classes_, np.zeros((1, 1)), 0.0
    at_even_odds = _same_threshold(classifier, undecided).predict([[0.0]])[0]
    is_for_second = (at_even_odds == classifier.classes_[1]) == (middle >= threshold)
    if by_probability:
        return log_probs - log_of(2 * np.array([1 - threshold, threshold]))[:: 1 if is_for_second else -1]
    return normalize_logits(classifier.decision_function(X) - (threshold if is_for_second else -threshold))


def _marks(classifier: Any, X: Any, multi_label: bool) -> Any:
    """A column for each class, true where `predict` gives it."""
    predicted, classes = classifier.predict(X), classifier.classes_
    predicted = predicted.toarray() if hasattr(predicted, "toarray") else np.asarray(predicted)
    if multi_label:
        present = map(_present, classes) if isinstance(classes, list) else [1] * len(classes)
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


def _side_by_side(parts: list[Answers]) -> Answers:
    """One label for each two-class classifier."""
    if any(part.holds.shape[1] != 2 for part in parts):
        raise InputError("the model has a label that was the same for all its training texts")
    log_probs, scores, holds = (
        np.stack([getattr(part, name) for part in parts], axis=2).reshape(len(parts[0]), -1)
        for name in ("log_probs", "scores", "holds")
    )
    return Answers(log_probs, scores, holds, True)


def _same_threshold(thresholded: Any, classifier: Any) -> Any:
    """A copy of `thresholded` around another classifier."""
    twin = copy.copy(thresholded)
    twin.estimator = twin.estimator_ = classifier
    return twin
