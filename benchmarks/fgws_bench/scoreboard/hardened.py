"""A task's scikit-learn victim after `harden`, with its defaults."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING

from fgws_attacks import harden
from fgws_detect import as_model
from fgws_detect.errors import InputError
from fgws_detect.models.scikit_learn.adapter import EstimatorModel
from fgws_detect.text import Text

from ..fitting import Fitter
from ..provenance import code_digest
from ..scoring import Scorer
from ..store import digest

if TYPE_CHECKING:
    from .systems import Contest, Judge, Judged

SEEN = (
    "It was trained on padded, disguised and marked rows, which flatters it on those lines and against senders. "
    "It has seen no hidden, misspelt or coded row."
)


def hardened_scorer(scorer: Scorer) -> Scorer:
    """For the same rows, and detectors that are calibrated on the hardened model."""
    task, grid = copy.copy(scorer.task), scorer.task.grid
    if not (isinstance(task.model, EstimatorModel) and task.train.texts):
        raise InputError("it needs a scikit-learn pipeline, and its training text as a train split")
    name = digest(code_digest("fgws_detect", "fgws_attacks"), task.key, task.train, grid.guard, grid.seed)
    task.context = replace(task.context, cache=task.context.cache / "hardened")
    if not (path := task.context.cache / f"{name}.joblib").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        harden(
            task.model,
            *task.train,
            path,
            guard=grid.guard,
            report=False,
            language=grid.language,
            seed=grid.seed,
        )
    task.model, task.key = as_model(path, **grid.model_options), name
    task.model.learn_outputs(*task.calibration)
    return Scorer(Fitter(task))


def hardened_guard(contest: "Contest", family: str | None) -> "Judge":
    """A guard never passes a row that its model stops, so it is spared most altered rows, which are slow to judge.

    It judges all unaltered rows, whose reviews are counted.
    """
    own = contest.hardened
    bare, guard, unaltered = own.bare(family), own.guard(family), set(own.task.report.texts)

    def judge(texts: list[Text]) -> "Judged":
        judged = bare(texts)
        rows = [row for row, text in enumerate(texts) if text in unaltered or not judged.stopped[row]]
        judged.stopped[rows], judged.review[rows] = guard([texts[row] for row in rows])
        return judged

    return judge
