"""Fitting a detector as `calibrate` would, but never on the attack that it is about to be tested on."""

from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fgws_attacks.calibration.api import QUERIES_A_ROW
from fgws_attacks.calibration.examples import Collected, collect
from fgws_attacks.calibration.split import split_sample
from fgws_attacks.calibration.suite import Stage, default_suite, suite_of
from fgws_attacks.settings import Settings
from fgws_detect import AdversarialDetector, load
from fgws_detect.detectors.base import Detector

from .detectors import CustomDetector, candidate, is_saved
from .store import digest
from .task import Task

_CHINESE = ("chinese-homophones", "chinese-glyphs", "chinese-inserted", "chinese-initials")
_SAME_ATTACK = {"pwws": ("pwws", "frequent"), "frequent": ("pwws", "frequent")}


class Fit(NamedTuple):
    """A detector, and the calibration attacks that it learns from."""

    name: str
    stages: tuple[Stage, ...]


def fair_suite(suite: list[Stage], recipe: str | None) -> list[Stage]:
    """`suite` without `recipe`. If that leaves a whole kind of edit out, another attack of the kind stands in."""
    if recipe and recipe.startswith("chinese"):
        others = [name for name in _CHINESE if name != recipe] if recipe in _CHINESE else []
        return [stage for stage in suite if stage.recipe.name != "chinese"] + suite_of(others)
    kept = [stage for stage in suite if stage.recipe.name not in _SAME_ATTACK.get(recipe or "", (recipe,))]
    return kept + suite_of(["prioritized"]) if recipe in _SAME_ATTACK and kept != suite else kept


class Fitter:
    def __init__(self, task: Task) -> None:
        self.task, grid = task, task.grid
        self.parts = split_sample(list(range(len(task.calibration.texts))), grid.fpr, grid.seed)
        placing: dict[str, Any] = {"device": task.context.device, "precision": task.context.precision}
        self.settings = Settings(seed=grid.seed, language=grid.language, budget=QUERIES_A_ROW, **placing)
        self.detector = cache(self._fitted)

    def plan(self, name: str, recipe: str | None = None) -> Fit:
        if is_saved(name) or not candidate(name).learns_from_attacks:
            return Fit(name, ())
        method = "fgws" if name.startswith("fgws") else "combined"
        suite = default_suite(method, replace(self.settings, synonyms=self.task.synonyms))
        return Fit(name, tuple(fair_suite(suite, recipe) if self.task.grid.hold_out else suite))

    def key(self, fit: Fit) -> str:
        task, grid = self.task, self.task.grid
        sizes = grid.calibration_attacked, grid.seconds_an_attack, grid.rows.get(fit.name)
        own = Path(fit.name, "detector.json").read_text(encoding="utf-8") if is_saved(fit.name) else None
        stages = [stage.name for stage in fit.stages]
        facts = task.key, task.train, task.calibration, grid.fpr, grid.seed, grid.language, grid.spotter
        return digest(version("fgws-detect"), fit.name, own, stages, sizes, facts, task.synonyms is None)

    def _fitted(self, fit: Fit) -> Detector:
        task, grid = self.task, self.task.grid
        folder = (
            Path(fit.name)
            if is_saved(fit.name)
            else task.context.cache / "detectors" / f"{fit.name}-{self.key(fit)}"
        )
        if folder.exists():
            return load(folder, model=task.model, device=task.context.device).set_params(fpr=grid.fpr)
        detector = candidate(fit.name).make(task).set_params(fpr=grid.fpr, random_state=grid.seed)
        if (
            isinstance(detector, AdversarialDetector)
            and detector.spotter
            and fit != (full := self.plan(fit.name))
        ):
            detector.spotter = getattr(self.detector(full), "spotter_", True)  # it learns from no attack
        limit = grid.rows.get(fit.name)
        examples = _at_most(self._examples(fit.stages), limit)
        threshold = task.calibration.take(self.parts.threshold[:limit]).texts
        detector.fit(
            examples.texts,
            examples.attacked,
            examples.groups,
            threshold_texts=threshold,
            labels=examples.labels,
        )
        if not isinstance(detector, CustomDetector):
            detector.save(folder)
        return detector

    def _examples(self, stages: tuple[Stage, ...]) -> Collected:
        sample, rows = self.task.calibration, self.parts.fit[: self.task.grid.calibration_attacked]
        settings = replace(self.settings, hownet=self.task.hownet)
        by_stage = [self.task.attack(sample, rows, stage, settings) for stage in stages]
        results = {row: [own[i] for own in by_stage if i < len(own)] for i, row in enumerate(rows)}
        return collect(self.parts, sample.texts, sample.labels, results, stages, [])[0]


def _at_most(examples: Collected, count: int | None) -> Collected:
    """`count` clean texts and as many attacks, for a detector that costs too many queries to be given all."""
    if count is None:
        return examples
    clean, attacked = np.flatnonzero(np.logical_not(examples.attacked)), np.flatnonzero(examples.attacked)
    rows = [*clean[:count], *np.random.default_rng(0).permutation(attacked)[:count]]
    columns = examples.texts, examples.attacked, examples.groups, examples.labels
    texts, marks, groups, labels = ([column[row] for row in rows] for column in columns)
    return Collected(texts, marks, groups, labels)
