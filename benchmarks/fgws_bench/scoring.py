"""A detector's answers on a set of texts, and the figures of one cell of the grid."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from fgws_detect.detectors.base import Detector
from fgws_detect.errors import InputError
from fgws_detect.inspection import Inspection, Suspect
from fgws_detect.languages import Language
from fgws_detect.text import Text

from .attack_sets import Attacked
from .caching import CachedModel, uncached
from .differences import edits_between
from .statistics import auroc, balanced_f1, grouped_rate, percent, precision, rate

RATES = (0.001, 0.01, 0.05, 0.1)
PREVALENCES = (0.001, 0.01, 0.1)
_TIMED = 32


@dataclass(frozen=True)
class Scored:
    records: list[Inspection]
    queries: float
    milliseconds: float
    """These two are means over the texts."""
    threshold_texts: int

    @property
    def scores(self) -> list[Any]:
        return [record.score for record in self.records]

    @property
    def flags(self) -> list[bool]:
        return [bool(record.flag) for record in self.records]

    @classmethod
    def from_json(cls, kept: dict[str, Any], texts: Sequence[Text]) -> "Scored":
        records = [
            Inspection(**row | {"text": text, "suspects": tuple(Suspect(**s) for s in row["suspects"])})
            for row, text in zip(kept["records"], texts, strict=True)
        ]
        return cls(records, kept["queries"], kept["milliseconds"], kept["threshold_texts"])


def score(detector: Detector, texts: Sequence[Text], *, timed: bool) -> dict[str, Any]:
    """As JSON. A recorded model is timed on the first few texts, with its record set aside."""
    model = detector.model_
    detector.inspect(texts[-1:])  # loads the word lists
    count = (_TIMED if timed else 0) if isinstance(model, CachedModel) else len(texts)
    before, started = model.queries, time.perf_counter()
    with uncached(model):
        records = detector.inspect(texts[:count])
    milliseconds = 1000 * (time.perf_counter() - started) / max(1, len(records))
    records += detector.inspect(texts[count:])
    if error := next(filter(None, (record.error for record in records)), None):
        raise InputError(error)
    queries = (model.queries - before) / len(texts)
    return asdict(
        Scored(records, round(queries, 2), round(milliseconds, 2), len(detector.calibration_.scores))
    )


def clean_figures(clean: Scored, labels: Sequence[Any]) -> dict[str, Any]:
    wrong = [
        record.flag for record, label in zip(clean.records, labels, strict=True) if record.prediction != label
    ]
    return {
        "false_alarms": rate(clean.flags),
        "false_alarms_where_the_model_is_wrong": rate(wrong),
        "queries": clean.queries,
        "milliseconds": clean.milliseconds,
    }


def cell_figures(
    clean: Scored, attacked: Scored, rows: Sequence[Attacked], language: Language
) -> dict[str, Any]:
    """Every threshold comes from the calibration part. None is read off these texts."""
    originals = [row.original or row.text for row in rows]
    recall, alarms = float(np.mean(attacked.flags)), float(np.mean(clean.flags))
    known = [(row, record) for row, record in zip(rows, attacked.records, strict=True) if row.original]
    pointed = [_points_at_an_edit(row, record, language) for row, record in known if record.suspects]
    return {
        "auroc": auroc(clean.scores, attacked.scores, [record.text for record in clean.records] + originals),
        "recall": grouped_rate(attacked.flags, originals),
        "false_alarms": rate(clean.flags),
        "at_rate": {
            f"{100 * fpr:g}%": {
                "recall": _share_under(attacked, fpr),
                "false_alarms": _share_under(clean, fpr),
            }
            for fpr in RATES
            if fpr * (clean.threshold_texts + 1) >= 1
        },
        "precision_at_prevalence": {
            f"{100 * share:g}%": precision(recall, alarms, share) for share in PREVALENCES
        },
        "balanced_f1": balanced_f1(recall, alarms),
        "restored_accuracy": rate([record.repaired_prediction == row.label for row, record in known]),
        "first_suspect_is_edited": rate(pointed),
        "queries": attacked.queries,
    }


def _share_under(scored: Scored, fpr: float) -> float:
    return percent(np.mean([(record.p_value or 1) <= fpr for record in scored.records]))


def _points_at_an_edit(row: Attacked, record: Inspection, language: Language) -> bool:
    first = record.suspects[0]
    undoing = edits_between(row.text, row.original or row.text, language)
    return any(
        edit.field == first.field and edit.start < first.end and first.start < edit.end for edit in undoing
    )
