"""`calibrate`: the way from a model and ordinary traffic to a detector."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from fgws_detect.detectors.base import Detector
from fgws_detect.detectors.conformal import Rate, check_rate, class_rates
from fgws_detect.detectors.fgws import FGWSDetector
from fgws_detect.errors import InputError
from fgws_detect.models import Model, as_model
from fgws_detect.text import Text, as_rows, as_texts

from ..settings import Settings
from .examples import collect
from .known import read_known_attacks, that_fool
from .report import held_out_figures
from .split import split_sample
from .suite import default_suite, run_suite, suite_of

Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]

QUERIES_A_ROW = 1000


def _no_progress(description: str, total: int | None) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda done: None)


def calibrate(
    model: Any,
    texts: Any,
    labels: Any = None,
    *,
    fpr: Rate = 0.05,
    method: str = "combined",
    recipes: Sequence[str] | None = None,
    known_attacks: Any = None,
    max_seconds: float | None = 360,
    seed: int = 0,
    progress: Progress = _no_progress,
    **options: Any,
) -> Detector:
    """Attack part of a clean sample, fit a detector on it, and set the threshold on another part.

    A third part is held out, and its figures are left in the detector's `report_`.

    Parameters
    ----------
    texts, labels : ordinary traffic that the model was not trained on, and its true labels if they are known.
    method : "combined" for an `AdversarialDetector`, or "fgws" for an `FGWSDetector`.
    recipes : attack recipes in the place of the default suite.
    known_attacks : more examples: a file, such as TextAttack's CSV log, or texts, dicts or attack results.
    max_seconds : no further rows are attacked after this long. None attacks them all, whatever it takes.
    options : parameters of the detector, such as `train`, `train_labels`, `language`, `allow` and `spotter`.
    """
    check_rate(fpr)
    clean = as_texts(texts)
    truth = [None] * len(clean) if labels is None else as_rows(labels)
    if len(truth) != len(clean):
        raise InputError(f"there are {len(clean)} texts but {len(truth)} labels")
    detector = _detector_class(method)(model, fpr=fpr, random_state=seed, **options)
    params = detector.get_params(deep=False)
    victim = as_model(model, device=params["device"], precision=params["precision"])
    shared = {name: params[name] for name in ("language", "synonyms", "device", "precision")}
    settings = Settings(seed=seed, budget=QUERIES_A_ROW, target=_only_guarded(fpr), **shared)
    suite = default_suite(method, settings) if recipes is None else suite_of(recipes)

    known = [] if known_attacks is None else that_fool(victim, read_known_attacks(known_attacks))
    originals = {attack.original for attack in known}
    free = [row for row, text in enumerate(clean) if text not in originals]
    parts = split_sample(free, fpr, seed, guarded_share=_guarded_share(victim, clean, fpr))

    rows = [(row, clean[row], truth[row]) for row in parts.attacked]
    with progress("Attacking", len(rows)) as advance:
        results = list(run_suite(victim, rows, suite, settings, max_seconds=max_seconds, advance=advance))
    fit, test = collect(parts, clean, truth, dict(zip(parts.attacked, results, strict=False)), suite, known)

    overlap = _share_in_training(clean, params["train"])
    notes = {
        f"The time for attacks ran out after {len(results):,} of {len(rows):,} rows.": len(results)
        < len(rows),
        "No attack fooled the model, so the detector was fitted on clean text alone.": not any(fit.attacked),
        "None of the known attacks changes this model's answer.": known_attacks is not None and not known,
        f"Warning: {overlap:.0%} of the sample is training text; new text will raise more alarms.": overlap
        > 0.1,
    }
    with progress("Fitting", None):
        detector.set_params(model=victim).fit(
            fit.texts,
            fit.attacked,
            fit.groups,
            threshold_texts=[clean[row] for row in parts.threshold],
            labels=fit.labels,
        )
        detector.report_ = {
            "fit_texts": len(fit.clean),
            "fit_attacks": sum(fit.attacked),
            "threshold_texts": len(parts.threshold),
            "notes": [note for note, applies in notes.items() if applies],
            **held_out_figures(detector, test.clean, test.by_attack),
        }
    return detector


def _detector_class(method: str) -> Any:
    if method == "fgws":
        return FGWSDetector
    if method == "combined":
        from fgws_detect.detectors.combined import AdversarialDetector

        return AdversarialDetector
    raise InputError(f"unknown method {method!r}; choose combined or fgws")


def _only_guarded(fpr: Rate) -> Any:
    """If one predicted class alone is guarded, the attacks that matter are those that aim for it."""
    return next(iter(fpr)) if isinstance(fpr, Mapping) and len(fpr) == 1 else None


def _guarded_share(model: Model, clean: list[Text], fpr: Rate) -> float:
    if not isinstance(fpr, Mapping) or not clean:
        return 1.0
    predicted = model.log_probs(clean[:2000]).argmax(axis=1)
    shares = {index: float(np.mean(predicted == index)) for index in class_rates(fpr, model.classes)}
    rarest = min(shares, key=shares.__getitem__)
    if not shares[rarest]:
        raise InputError(f"the model predicts {model.classes[rarest]!r} for no text of the sample")
    return shares[rarest]


def _share_in_training(clean: list[Text], train: Any) -> float:
    if train is None or isinstance(train, Mapping):
        return 0.0
    seen = set(as_texts(train))
    return sum(text in seen for text in clean) / len(clean)
