"""How well a detector tells attacks from clean text: attack by attack, and family by family."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from fgws_detect.inspection import Inspection
from fgws_detect.languages import Language

from ..attack_sets import Attacked
from ..differences import edits_between
from ..scoring import Scored
from ..statistics import auroc, balanced_f1, grouped_rate, percent, precision, rate

PREVALENCES = (0.001, 0.01, 0.1)


@dataclass(frozen=True)
class Cell:
    """One detector against one attack."""

    clean: Scored
    attacked: Scored
    rows: list[Attacked]
    passed_guard: list[bool] | None = None
    """Whether each row also fools the `predict` of a `GuardedClassifier`, where that was tried."""

    @property
    def originals(self) -> list[Any]:
        return [row.original or row.text for row in self.rows]


def cell_figures(cell: Cell, language: Language) -> dict[str, Any]:
    """Thresholds come from the calibration part. Only the point on the ROC curve is read off these texts."""
    clean, attacked, originals = cell.clean, cell.attacked, cell.originals
    recall, alarms = float(np.mean(attacked.flags)), float(np.mean(clean.flags))
    known = [(row, record) for row, record in zip(cell.rows, attacked.records, strict=True) if row.original]
    pointed = [_points_at_an_edit(row, record, language) for row, record in known if record.suspects]
    return {
        "auroc": auroc(clean.scores, attacked.scores, [record.text for record in clean.records] + originals),
        "recall": grouped_rate(attacked.flags, originals),
        "false_alarms": rate(clean.flags),
        "recall_at_exactly_5%": percent(
            np.mean(np.greater(attacked.scores, np.quantile(clean.scores, 0.95)))
        ),
        "at_rate": {
            as_name(fpr): {
                "recall": percent(np.mean(attacked.flags_at(fpr))),
                "false_alarms": percent(np.mean(clean.flags_at(fpr))),
            }
            for fpr in clean.rates
        },
        "precision_at_prevalence": {
            as_name(share): precision(recall, alarms, share) for share in PREVALENCES
        },
        "balanced_f1": balanced_f1(recall, alarms),
        "restored_accuracy": rate([record.repaired_prediction == row.label for row, record in known]),
        "first_suspect_is_edited": rate(pointed),
        "queries": attacked.queries,
    }


def family_figures(cells: Sequence[Cell]) -> dict[str, Any]:
    """The attacks of one family, taken together."""
    originals = [original for cell in cells for original in cell.originals]
    flags = [flag for cell in cells for flag in cell.attacked.flags]
    recipes = [row.recipe for cell in cells for row in cell.rows]
    return {
        "recall": grouped_rate(flags, originals),
        "at_rate": {
            as_name(fpr): grouped_rate([f for cell in cells for f in cell.attacked.flags_at(fpr)], originals)
            for fpr in cells[0].attacked.rates
        },
        "passed_guard": rate([passed for cell in cells for passed in cell.passed_guard or ()]),
        "recipes": {
            recipe: rate(list(compress(flags, (own == recipe for own in recipes))))
            for recipe in dict.fromkeys(filter(None, recipes))
        },
    }


def as_name(share: float) -> str:
    """0.001 as "0.1%"."""
    return f"{100 * share:g}%"


def _points_at_an_edit(row: Attacked, record: Inspection, language: Language) -> bool:
    first = record.suspects[0]
    undoing = edits_between(row.text, row.original or row.text, language)
    return any(
        edit.field == first.field and edit.start < first.end and first.start < edit.end for edit in undoing
    )
