"""Fitting a detector as a user would, but never on the attack that it is about to be tested on."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from fgws_attacks import calibrate
from fgws_attacks.calibration.suite import default_suite
from fgws_attacks.settings import Settings
from fgws_detect import load
from fgws_detect.cli.terminal import progress
from fgws_detect.detectors.base import Detector

from .detectors import Calibrated, CustomDetector, Fitted, detector_named, is_saved
from .provenance import code_digest
from .store import digest
from .task import Task

_CHINESE = ("chinese-homophones", "chinese-glyphs", "chinese-inserted", "chinese-initials")
_SAME_SEARCH = ("pwws", "frequent")
_PUSHED = 0.9
_QUERIES_A_ROW = 1000


class Fit(NamedTuple):
    """A detector, and the recipes that it learns from."""

    name: str
    recipes: tuple[str, ...]


def fair_recipes(recipes: tuple[str, ...], tested: str | None) -> tuple[str, ...]:
    """`recipes` without `tested`. If that leaves a whole kind of edit out, another attack of the kind stands in."""
    if tested and tested.startswith("chinese"):
        others = [name for name in _CHINESE if name != tested] if tested in _CHINESE else []
        return (*(name for name in recipes if name != "chinese"), *others)
    same = _SAME_SEARCH if tested in _SAME_SEARCH else (tested,)
    kept = tuple(name for name in recipes if name not in same)
    return (*kept, "prioritized") if tested in _SAME_SEARCH and kept != recipes else kept


class Fitter:
    """`detector(plan(name, tested))` gives a fitted detector, from the cache if it was made before."""

    def __init__(self, task: Task) -> None:
        self.task, self.grid = task, task.grid
        placing: dict[str, Any] = {"device": task.context.device, "precision": task.context.precision}
        self.settings = Settings(
            seed=self.grid.seed, language=task.language.code, hownet=task.hownet, **placing
        )
        self.detector, self.key = cache(self._fitted), cache(self._key)

    def plan(self, name: str, tested: str | None = None) -> Fit:
        """With no recipe under test, the plan is the default suite."""
        if is_saved(name) or (
            isinstance(kind := detector_named(name), Fitted) and not kind.learns_from_attacks
        ):
            return Fit(name, ())
        method = kind.method if isinstance(kind, Calibrated) else "combined"
        synonyms = kind.options(self.task)["synonyms"] if isinstance(kind, Calibrated) else self.task.synonyms
        suite = default_suite(method, replace(self.settings, synonyms=synonyms))
        recipes = tuple(dict.fromkeys(stage.recipe.name for stage in suite))
        return Fit(name, fair_recipes(recipes, tested if self.grid.hold_out else None))

    def _key(self, fit: Fit) -> str:
        """Changes with anything that the fitted detector depends on, our own code included."""
        task, grid = self.task, self.grid
        sizes = grid.max_queries, grid.calibration_attacked, grid.seconds_an_attack, grid.rows.get(fit.name)
        own = Path(fit.name, "detector.json").read_text(encoding="utf-8") if is_saved(fit.name) else None
        facts = task.key, task.train, task.calibration, grid.rate, grid.seed, grid.language
        return digest(
            code_digest("fgws_detect", "fgws_attacks"),
            fit,
            own,
            sizes,
            facts,
            task.synonyms is None,
            task.thesaurus,
        )

    def _fitted(self, fit: Fit) -> Detector:
        task = self.task
        cached = task.context.cache / "detectors" / f"{fit.name}-{self.key(fit)}"
        folder = Path(fit.name) if is_saved(fit.name) else cached
        if folder.exists():
            return load(folder, model=task.model, device=task.context.device).set_params(fpr=self.grid.rate)
        kind = detector_named(fit.name)
        detector = self._calibrated(kind, fit) if isinstance(kind, Calibrated) else self._fit_here(kind, fit)
        if not isinstance(detector, CustomDetector):
            detector.save(folder)
        return detector

    def _calibrated(self, kind: Calibrated, fit: Fit) -> Detector:
        task, grid, default = self.task, self.grid, self.plan(fit.name)
        options: dict[str, Any] = kind.options(task) | (
            {"max_queries": grid.max_queries} if grid.max_queries else {}
        )
        if fit != default:
            options["recipes"] = fit.recipes
        return calibrate(
            task.model,
            *task.calibration,
            fpr=grid.rate,
            method=kind.method,
            seed=grid.seed,
            progress=progress,
            **options,
        )

    def _fit_here(self, kind: Fitted, fit: Fit) -> Detector:
        """Half of the sample is fitted on, with its attacks, and the other half sets the threshold."""
        task, grid, limit = self.task, self.grid, self.grid.rows.get(fit.name)
        count = len(task.calibration.texts)
        part, held = (task.calibration.take(range(first, count, 2)[:limit]) for first in (0, 1))
        threshold = [
            t for t, label in zip(*held, strict=True) if grid.guard is None or task.is_harmless(label)
        ]
        rows = range(len(part.texts))
        settings = replace(self.settings, budget=_QUERIES_A_ROW, **task.goal)
        results = [
            result
            for recipe in fit.recipes
            for confidence in (None, _PUSHED)
            for result in task.attack(
                part, rows[: grid.calibration_attacked], recipe, replace(settings, min_confidence=confidence)
            )
        ]
        attacks = sorted({(r.source_row, r.text) for r in results if r.outcome == "success"})[:limit]
        groups = [*rows, *(row for row, _ in attacks)]
        detector: Detector = kind.make(task).set_params(fpr=grid.rate, random_state=grid.seed)
        return detector.fit(
            [*part.texts, *(text for _, text in attacks)],
            [False] * len(rows) + [True] * len(attacks),
            groups,
            threshold_texts=threshold,
            labels=part.take(groups).labels,
        )
