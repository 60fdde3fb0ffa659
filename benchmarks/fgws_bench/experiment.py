"""Every detector and defence against every attack, for one victim on one data set."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fgws_attacks.calibration.suite import Stage
from fgws_attacks.recipes import get_recipe
from fgws_detect import GuardedClassifier
from fgws_detect.cli.terminal import progress, say
from fgws_detect.errors import FGWSError, InputError
from fgws_detect.languages import get_language
from fgws_detect.text import Text

from .attack_sets import Attacked, AttackSet, attack_set, from_results, suits
from .defending import text_defence
from .detectors import CANDIDATES, is_saved
from .fitting import Fit, Fitter
from .scoring import Scored, cell_figures, clean_figures, score
from .statistics import rate
from .store import digest
from .task import Task

_ADAPTIVE_BUDGET = 500


@dataclass(frozen=True)
class Cell:
    clean: Scored
    attacked: Scored
    rows: list[Attacked]


@dataclass
class Outcome:
    figures: dict[str, Any]
    """What goes into results.json. It holds none of the texts."""
    attacks: list[AttackSet] = field(default_factory=list)
    cells: dict[str, dict[str, Cell]] = field(default_factory=dict)
    """By detector and then by attack."""


class Experiment:
    def __init__(self, task: Task) -> None:
        self.task, self.grid, self.fitter = task, task.grid, Fitter(task)
        self.clean = task.report.first(task.grid.clean_rows)
        self.notes = list(task.notes)

    def run(self) -> Outcome:
        task, grid = self.task, self.grid
        attacks = list(
            self._each(
                [a for a in grid.attacks if suits(a, grid.language)], lambda name: attack_set(task, name)
            ).values()
        )
        if not attacks:
            raise InputError(f"none of the attacks can run on {task.data}. {' '.join(self.notes)}")
        outcome = Outcome({}, attacks)
        detectors = self._each(grid.detectors, lambda name: self._detector(name, outcome))
        if not detectors:
            raise InputError(f"none of the detectors can run on {task.data}. {' '.join(self.notes)}")
        outcome.figures = {
            "data": task.data,
            "victim": task.victim,
            "precision": task.model.precision,
            "device": getattr(task.model, "device", "cpu"),
            "grid": grid.model_dump(exclude={"data", "victims"}),
            "rows": {
                "train": len(task.train.texts),
                "calibration": len(task.calibration.texts),
                "clean": len(self.clean.texts),
            },
            "accuracy": self._accuracy(self._predict(self.clean.texts), self.clean.labels),
            "attacks": {attack.name: {"kind": attack.kind, **attack.figures} for attack in attacks},
            "detectors": detectors,
            "defences": self._each(grid.defences, lambda name: self._defence(name, attacks)),
            "adaptive": self._each(grid.adaptive, self._adaptive),
            "notes": self.notes,
        }
        return outcome

    def _each(self, names: Sequence[str], run: Callable[[str], Any]) -> dict[str, Any]:
        done = {}
        for name in names:
            with self._noting(name):
                done[name] = run(name)
        return done

    @contextmanager
    def _noting(self, name: str) -> Iterator[None]:
        """One entry that does not suit this victim or this machine must not cost the rest of the grid."""
        try:
            yield
        except FGWSError as error:
            self.notes.append(f"{name} was not run: {error}.")
            say(self.notes[-1])

    def _scored(self, fit: Fit, texts: Sequence[Text], *, timed: bool = False) -> Scored:
        def make() -> dict[str, Any]:
            with progress(f"{self.task.data}: {fit.name}"):
                return score(self.fitter.detector(fit), texts, timed=timed)

        if fit.name not in CANDIDATES and not is_saved(fit.name):  # the user's code may have changed since
            return Scored.from_json(make(), texts)
        key = f"scored/{fit.name}/{digest(self.fitter.key(fit), texts)}"
        return Scored.from_json(self.task.store.kept(key, make), texts)

    def _detector(self, name: str, outcome: Outcome) -> dict[str, Any]:
        limit, language = self.grid.rows.get(name), get_language(self.grid.language)
        clean = self.clean.first(limit or len(self.clean.texts))
        figures = clean_figures(self._scored(self.fitter.plan(name), clean.texts, timed=True), clean.labels)
        cells, by_attack = {}, {}
        for attack in (attack for attack in outcome.attacks if attack.rows):
            fit, rows = self.fitter.plan(name, attack.recipe), attack.rows[: limit and max(1, limit // 3)]
            negatives = self._scored(fit, attack.own_clean[:limit] if attack.own_clean else clean.texts)
            cells[attack.name] = cell = Cell(negatives, self._scored(fit, [row.text for row in rows]), rows)
            seen = attack.recipe in [stage.recipe.name for stage in fit.stages]
            held_out = None if is_saved(name) else not seen
            by_attack[attack.name] = {
                "held_out": held_out,
                **cell_figures(cell.clean, cell.attacked, rows, language),
            }
        outcome.cells[name] = cells
        kinds = {attack.name: attack.kind for attack in outcome.attacks}
        means = {
            kind: _mean([cell for attack, cell in by_attack.items() if kinds[attack] == kind])
            for kind in ("plain", "pushed")
        }
        return figures | {"mean": means, "attacks": by_attack}

    def _defence(self, name: str, attacks: list[AttackSet]) -> dict[str, Any]:
        def accuracy(recipe: str | None, texts: list[Text], labels: list[Any]) -> Any:
            if name != "guarded":
                return self._accuracy(self._predict(defend(texts)), labels)
            fit = self.fitter.plan("combined", recipe)

            def answers() -> Any:
                return GuardedClassifier(detector=self.fitter.detector(fit)).predict(texts).tolist()

            return self._accuracy(
                self.task.store.kept(f"guarded/{digest(self.fitter.key(fit), texts)}", answers), labels
            )

        defend = list if name == "guarded" else text_defence(name, self.grid.language, self.task.train.texts)
        flips = {a: [row for row in attack.rows if row.original] for a, attack in enumerate(attacks)}
        return {
            "clean_accuracy": accuracy(None, *self.clean),
            "flips_undone": {
                attacks[a].name: accuracy(
                    attacks[a].recipe, [row.text for row in rows], [row.label for row in rows]
                )
                for a, rows in flips.items()
                if rows
            },
        }

    def _adaptive(self, name: str) -> dict[str, Any]:
        """How often an attacker who can query the detector fools the model and is not flagged."""
        task, fit, stage = self.task, self.fitter.plan(name), Stage(get_recipe("adaptive"))
        settings = replace(
            task.settings, detector=self.fitter.detector(fit), budget=_ADAPTIVE_BUDGET, hownet=task.hownet
        )
        count = min(self.grid.rows.get("adaptive", self.grid.attacked_rows), len(task.report.texts))
        results = task.attack(task.report, range(count), stage, settings, salt=self.fitter.key(fit))
        bypassed = rate([result.outcome == "success" for result in results if result.outcome != "skipped"])
        return {
            "bypassed": bypassed,
            "queries": from_results(name, stage, results).figures["queries"],
            "budget": _ADAPTIVE_BUDGET,
        }

    def _predict(self, texts: list[Text]) -> list[Any]:
        model = self.task.model
        return model.predictions(model.decide(texts))

    @staticmethod
    def _accuracy(predicted: list[Any], labels: list[Any]) -> Any:
        return rate([one == label for one, label in zip(predicted, labels, strict=True)])


def _mean(cells: list[dict[str, Any]]) -> dict[str, float] | None:
    if not cells:
        return None
    return {
        name: round(float(np.mean([cell[name]["value"] for cell in cells])), 1)
        for name in ("auroc", "recall")
    }
