"""`--min-recall`: whether the figures are good enough for a release."""

from typing import Any

from .verdict import in_words


def shortfalls(figures: dict[str, Any], min_recall: float) -> list[str]:
    """Why an experiment fails the gate, which is about the first detector of its grid. Empty if it passes."""
    where, name = f"{figures['data']}, {figures['victim']}", figures["grid"]["detectors"][0]
    if name not in figures["detectors"]:
        return [f"{where}: the detector {name} was not run"]
    recalls = {family: own["recall"] for family, own in figures["detectors"][name]["families"].items()}
    return [
        f"{where}: {family} ({in_words(recall)} caught)"
        for family, recall in recalls.items()
        if recall["count"] / recall["texts"] < min_recall
    ]
