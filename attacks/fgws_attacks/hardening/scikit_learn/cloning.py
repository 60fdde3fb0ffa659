"""Unfitted copies of a user's model, and fitting one on rows that include variants of other rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline

from fgws_detect.arrays import Indices
from fgws_detect.errors import InputError, summarize
from fgws_detect.estimators.cross_fitting import fitted_clone
from fgws_detect.models.scikit_learn.shortcuts import kind

_TUNER = "TunedThresholdClassifierCV"
_FOLDS = 5


def unfitted(fitted: Any) -> Any:
    """As `clone`, but a search gives way to its best estimator, and a frozen classifier is thawed."""
    if hasattr(fitted, "best_estimator_"):
        return unfitted(fitted.best_estimator_)
    if kind(fitted) == "FrozenEstimator":
        return unfitted(fitted.estimator)
    blank = clone(fitted)
    if isinstance(fitted, Pipeline):
        name, last = fitted.steps[-1]
        blank.steps[-1] = name, unfitted(last)
    elif (inner := getattr(fitted, "estimator", None)) is not None and is_classifier(inner):
        blank.estimator = unfitted(
            getattr(fitted, "estimator_", inner) if "Threshold" in kind(fitted) else inner
        )
        if kind(blank) == _TUNER and not blank.refit:
            blank.set_params(cv=None, refit=True)
    return blank


def fit_clone(blank: Any, X: Any, y: Any, weights: Any, seed: int, sources: Indices | None = None) -> Any:
    """`sources` has the number of each row's original, in order, with the original before its variants.

    In that order, the unshuffled folds of a step such as `CalibratedClassifierCV` keep them together.
    """
    own = blank.get_params()
    meanwhile: dict[str, Any] = {
        name: seed for name in own if name.split("__")[-1] == "random_state" and own[name] is None
    }
    try:
        if sources is not None:
            meanwhile |= {f"{path}cv": _clean_folds(y, sources, seed) for path in _tuners(blank)}
        fitted = fitted_clone(clone(blank).set_params(**meanwhile), X, y, weights)
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        raise InputError(
            f"the model cannot be fitted on these rows ({summarize(error)}); it must take raw text"
        ) from error
    return fitted.set_params(**{name: own[name] for name in meanwhile})


def _tuners(estimator: Any, path: str = "") -> Iterator[str]:
    """The parameter prefix of a threshold tuner that gets the very rows that the model does."""
    if kind(estimator) == _TUNER:
        yield path
    elif isinstance(estimator, Pipeline) and not any(
        hasattr(one, "fit_resample") for _, one in estimator.steps
    ):
        name, last = estimator.steps[-1]
        yield from _tuners(last, f"{path}{name}__")


def _clean_folds(y: Any, sources: Indices, seed: int) -> list[tuple[Indices, Indices]]:
    """A threshold is tuned on originals alone, since real traffic does not have this share of attacks."""
    _, originals = np.unique(sources, return_index=True)
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(originals, y[originals])
    tests = [originals[test] for _, test in folds]
    return [(np.flatnonzero(~np.isin(sources, sources[test])), test) for test in tests]
