"""The successful attacks that detectors are tested on: ours, TextAttack's, or a file of somebody else's."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from fgws_attacks.calibration.known import read_known_attacks
from fgws_attacks.calibration.suite import Stage
from fgws_attacks.engine import AttackResult
from fgws_attacks.recipes import all_recipes, get_recipe
from fgws_attacks.reporting.records import to_record
from fgws_detect.errors import InputError
from fgws_detect.files.formats import format_by_extension
from fgws_detect.models import Label
from fgws_detect.text import Text

from .peer import PEER_RECIPES, run_textattack
from .splits import Part, identity
from .store import digest
from .task import Task


class Attacked(NamedTuple):
    original: Text | None
    text: Text
    label: Label | None


@dataclass(frozen=True)
class AttackSet:
    name: str
    kind: str
    """One of "plain", "pushed" (to high confidence) and "outside" (read from a file)."""
    rows: list[Attacked]
    figures: dict[str, Any]
    recipe: str | None = None
    own_clean: list[Text] | None = None
    """Another tool's text has its own formatting, so it is told apart from its own originals."""
    records: list[dict[str, Any]] = field(default_factory=list)


def parse_stage(name: str) -> Stage | None:
    """`RECIPE` or `RECIPE@CONFIDENCE`; None for a file or one of TextAttack's."""
    if name in PEER_RECIPES or format_by_extension(name):
        return None
    recipe, _, confidence = name.partition("@")
    try:
        return Stage(get_recipe(recipe), float(confidence) if confidence else None)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"in the attack {name!r}, a confidence such as 0.9 must follow the @") from error


def suits(name: str, language: str) -> bool:
    recipe = all_recipes().get(name.partition("@")[0])
    return not recipe or not recipe.languages or language in recipe.languages


def attack_set(task: Task, name: str) -> AttackSet:
    count = min(task.grid.rows.get(name, task.grid.attacked_rows), len(task.report.texts))
    if name in PEER_RECIPES:
        return _textattack(task, name, count)
    if (stage := parse_stage(name)) is None:
        return _from_file(task, name, task.grid.rows.get(name))
    hownet = task.context.hownet_data() if stage.recipe.name == "pso" else task.hownet
    settings = replace(task.settings, hownet=task.settings.hownet or hownet)
    return from_results(name, stage, task.attack(task.report, range(count), stage, settings))


def from_results(name: str, stage: Stage, results: list[AttackResult]) -> AttackSet:
    rows = [Attacked(r.original, r.text, r.label) for r in results if r.outcome == "success"]
    records = list(map(to_record, results))
    kind = "pushed" if stage.min_confidence else "plain"
    return AttackSet(name, kind, rows, attack_figures(records), stage.recipe.name, records=records)


def attack_figures(records: list[dict[str, Any]]) -> dict[str, Any]:
    tried = [record for record in records if record["outcome"] != "skipped"]
    wins = sum(record["outcome"] == "success" for record in tried)
    return {
        "attacked": len(tried),
        "successes": wins,
        "success_rate": round(100 * wins / len(tried), 1) if tried else None,
        "queries": round(float(np.mean([record["queries"] for record in tried]))) if tried else None,
    }


def textattack_key(task: Task, name: str, part: Part) -> str:
    return f"textattack/{digest(task.key, name, part)}"


def _textattack(task: Task, name: str, count: int) -> AttackSet:
    part = task.report.first(count)
    records = task.store.kept(textattack_key(task, name, part), lambda: run_textattack(task, name, part))[
        "results"
    ]
    rows = [
        Attacked(*row)
        for *row, record in zip(part.texts, [r["text"] for r in records], part.labels, records, strict=True)
        if record["outcome"] == "success"
    ]
    return AttackSet(name, "plain", rows, attack_figures(records))


def _from_file(task: Task, name: str, count: int | None) -> AttackSet:
    """Those that fool this model, and whose originals it was neither trained nor calibrated on."""
    path, model = task.context.data / name, task.model
    seen = set(map(identity, [*task.train.texts, *task.calibration.texts]))
    pairs = not isinstance(task.report.texts[0], str)
    known = [a for a in read_known_attacks(path) if identity(a.original or a.text) not in seen][:count]
    if any(isinstance(attack.text, str) == pairs for attack in known):
        raise InputError(f"of {path.name} and the data, only one has sentence pairs")
    texts = [text for attack in known for text in attack[:2] if text is not None]
    answers = dict(zip(texts, model.predictions(model.decide(texts)), strict=True))
    rows = [
        Attacked(original, text, original and answers[original])
        for text, original, _ in known
        if original is None or answers[text] != answers[original]
    ]
    originals = list(dict.fromkeys(attack.original for attack in known if attack.original))
    share = round(100 * len(rows) / len(known), 1) if known else None
    figures = {"attacked": len(known), "successes": len(rows), "success_rate": share, "queries": None}
    return AttackSet(path.name, "outside", rows, figures, own_clean=originals or None)
