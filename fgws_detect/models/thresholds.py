"""Deciding by a threshold on a probability."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fgws_detect.errors import InputError

from .answers import Answers, Floats
from .label_map import Label, LabelMap

Threshold = float | str | Mapping[Any, float] | Sequence[Any]
"""A probability, `"LABEL=P"`, a mapping from labels to probabilities, or a list of any one of the first two."""

_TIE = 1e-12  # a probability that equals its threshold reaches it, whatever the logarithms have done to both


class DecisionRule:
    """A label holds where its probability reaches its threshold.

    Parameters
    ----------
    threshold : float, str, mapping or list
        As for `as_model`.
    classes : sequence
    multi_label : bool

    Examples
    --------
    >>> rule = DecisionRule("spam=0.2", ["ham", "spam"], multi_label=False)
    >>> rule.apply(np.log([[0.7, 0.3], [0.9, 0.1]])).predicted.tolist()
    [1, 0]
    """

    def __init__(self, threshold: Threshold, classes: Sequence[Label], *, multi_label: bool) -> None:
        self.multi_label = multi_label
        given = _by_position(threshold, classes, multi_label)
        if multi_label:
            cuts = np.array([given.get(index, 0.5) for index in range(len(classes))])
            self._tested = np.arange(len(classes)) + len(classes)
        elif len(classes) != 2 or len(given) != 1:
            raise InputError(
                f"a model that chooses one class a text takes one threshold, and only between two classes; "
                f"this one has {len(classes)}. If it gives several labels a text, add --multi-label (multi_label=True)"
            )
        else:
            cuts, self._tested = np.array(list(given.values())), np.array(list(given))
        self._others = (self._tested + len(cuts)) % (2 * len(cuts))
        self._shift = np.empty(2 * len(cuts))
        self._shift[self._tested], self._shift[self._others] = -np.log(2 * cuts), -np.log(2 * (1 - cuts))

    def apply(self, log_probs: Floats) -> Answers:
        """The answers of a model that gives `log_probs`, with a column for each outcome."""
        scores = log_probs + self._shift
        holds = np.empty(scores.shape, dtype=bool)
        holds[:, self._tested] = reached = scores[:, self._tested] >= scores[:, self._others] - _TIE
        holds[:, self._others] = ~reached
        return Answers(log_probs, scores, holds, self.multi_label)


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


def _by_position(threshold: Threshold, classes: Sequence[Label], multi_label: bool) -> dict[int, float]:
    entries, labels = parse_threshold(threshold), LabelMap(classes)
    numbers = [entry for entry in entries if isinstance(entry, float)]
    if len(numbers) > 1 and len(numbers) != len(classes):
        raise InputError(f"there are {len(numbers)} thresholds for {len(classes)} labels")
    if len(numbers) == 1:
        given = dict.fromkeys(range(len(classes)) if multi_label else [1], numbers[0])
    else:
        given = dict(enumerate(numbers))
    return given | {labels.position(entry[0]): entry[1] for entry in entries if isinstance(entry, list)}
