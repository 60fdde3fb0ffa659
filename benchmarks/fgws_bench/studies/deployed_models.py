"""Detection in front of TF-IDF models as they are deployed: with a threshold, with several labels, or labels only.

Each attack is left out of the fit that it is scored with. A data set that is not in the folder is left out.
"""

from typing import Any

import joblib

from ..config import Grid
from ..context import Context
from ..experiment import Experiment
from ..task import Task

_SIZES: dict[str, Any] = {
    "clean_rows": 1000,
    "attacked_rows": 200,
    "attack_options": {"max_edits": 0.25, "budget": 500},
}
_THRESHOLDS = {"offensive_tweets": 0.25, "sst2": 0.7}


def _figures(task: Task) -> dict[str, Any]:
    figures = Experiment(task).run().figures
    detector = figures["detectors"]["combined"]
    return {
        **{key: detector[key] for key in ("false_alarms", "queries")},
        "attacks": {
            name: {key: cell[key] for key in ("auroc", "recall")}
            for name, cell in detector["attacks"].items()
        },
        "notes": figures["notes"],
    }


def _task(context: Context, data: str, victim: str = "tfidf", **changes: Any) -> Task:
    grid = Grid(attacks=["pwws", "deepwordbug"], detectors=["combined"], **_SIZES, **changes)
    return Task(context, grid, data, victim)


def _label_only(context: Context, data: str) -> Task:
    """The victim is the pipeline's `predict` method, and nothing else of it."""
    source = str(_task(context, data).model.source)
    path = source.replace(".joblib", "-labels.joblib")
    joblib.dump(joblib.load(source).predict, path)
    return _task(context, data, path)


def run(context: Context) -> dict[str, Any]:
    return {
        "thresholded": {
            data: _figures(_task(context, data, model_options={"threshold": _THRESHOLDS[data]}))
            for data in context.present(list(_THRESHOLDS))
        },
        "multi-label": {data: _figures(_task(context, data)) for data in context.present(["goemotions"])},
        "label-only": {
            data: _figures(_label_only(context, data)) for data in context.present(["sst2", "ag_news"])
        },
    }
