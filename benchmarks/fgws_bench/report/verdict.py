"""What an experiment's figures mean, in plain words."""

from statistics import fmean
from typing import Any

from ..statistics import precision

_FEW = 30
_GRADES = ((95, "nearly all"), (65, "most"), (40, "about half"), (0, "few"))


def verdict(figures: dict[str, Any]) -> list[str]:
    """Sentences about the first detector of the grid."""
    name, detector = next(iter(figures["detectors"].items()))
    rates = {attack: row["success_rate"] for attack, row in figures["attacks"].items() if row["successes"]}
    if not rates:
        return ["No attack fooled the model, so there was nothing to detect."]
    strongest = max(rates, key=rates.__getitem__)
    recalls = {attack: cell["recall"] for attack, cell in detector["attacks"].items()}
    weakest = min(recalls, key=lambda attack: recalls[attack]["value"])
    mean, alarms = _mean_recall(detector), detector["false_alarms"]["value"]
    grade = next(words for least, words in _GRADES if mean >= least)
    lines = [
        f"The {name} detector catches {grade} of the attacks that fool the model: {mean:.0f}% on average.",
        f"It also flags {alarms:g}% of clean texts, where {100 * figures['grid']['fpr']:g}% was asked for.",
        f"Undefended, the model is fooled on {rates[strongest]:.0f}% of the texts that it gets right, by {strongest}.",
    ]
    if len(recalls) > 1 and recalls[weakest]["value"] < 100:
        lines.append(
            f"The attack that it misses most is {weakest}, of which it catches {recalls[weakest]['value']:.0f}%."
        )
    if (real := precision(mean / 100, alarms / 100, 0.01)) is not None:
        lines.append(f"If one row in a hundred is an attack, {real:.0f}% of the flags are real.")
    best = max(figures["detectors"], key=lambda other: _mean_recall(figures["detectors"][other]))
    if best != name:
        lines.append(f"The {best} detector catches more: {_mean_recall(figures['detectors'][best]):.0f}%.")
    if bypassed := figures["adaptive"].get(name, {}).get("bypassed"):
        lines.append(
            f"An attacker who can query the detector gets past it on {bypassed['value']:.0f}% of the texts."
        )
    if (fewest := min(recall["texts"] for recall in recalls.values())) < _FEW:
        lines.append(f"Some figures rest on as few as {fewest} attacks, so mind the intervals.")
    return lines


def _mean_recall(detector: dict[str, Any]) -> float:
    """An attack with only a handful of successes counts for less."""
    recalls = [cell["recall"] for cell in detector["attacks"].values()]
    return fmean([recall["value"] for recall in recalls], [min(recall["texts"], _FEW) for recall in recalls])
