"""A hardened clone of a scikit-learn model, with its report."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fgws_detect.cli.terminal import progress

from ..options import Refitting
from .augmenting import Augmenter, guarded_class
from .training_set import TrainingSet
from .trial import Trial


def refit(data: TrainingSet, options: Refitting) -> Any:
    guarded = guarded_class(data, options)
    with progress("Trying on held-out rows"):
        trial = Trial(data, guarded, options)
        held_out = trial.figures()
    with progress("Training on all rows"):
        augmenter = Augmenter(data, np.arange(len(data.texts)), guarded, trial.options)
        hardened = augmenter.fit(rows := augmenter.rows())
    hardened.hardening_report_ = {
        "guard": None if guarded is None else data.model.classes[guarded],
        "rows": len(data.texts),
        "added_rows": len(rows) - len(data.texts),
        "char_ngrams": augmenter.ngrams,
        "eased": {name: value for name, value in vars(trial.options).items() if value != vars(options)[name]},
        "held_out": held_out,
    }
    return hardened


def describe(report: dict[str, Any]) -> Iterator[str]:
    """A `hardening_report_` as lines for a person."""
    guard, held = report["guard"], report["held_out"]
    yield (
        "No class is guarded, so all are treated alike."
        if guard is None
        else f"The harmless class is {guard!r}."
    )
    if eased := ", ".join(f"{name}={value}" for name, value in report["eased"].items()):
        yield f"Full hardening cost this model clean accuracy, so it was eased to {eased}."
    yield (
        f"Trained on {report['rows']:,} rows and {report['added_rows']:,} altered ones, "
        f"with {report['char_ngrams']:,} character n-grams added."
    )
    yield f"On {held['rows']:,} rows that were held out, with models trained on the others:"
    yield _line("", "Before", "After")
    for name, key in (("Clean accuracy", "accuracy"), ("Honest rows stopped", "honest_stopped")):
        if held[key]:
            yield _line(name, held[key]["before"], held[key]["after"])
    if held["attacks"]:
        yield _line("Attacks that fool it", "Before", "Left out", "Trained on", "Tries")
        for name, own in held["attacks"].items():
            yield _line(f"  {name}", own["before"], own["left_out"], own["trained_on"], own["tries"])
        yield "Left out: after hardening without that family, as a new kind of attack would find the model."


def _line(name: str, *cells: float | str | None) -> str:
    shown = (f"{cell:.1%}" if isinstance(cell, float) else "-" if cell is None else cell for cell in cells)
    return f"{name:<24}" + "".join(f"{cell:>12}" for cell in shown)
