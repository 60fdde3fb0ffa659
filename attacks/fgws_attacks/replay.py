"""Saved adversarial text against another model: a regression test that needs no gradients."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError
from fgws_detect.files import ReadOptions
from fgws_detect.models import Model
from fgws_detect.models.answers import Answers
from fgws_detect.models.labels import LabelMap, check_better_than_chance

from .calibration.known import read_known_attacks
from .engine.admission import true_outcomes


def replay(
    model: Model, path: str | os.PathLike[str], reading: ReadOptions, limit: int | None = None
) -> dict[str, Any]:
    """On the file's successes. The figures of the clean side are None if it has no originals."""
    attacks = read_known_attacks(path, reading)[:limit]
    texts, labels = [attack.text for attack in attacks], [attack.label for attack in attacks]
    originals = [attack.original for attack in attacks if attack.original is not None]
    model.learn_outputs(texts, labels)
    after, before = model.decide(texts), model.decide(originals) if len(originals) == len(texts) else None
    if (truth := _truth(model, labels, before)) is None:
        raise InputError(f"to be replayed, each row of {path} needs a label or an original")
    holds = (after.holds == truth).all(axis=1)
    figures = {
        "method": "replay",
        "rows": len(truth),
        "clean_accuracy": None,
        "attacked_accuracy": float(holds.mean()),
    }
    if before is None:
        return figures | {"success_rate": None, "confidence_drop": None}
    right = (before.holds == truth).all(axis=1)
    if not model.multi_label:
        check_better_than_chance(int(right.sum()), len(right), len(model.classes))
    drops = np.where(truth, np.exp(before.log_probs) - np.exp(after.log_probs), -1).max(axis=1)
    return figures | {
        "clean_accuracy": float(right.mean()),
        "success_rate": float(1 - holds[right].mean()) if right.any() else None,
        "confidence_drop": float(drops[right].mean()) if right.any() and model.has_scores else None,
    }


def _truth(model: Model, labels: list[Any], before: Answers | None) -> NDArray[np.bool_] | None:
    """The outcomes that hold by each row's label, or else by the model's decision on its original."""
    given = true_outcomes(labels, LabelMap(model.classes), multi_label=model.multi_label)
    if before is not None:
        given = [decided if own is None else own for own, decided in zip(given, before.holds, strict=True)]
    return None if any(own is None for own in given) else np.array(given)
