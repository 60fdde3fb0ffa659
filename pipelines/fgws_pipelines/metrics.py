"""Beam metrics, in the namespace "fgws"."""

import math
from collections.abc import Sequence

from apache_beam.metrics import Metrics

from fgws_detect.files.records import Cells

NAMESPACE = "fgws"


def count(**amounts: int) -> None:
    for name, amount in amounts.items():
        Metrics.counter(NAMESPACE, name).inc(amount)


def report_detections(answers: Sequence[Cells]) -> None:
    scored = [columns for columns in answers if columns["fgws_flag"] is not None]
    flagged = sum(columns["fgws_flag"] for columns in scored)
    count(rows=len(answers), flagged=flagged, failed=len(answers) - len(scored))
    scores = Metrics.distribution(NAMESPACE, "score_thousandths")  # Distributions hold integers.
    for columns in scored:
        if math.isfinite(columns["fgws_score"]):
            scores.update(round(columns["fgws_score"] * 1000))
