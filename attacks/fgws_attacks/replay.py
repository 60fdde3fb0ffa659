"""Saved adversarial text against another model: a regression test that needs no gradients."""

import os
from typing import Any

import numpy as np

from fgws_detect.errors import InputError
from fgws_detect.files import ReadOptions
from fgws_detect.models import Model
from fgws_detect.models.labels import LabelMap, check_better_than_chance

from .calibration.known import read_known_attacks


def replay(
    model: Model, path: str | os.PathLike[str], reading: ReadOptions, limit: int | None = None
) -> dict[str, Any]:
    """On the file's successes. The figures of the clean side are None if it has no originals."""
    attacks = read_known_attacks(path, reading)[:limit]
    after = model.settled_log_probs([attack.text for attack in attacks])
    has_originals = all(attack.original is not None for attack in attacks)
    before = model.settled_log_probs([attack.original or "" for attack in attacks]) if has_originals else None
    given = list(map(LabelMap(model.classes).index, (attack.label for attack in attacks)))
    if None in given and before is None:
        raise InputError(f"to be replayed, each row of {path} needs a label or an original")
    guesses = after if before is None else before
    truth = np.array(
        [guess.argmax() if label is None else label for label, guess in zip(given, guesses, strict=True)]
    )
    holds, rows = after.argmax(axis=1) == truth, np.arange(len(truth))
    figures = {
        "method": "replay",
        "rows": len(truth),
        "clean_accuracy": None,
        "attacked_accuracy": float(holds.mean()),
    }
    if before is None:
        return figures | {"success_rate": None, "confidence_drop": None}
    right = before.argmax(axis=1) == truth
    check_better_than_chance(int(right.sum()), len(right), len(model.classes))
    drops = (np.exp(before) - np.exp(after))[rows, truth]
    return figures | {
        "clean_accuracy": float(right.mean()),
        "success_rate": float(1 - holds[right].mean()) if right.any() else None,
        "confidence_drop": float(drops[right].mean()) if right.any() else None,
    }
