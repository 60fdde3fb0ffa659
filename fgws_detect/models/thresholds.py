"""Deciding by a threshold on a probability."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.errors import InputError

from .answers import Answers
from .labels import Label, LabelMap

Threshold = float | str | Mapping[Any, float] | Sequence[Any]
"""A probability, `"LABEL=P"`, a mapping from labels to probabilities, or a list of any one of the first two."""

_TIE = 1e-12  # a probability that equals its threshold reaches it, however their logarithms were rounded


def parse_threshold(threshold: Threshold) -> list[Any]:
    """The same as JSON values: a list of numbers and of `[label, number]` pairs."""
    entries: Any = threshold.items() if isinstance(threshold, Mapping) else threshold
    return [_entry(entry) for entry in ([entries] if np.isscalar(entries) else entries)]


def _entry(entry: Any) -> Any:
    if isinstance(entry, str) and "=" in entry:
        entry = entry.rsplit("=", 1)
    if isinstance(entry, list | tuple):
        label, number = entry
        return [np.asarray(label).item(), _entry(number)]
    try:
        if 0 < float(entry) < 1:
            return float(entry)
    except (TypeError, ValueError):
        pass
    raise InputError(f"a threshold is a probability above 0 and below 1, or LABEL=P, not {entry!r}")


def decision_rule(
    entries: list[Any], classes: Sequence[Label], multi_label: bool
) -> Callable[[Floats], Answers]:
    """From log-probabilities to answers in which a label holds where it reaches its parsed threshold."""
    numbers, labels = [entry for entry in entries if not isinstance(entry, list)], LabelMap(classes)
    if len(numbers) > 1 and len(numbers) != len(classes):
        raise InputError(f"there are {len(numbers)} thresholds for {len(classes)} labels")
    given = dict(enumerate(numbers))
    if len(numbers) == 1:
        given = dict.fromkeys(range(len(classes)) if multi_label else [1], numbers[0])
    given |= {labels.position(entry[0]): entry[1] for entry in entries if isinstance(entry, list)}
    if multi_label:
        given = {len(classes) + index: given.get(index, 0.5) for index in range(len(classes))}
    elif len(classes) != 2 or len(given) != 1:
        raise InputError(
            f"a model that chooses one class a text takes one threshold, and only between two classes; "
            f"this one has {len(classes)}. If it gives several labels a text, add --multi-label (multi_label=True)"
        )
    tested, cuts = np.array(list(given)), np.array(list(given.values()))
    rivals, shift = (tested + len(cuts)) % (2 * len(cuts)), np.empty(2 * len(cuts))
    shift[tested], shift[rivals] = -np.log(2 * cuts), -np.log(2 * (1 - cuts))

    def decide(log_probs: Floats) -> Answers:
        scores, holds = log_probs + shift, np.empty(log_probs.shape, dtype=bool)
        holds[:, tested] = reached = scores[:, tested] >= scores[:, rivals] - _TIE
        holds[:, rivals] = ~reached
        return Answers(log_probs, scores, holds, multi_label)

    return decide
