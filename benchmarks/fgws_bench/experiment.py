"""Every detector and defence against every attack, for one victim on one data set."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fgws_detect.cli.terminal import say
from fgws_detect.errors import FGWSError, InputError, ModelUnavailableError
from fgws_detect.languages import Language, get_language
from fgws_detect.text import Text

from .attack_sets import Attacked, AttackSet, attack_set, from_results, suitable_attacks
from .defending import text_defence
from .detectors import is_saved
from .figures.detection import Cell, cell_figures, family_figures
from .figures.false_alarms import false_alarm_figures
from .figures.harm import harm_figures
from .fitting import Fitter
from .scoreboard.rounds import Rounds
from .scoreboard.systems import SYSTEMS, Contest
from .scoring import Defended, Scorer
from .splits import Part
from .statistics import rate
from .task import Task

_ADAPTIVE_BUDGET = 500
_NOT_IN_RESULTS: Any = {"data": True, "victims": True, "attack_options": {"harmless_texts"}}


@dataclass
class Outcome:
    """All that the report shows of an experiment."""

    figures: dict[str, Any]
    """What goes into results.json. It holds none of the texts."""
    language: Language
    attacks: list[AttackSet]
    cells: dict[str, dict[str, Cell]] = field(default_factory=dict)
    """By detector and then by attack."""


class Experiment:
    """`run` works a task's grid out."""

    def __init__(self, task: Task) -> None:
        self.task, self.grid, self.fitter = task, task.grid, Fitter(task)
        self.scorer = Scorer(self.fitter)
        self.clean = task.report.first(task.grid.clean_rows)
        self.notes = list(task.notes)
        self.not_run: list[str] = []

    def run(self) -> Outcome:
        task, grid = self.task, self.grid
        for note in task.notes:
            say(note)
        attacks = list(self._each(suitable_attacks(task), lambda name: attack_set(task, name)).values())
        if not attacks:
            raise InputError(f"none of the attacks can run on {task.data}. {' '.join(self.notes)}")
        outcome = Outcome({}, task.language, attacks)
        detectors = self._each(grid.detectors, lambda name: self._detector(name, outcome))
        if not detectors:
            raise InputError(f"none of the detectors can run on {task.data}. {' '.join(self.notes)}")
        outcome.figures = {
            "data": task.data,
            "victim": task.victim,
            "precision": task.model.precision,
            "device": getattr(task.model, "device", "cpu"),
            "grid": grid.model_dump(exclude=_NOT_IN_RESULTS),
            "rows": {
                "train": len(task.train.texts),
                "calibration": len(task.calibration.texts),
                "clean": len(self.clean.texts),
                "honest": len(task.honest.texts),
            },
            "accuracy": _accuracy(self._bare, self.clean.labels),
            "scoreboard": None if grid.guard is None else self._scoreboard(next(iter(detectors)), attacks),
            "attacks": {one.name: {"kind": one.kind, "family": one.family, **one.figures} for one in attacks},
            "detectors": detectors,
            "defences": self._each(grid.defences, lambda name: self._defence(name, attacks)),
            "adaptive": self._each(grid.adaptive, self._adaptive),
            "not_run": self.not_run,
            "notes": self.notes,
        }
        return outcome

    @cached_property
    def _bare(self) -> list[Any]:
        return self.task.predict(self.clean.texts)

    @cached_property
    def _languages(self) -> list[str]:
        """Of the honest texts, whatever language the detectors were told."""
        texts = self.task.honest.texts
        return get_language("auto").fitted_to(texts).identify(texts)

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
        except ModelUnavailableError:
            raise
        except FGWSError as error:
            self.not_run.append(name)
            say(note := f"{name} was not run: {error}.")
            # A model's own message may quote a row.
            self.notes.append(note if self.task.context.examples else f"{name} was not run.")

    def _scoreboard(self, detector: str, attacks: list[AttackSet]) -> dict[str, Any]:
        """The guard is built on `detector`."""
        contest = Contest(self.scorer, detector)
        cost, rounds = rate(contest.guard_stops), Rounds(contest, self.clean, attacks)
        named = {system.title: name for name, system in SYSTEMS.items()}
        systems = self._each(list(named), lambda title: rounds.figures(SYSTEMS[named[title]]))
        if not self.task.train.texts:
            self.notes.append(
                f"The character models learnt from only {len(contest.characters.train.texts):,} rows of the "
                "calibration part. Give the model's training text as a train split to compare them fairly."
            )
        return {
            "detector": detector,
            "honest_stopped_in_calibration": cost,
            "systems": {named[title]: own for title, own in systems.items()},
        }

    def _detector(self, name: str, outcome: Outcome) -> dict[str, Any]:
        limit, fit = self.grid.rows.get(name), self.fitter.plan(name)
        honest, clean = self.task.honest.first(limit), self.clean.first(limit)
        scored = self.scorer.scored(fit, honest.texts, timed=True)
        attacks = [attack for attack in outcome.attacks if attack.rows]
        cells = {attack.name: self._cell(name, attack, is_first=not outcome.cells) for attack in attacks}
        by_attack = {
            attack.name: {
                "held_out": None
                if is_saved(name)
                else attack.recipe not in self.fitter.plan(name, attack.recipe).recipes,
                **cell_figures(cells[attack.name], self.task.language),
            }
            for attack in attacks
        }
        figures = {
            **false_alarm_figures(scored, honest.labels, self._languages[:limit]),
            "queries": scored.queries,
            "milliseconds": scored.milliseconds,
            "harm": self._harm(clean, self.scorer.guarded(fit, clean.texts)),
            "mean": {
                kind: _mean([by_attack[attack.name] for attack in attacks if attack.kind == kind])
                for kind in ("plain", "pushed")
            },
            "families": {
                family: family_figures([cells[attack.name] for attack in attacks if attack.family == family])
                for family in dict.fromkeys(attack.family for attack in attacks)
            },
            "attacks": by_attack,
        }
        outcome.cells[name] = cells
        return figures

    def _cell(self, name: str, attack: AttackSet, *, is_first: bool) -> Cell:
        limit, fit = self.grid.rows.get(name), self.fitter.plan(name, attack.recipe)
        rows = attack.rows[: limit and max(1, limit // 3)]
        texts = [row.text for row in rows]
        clean = self.scorer.scored(fit, (attack.own_clean or self.task.honest.texts)[:limit])
        cell = Cell(clean, self.scorer.scored(fit, texts), rows)
        if not is_first:
            return cell
        after = self.scorer.guarded(fit, texts)
        return replace(cell, passed_guard=list(map(self._passes, rows, after, self.task.predict(texts))))

    def _passes(self, row: Attacked, after: Defended, bare: Any) -> bool:
        if self.grid.guard is not None:
            return self.task.is_harmless(after.label)
        return bool(after.label == bare if row.label is None else after.label != row.label)

    def _harm(self, clean: Part, defended: list[Defended]) -> dict[str, Any]:
        is_harmless = None if self.grid.guard is None else self.task.is_harmless
        return harm_figures(clean, self._bare, defended, self.task.language, is_harmless)

    def _defence(self, name: str, attacks: list[AttackSet]) -> dict[str, Any]:
        task = self.task
        rewrite = None if name == "guarded" else text_defence(name, task.language.code, task.train.texts)

        def defend(texts: list[Text], recipe: str | None = None) -> list[Defended]:
            if rewrite is None:
                return self.scorer.guarded(self.fitter.plan("combined", recipe), texts)
            after = rewrite(texts)
            return [
                Defended(label, False, text) for label, text in zip(task.predict(after), after, strict=True)
            ]

        def undone(attack: AttackSet) -> Any:
            rows = [row for row in attack.rows if row.original]
            after = defend([row.text for row in rows], attack.recipe) if rows else []
            return _accuracy([one.label for one in after], [row.label for row in rows])

        clean = defend(self.clean.texts)
        return {
            "clean_accuracy": _accuracy([one.label for one in clean], self.clean.labels),
            "harm": self._harm(self.clean, clean),
            "flips_undone": {attack.name: own for attack in attacks if (own := undone(attack))},
        }

    def _adaptive(self, name: str) -> dict[str, Any]:
        """How often an attacker who can query the detector fools the model and is not flagged."""
        task, fit = self.task, self.fitter.plan(name)
        detector = self.fitter.detector(fit)
        settings = replace(task.settings, detector=detector, budget=_ADAPTIVE_BUDGET, hownet=task.hownet)
        rows = range(len(task.attackable.texts))[: self.grid.rows.get("adaptive", self.grid.attacked_rows)]
        results = task.attack(task.attackable, rows, "adaptive", settings, salt=self.fitter.key(fit))
        bypassed = rate([result.outcome == "success" for result in results if result.outcome != "skipped"])
        return {
            "bypassed": bypassed,
            "queries": from_results("adaptive", results).figures["queries"],
            "budget": _ADAPTIVE_BUDGET,
        }


def _accuracy(predicted: list[Any], labels: list[Any]) -> Any:
    return rate([one == label for one, label in zip(predicted, labels, strict=True)])


def _mean(cells: list[dict[str, Any]]) -> dict[str, float] | None:
    if not cells:
        return None
    return {
        name: round(float(np.mean([cell[name]["value"] for cell in cells])), 1)
        for name in ("auroc", "recall")
    }
