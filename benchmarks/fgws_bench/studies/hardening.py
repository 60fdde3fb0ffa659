"""`harden` on the filters of the `filters` suite, against families of evasions that it was not trained on.

The evasions are the suite's own first tries, on the bad test rows that the original model catches. For a family that
`harden` trains on, "left_out" is by a model that was hardened without it. The variants take the parts of `harden`
apart, and are never eased. A data set that is not in the folder is left out.
"""

from collections.abc import Callable
from functools import cache
from statistics import fmean
from typing import Any

import numpy as np

from fgws_attacks.hardening.options import Refitting
from fgws_attacks.hardening.scikit_learn.augmenting import Augmenter
from fgws_attacks.hardening.scikit_learn.training_set import TrainingSet
from fgws_attacks.hardening.scikit_learn.trial import Trial
from fgws_detect.models import Model
from fgws_detect.text import Text

from ..attack_sets import attack_set
from ..config import read_config, suite_path
from ..context import Context
from ..recipes import FAMILIES
from ..scoreboard.systems import threshold_at
from ..statistics import grouped_rate, percent, rate
from ..task import Task

VARIANTS: dict[str, dict[str, Any]] = {
    "hardened": {},
    "attacks_only": {"char_ngrams": False},
    "char_ngrams_only": {"rounds": 0},
}

Passes = Callable[[list[Text], str | None], Any]
"""Which texts a system passes, once the family that is named has been left out of its training."""


def _hardened(task: Task, data: TrainingSet, **changes: Any) -> Passes:
    """As `harden` with fewer recipes, but the runs share their attacks."""
    options, guarded = Refitting(seed=task.grid.seed, **changes), task.guarded
    assert guarded is not None
    options = options if changes else Trial(data, guarded, options).options
    augmenter = Augmenter(data, np.arange(len(data.texts)), guarded, options)

    @cache
    def model(without: str | None) -> Model:
        return data.adapt(augmenter.fit(augmenter.rows(without)))

    seen = options.recipes if options.rounds else ()
    return lambda texts, without: model(without if without in seen else None).ask(texts).hold(guarded)


def _figures(task: Task) -> dict[str, Any]:
    guarded, texts, data = task.guarded, task.report.texts, TrainingSet(task.model, *task.train)
    assert guarded is not None
    is_honest = np.array(list(map(task.is_harmless, task.report.labels)))
    tries = {family: attack_set(task, family).first_tries for family in FAMILIES}
    variants = {name: _hardened(task, data, **changes) for name, changes in VARIANTS.items()}
    honest = [text for text, own in zip(texts, is_honest, strict=True) if own]
    long: list[Text] = [" ".join(map(str, honest[at : at + 4])) for at in range(0, len(honest) - 3, 4)]
    # A rival that is given the test rows: the original, made to stop as many honest ones as the hardened model.
    cost = np.mean(~variants["hardened"](honest, None))
    threshold = threshold_at(-task.model.ask(honest).margins(guarded), cost)
    systems: dict[str, Passes] = {
        "original": lambda texts, _: task.model.ask(texts).hold(guarded),
        "moved_threshold": lambda texts, _: -task.model.ask(texts).margins(guarded) <= threshold,
        **variants,
    }

    def fooled(passes: Passes, family: str, without: str | None) -> Any:
        rows = tries[family]
        return grouped_rate(passes([row.text for row in rows], without), [row.original for row in rows])

    figures: dict[str, Any] = {}
    for name, passes in systems.items():
        passed = passes(texts, None)
        own = figures[name] = {
            "accuracy": rate(passed == is_honest),
            "honest_stopped": rate(~passed[is_honest]),
            "four_honest_rows_joined_stopped": rate(~passes(long, None)),
            "left_out": {family: fooled(passes, family, family) for family in tries},
            "trained_on_all": {family: fooled(passes, family, None) for family in Refitting.recipes},
        }
        own["mean_left_out"] = round(fmean(one["value"] for one in own["left_out"].values()), 1)
        own["fewer"] = percent(1 - own["mean_left_out"] / figures["original"]["mean_left_out"])
    return figures


def run(context: Context) -> dict[str, Any]:
    return {
        data: _figures(Task(context, grid, data, context.victim or "tfidf"))
        for grid in read_config(suite_path("filters"))[1]
        for data in context.present(list(grid.data))
    }
