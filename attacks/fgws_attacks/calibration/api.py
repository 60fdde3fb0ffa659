"""`calibrate`: the way from a model and ordinary traffic to a detector."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from fgws_detect.detectors.base import Detector
from fgws_detect.detectors.clean_sample import CleanSample
from fgws_detect.detectors.combined import AdversarialDetector
from fgws_detect.detectors.combined.language_model import open_language_model
from fgws_detect.detectors.conformal import Rate, check_enough, check_rate, class_rates
from fgws_detect.detectors.fgws import FGWSDetector
from fgws_detect.errors import InputError
from fgws_detect.models import Model, as_model
from fgws_detect.models.failures import naming_rows
from fgws_detect.models.transformers.tokenized import WindowedModel
from fgws_detect.text import as_texts

from ..recipes import Recipe
from . import MAX_QUERIES, MAX_TRANSFORMER_QUERIES
from .earlier import recorded, taking_like
from .known import read_known_attacks
from .memory import RememberingModel
from .sample import Sample
from .split import split_sample
from .steps import Calibrator, Progress

_METHODS: dict[str, Any] = {"combined": AdversarialDetector, "fgws": FGWSDetector}


def _no_progress(description: str, total: int | None) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda done: None)


@taking_like
def calibrate(
    model: Any,
    texts: Any,
    labels: Any = None,
    *,
    fpr: Rate = 0.05,
    like: Any = None,
    method: str = "combined",
    recipes: Sequence[str | Recipe] | None = None,
    known_attacks: Any = None,
    max_queries: int | None = None,
    max_seconds: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    seed: int = 0,
    progress: Progress = _no_progress,
    train: Any = None,
    train_labels: Any = None,
    language: str = "en",
    synonyms: Any = None,
    neighbors: Any = None,
    allow: Sequence[str] = (),
    signals: Sequence[Any] | None = None,
    language_model: Any = None,
    percentile: float | None = None,
    zipf: float | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> Detector:
    """Attack part of a clean sample, fit a detector on it, set the threshold on a second part and test on a third.

    Parameters
    ----------
    model : object, str or path
        Anything that `as_model` takes, or gives: that is the way to name a decision threshold or a rate limit.
    texts : list, array, Series or frame
        Ordinary traffic that the model was not trained on. Copies and near-copies count once, and those of
        `train` not at all.
    labels : array-like, optional
        Their true labels. Under a guard, a bad text that the model misses then does not use up the false alarms.
    fpr : float or dict, default 0.05
        The false-alarm rate. A dict such as `{"ham": 0.01}` guards those classes, and attacks aim for them. For a
        multi-label model it guards the texts without those labels, and attacks take the labels off.
    like : detector or path, optional
        An earlier detector, as for the model before it was retrained. What it has learned is carried over, and its
        settings stand for all that are left out here, but for `train` and `known_attacks`, which it does not keep.
        One number as `fpr` keeps its guarded classes.
    method : {"combined", "fgws"}, default "combined"
        An `AdversarialDetector` or an `FGWSDetector`.
    recipes : list of str or Recipe, optional
        The attacks to learn from, in the place of the language's own.
    known_attacks : path or list, optional
        More examples: a file, such as TextAttack's CSV log, or texts, dicts or attack results.
    max_queries : int, optional
        The most texts that the attacks may have the model score: by default 4,000, or 1,000 for a Hugging Face or
        ONNX model. Fitting and testing come on top.
    max_seconds : float, optional
        Also stop attacking after this long. The detector then depends on the machine's speed.
    checkpoint : path, optional
        A file in which the model's answers are kept, so that the same call goes on from where an interrupted one
        stopped. It is deleted at the end.
    seed : int, default 0
        The same input and seed give the same detector.
    progress : callable, optional
        Takes a description and a total, and gives a context manager that yields a function of the work done.
    train, train_labels, language, synonyms, neighbors, allow, signals, language_model
        As for `AdversarialDetector`.
    percentile, zipf
        As for `FGWSDetector`.
    device, precision : str, default "auto"
        As for `as_model`.

    Returns
    -------
    Detector
        Fitted. Its `report_` has the queries spent, the false alarms in each language, and the recall of each
        attack and family, on the held-out part.

    Raises
    ------
    RecallCollapseError
        If unlabelled rows that look like attacks would cost much recall. They are its `texts`.

    Warns
    -----
    UserWarning
        If `max_seconds` cuts the attacks short.

    Examples
    --------
    >>> from fgws_attacks import calibrate
    >>> def spam(texts):
    ...     return [0.9 if "prize" in text else 0.1 for text in texts]
    >>> sample = [f"{news} at {hour}" for hour in range(30) for news in ("See you", "Lunch", "Claim a prize")]
    >>> detector = calibrate(spam, sample, fpr={0: 0.1}, max_queries=200)
    >>> detector.predict(["Claim a pr1ze", "See you at 5"]).tolist()
    [1, 0]
    """
    detector = _new_detector(locals())
    if max_queries is not None and (not isinstance(max_queries, int | np.integer) or max_queries < 0):
        raise InputError(f"max_queries must be a whole number, 0 or more; got {max_queries!r}")
    settings = recorded(locals())
    open_language_model(language_model, device)  # so that a wrong name is refused before any query
    options = like.model_options if like and not isinstance(model, Model) else {}
    victim = as_model(model, device=device, precision=precision, **options)
    if max_queries is None:
        max_queries = MAX_TRANSFORMER_QUERIES if isinstance(victim, WindowedModel) else MAX_QUERIES
    fitted_on = [] if train is None or isinstance(train, Mapping) else as_texts(train, victim.text_column)
    given = as_texts(texts, victim.text_column)
    clean = CleanSample.of(given, labels, fitted_on)
    known = None if known_attacks is None else read_known_attacks(known_attacks)
    with clean.explaining(), naming_rows(enumerate(given)):
        if known is None:
            split_sample(clean.texts, fpr, seed)  # too few texts are refused before any query
        check_enough(len(clean.texts), fpr)
        victim.learn_outputs(clean.texts, clean.labels)
        if victim.frame:
            victim.frame.blur(clean.texts)
        memory = RememberingModel(victim)
        with memory.checkpointed(checkpoint, clean.texts):
            guarded = list(class_rates(fpr, victim.classes)) if isinstance(fpr, Mapping) else []
            sample = Sample(memory, clean, np.isin(np.arange(victim.outcome_count), guarded))
            steps = Calibrator(detector, sample, known)
            steps.attack(recipes, max_queries, max_seconds, progress)
            with progress("Fitting", None):
                detector = steps.fit(like and like.lessons)
    detector.report_ |= settings
    detector.model = detector.model_ = victim
    if steps.attacker.is_out_of_time:
        warnings.warn(
            "max_seconds cut the calibration short, so the detector depends on this machine's speed",
            stacklevel=3,
        )
    return detector


calibrate.__module__ = "fgws_attacks"  # the path that the pickle of a guard names


def _new_detector(given: dict[str, Any]) -> Detector:
    """From the arguments of `calibrate`."""
    check_rate(given["fpr"])
    if (method := given["method"]) not in _METHODS:
        raise InputError(f"unknown method {method!r}; choose {' or '.join(_METHODS)}")
    detector: Detector = _METHODS[method](given["model"], random_state=given["seed"])
    own = detector.get_params(deep=False)
    for name in ("signals", "language_model", "percentile", "zipf"):
        if name not in own and given[name] is not None:
            raise InputError(f"{name} does not go with the method {method}")
    detector.set_params(**{name: given[name] for name in own if name in given})
    return detector
