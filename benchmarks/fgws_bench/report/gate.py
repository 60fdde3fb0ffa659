"""`--min-recall`: whether the figures are good enough for a release."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from .verdict import in_words


def shortfalls(figures: dict[str, Any], min_recall: float, required: Sequence[str] = ()) -> list[str]:
    """Why an experiment fails the gate, which is about the first detector of its grid. Empty if it passes.

    `required` are the attacks that the user named. One of those that could not run fails it too.
    """
    where, name = f"{figures['data']}, {figures['victim']}", figures["grid"]["detectors"][0]
    if name not in figures["detectors"]:
        return [f"{where}: the detector {name} was not run"]
    recalls = {family: own["recall"] for family, own in figures["detectors"][name]["families"].items()}
    missing = [PurePath(attack).name for attack in required if attack in figures["not_run"]]
    return [f"{where}: the attack {attack} was not run" for attack in missing] + [
        f"{where}: {family} ({in_words(recall)} caught)"
        for family, recall in recalls.items()
        if recall["count"] / recall["texts"] < min_recall
    ]
