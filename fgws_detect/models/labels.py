"""What truly holds for labelled rows, and whether the labels are this model's at all."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError
from fgws_detect.text import Text

from .answers import Answers, Indices
from .base import Model
from .label_map import LabelMap as LabelMap
from .label_map import label_key as label_key

_LABELS_CHECKED = 200


class ChanceError(InputError):
    """The model does no better than chance on the labels given."""


def check_better_than_chance(correct: int, total: int, class_count: float) -> None:
    """Labels that are swapped or belong to another task would make every later figure meaningless."""
    chance = 1 / class_count
    standard_error = math.sqrt(chance * (1 - chance) / max(total, 1))
    # A handful of rows proves little, so there the model must be clearly worse than chance.
    allowance = standard_error if total >= 30 else -2.3 * standard_error
    if total and correct / total <= chance + allowance:
        raise ChanceError(
            f"the model agrees with only {correct} of {total} labels, which is no better than chance; "
            "check that the labels mean the model's classes, or leave them out"
        )


def outcomes_of(model: Model, texts: Sequence[Text], labels: Sequence[Any]) -> NDArray[np.bool_]:
    """Which outcomes truly hold for each text, in the shape of `Answers.holds`.

    A row whose label is missing gets the model's own decision. Labels that the model meets no better than chance
    raise `ChanceError`.
    """
    model.learn_outputs(texts, labels)
    holds = given_outcomes(model, labels)
    checked, missing = np.flatnonzero(holds.any(axis=1))[:_LABELS_CHECKED], np.flatnonzero(~holds.any(axis=1))
    answers = model.ask([texts[row] for row in [*checked, *missing]])
    if are_ample(holds):
        check_labels(answers[: len(checked)], holds[checked])
    holds[missing] = answers.holds[len(checked) :]
    return holds


def classes_of(model: Model, texts: Sequence[Text], labels: Sequence[Any]) -> Indices:
    """As `outcomes_of`, as the position of each text's class. For a model that chooses one class a text."""
    if model.multi_label:
        raise InputError(
            "this needs a model that chooses one class a text, and this one gives several labels"
        )
    return np.asarray(outcomes_of(model, texts, labels).argmax(axis=1))


def given_outcomes(model: Model, labels: Sequence[Any]) -> NDArray[np.bool_]:
    """The outcomes that `labels` name, with no query. None holds in a row whose label is missing."""
    mapping = LabelMap(model.classes)
    if not model.multi_label:
        positions = [-1 if index is None else index for index in map(mapping.index, labels)]
        return np.asarray(np.array(positions, dtype=int)[:, None] == np.arange(len(model.classes)))
    # An empty cell or list is a text with no label. Only a null is a text that nobody has labelled.
    rows = [
        None if label is None or label_key(label) == "<na>" or _is_nan(label) else label for label in labels
    ]
    marks, known = mapping.indicators(rows), np.array([row is not None for row in rows], dtype=bool)
    return np.hstack([~marks, marks]) & known[:, None]


def are_ample(holds: NDArray[np.bool_]) -> bool:
    """Whether most rows have a label. A few are those that someone chose to review, and no test of the model."""
    return bool(2 * holds.any(axis=1).sum() >= len(holds))


def check_labels(answers: Answers, holds: NDArray[np.bool_]) -> None:
    """Raise `ChanceError` unless `answers` agree with the outcomes that truly hold more often than by chance."""
    if not answers.multi_label:
        check_better_than_chance(int((answers.holds & holds).sum()), len(holds), holds.shape[1])
        return
    # Of the labels that the model gives, the share that is true is compared with the share of all labels that is.
    count = holds.shape[1] // 2
    given, true = answers.holds[:, count:], holds[:, count:]
    if 0 < true.sum() < 0.75 * true.size:
        check_better_than_chance(int((given & true).sum()), int(given.sum()), 1 / true.mean())


def _is_nan(label: Any) -> bool:
    return isinstance(label, float) and math.isnan(label)
