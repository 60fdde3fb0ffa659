"""The successful attacks that detectors are tested on: ours, TextAttack's, or a file of somebody else's."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from fgws_attacks.calibration.known import read_known_attacks
from fgws_attacks.engine import AttackResult
from fgws_attacks.recipes import Recipe
from fgws_attacks.reporting.records import to_record
from fgws_attacks.settings import Settings
from fgws_detect.errors import InputError
from fgws_detect.files.formats import format_by_extension
from fgws_detect.text import Text

from .peer import PEER_RECIPES, run_textattack
from .recipes import FAMILIES, recipe_named
from .splits import Part, identity
from .store import digest
from .task import Task

_VARIANTS_A_ROW = 3
HARMLESS_TEXTS = 300
_LABEL_ONLY_WORD_ATTACK = "hard-label"


class Attacked(NamedTuple):
    """An altered text. `label` is that of the original."""

    original: Text | None
    text: Text
    label: Any
    recipe: str | None = None


@dataclass(frozen=True)
class AttackSet:
    """The successes of one entry of a grid's `attacks`."""

    name: str
    kind: str
    """One of "plain", "pushed" (to high confidence) and "outside" (read from a file)."""
    family: str
    """A recipe's family. A file is a family of its own."""
    rows: list[Attacked]
    figures: dict[str, Any]
    recipe: str | None = None
    own_clean: list[Text] | None = None
    """Another tool's text has its own formatting, so it is told apart from its own originals."""
    records: list[dict[str, Any]] = field(default_factory=list)
    first_tries: list[Attacked] = field(default_factory=list)
    """Of a recipe that makes no query: all that it sent, whether or not the model was fooled."""


def parse_attack(name: str) -> tuple[Recipe | None, float | None]:
    """The two parts of `RECIPE@CONFIDENCE`. A file or one of TextAttack's has no recipe."""
    if name in PEER_RECIPES or format_by_extension(name):
        return None, None
    recipe, _, confidence = name.partition("@")
    found = recipe_named(recipe)
    try:
        return found, float(confidence) if confidence else None
    except ValueError as error:
        raise InputError(f"in the attack {name!r}, a confidence such as 0.9 must follow the @") from error


def suitable_attacks(task: Task) -> list[str]:
    """Those for the task's language. If the model gives only labels, one word attack stands in for the others."""
    names = []
    for name in task.grid.attacks:
        recipe, _ = parse_attack(name)
        if recipe and recipe.languages and task.language.code not in recipe.languages:
            continue
        is_blind = recipe and recipe.needs_scores and recipe.family == "words" and not task.model.has_scores
        names.append(_LABEL_ONLY_WORD_ATTACK if is_blind else name)
    return list(dict.fromkeys(names))


def attack_set(task: Task, name: str) -> AttackSet:
    """Run the attack called `name`, or read it."""
    part = task.attackable.first(task.grid.rows.get(name, task.grid.attacked_rows))
    if name in PEER_RECIPES:
        return _textattack(task, name, part)
    recipe, confidence = parse_attack(name)
    if recipe is None:
        return _from_file(task, name, task.grid.rows.get(name))
    hownet = task.context.hownet_data() if recipe.name == "pso" else task.hownet
    settings = replace(task.settings, hownet=task.settings.hownet or hownet, min_confidence=confidence)
    if recipe.blind and task.grid.guard is not None:
        settings = with_harmless_texts(task, settings)
    shares = _rows_by_recipe(recipe.name, len(part.texts))
    return from_results(
        name, [r for own, rows in shares.items() for r in task.attack(part, rows, own, settings)]
    )


def with_harmless_texts(task: Task, settings: Settings) -> Settings:
    """Unless the grid gives others, padding is made of the test part's honest texts."""
    return replace(settings, harmless_texts=settings.harmless_texts or task.honest.texts[:HARMLESS_TEXTS])


def _rows_by_recipe(recipe: str, count: int) -> dict[str, list[int]]:
    """A family's variants take the rows in turn, so that each is tried equally often."""
    if recipe not in FAMILIES:
        return {recipe: list(range(count))}
    each = min(count, math.ceil(_VARIANTS_A_ROW * count / len(FAMILIES[recipe])))
    return {
        f"{recipe}-{variant}": [(number * each + step) % count for step in range(each)]
        for number, variant in enumerate(FAMILIES[recipe])
    }


def from_results(name: str, results: list[AttackResult]) -> AttackSet:
    """`name` is `RECIPE` or `RECIPE@CONFIDENCE`."""
    recipe, confidence = parse_attack(name)
    assert recipe
    rows = [Attacked(r.original, r.text, r.label, r.recipe) for r in results if r.outcome == "success"]
    records = list(map(to_record, results))
    kind = "pushed" if confidence else "plain"
    sent = [Attacked(r.original, r.text, r.label, r.recipe) for r in results if recipe.query_free and r.edits]
    figures = attack_figures(records)
    return AttackSet(name, kind, recipe.family, rows, figures, recipe.name, records=records, first_tries=sent)


def attack_figures(records: list[dict[str, Any]]) -> dict[str, Any]:
    """Successes and queries, over the rows that were not skipped."""
    tried = [record for record in records if record["outcome"] != "skipped"]
    wins = sum(record["outcome"] == "success" for record in tried)
    return {
        "attacked": len(tried),
        "successes": wins,
        "success_rate": round(100 * wins / len(tried), 1) if tried else None,
        "queries": round(float(np.mean([record["queries"] for record in tried]))) if tried else None,
    }


def textattack_key(task: Task, name: str, part: Part) -> str:
    """Where the store keeps a run of TextAttack."""
    return f"textattack/{digest(task.key, name, part)}"


def _textattack(task: Task, name: str, part: Part) -> AttackSet:
    run = task.store.kept(textattack_key(task, name, part), lambda: run_textattack(task, name, part))
    rows = [
        Attacked(original, record["text"], label, name)
        for original, label, record in zip(*part, run["results"], strict=True)
        if record["outcome"] == "success"
    ]
    family = recipe_named(name.partition("-")[2]).family
    return AttackSet(name, "plain", family, rows, attack_figures(run["results"]))


def _from_file(task: Task, name: str, count: int | None) -> AttackSet:
    """Those that fool this model, and whose originals it was neither trained nor calibrated on."""
    if task.context.develop:
        raise InputError("a file of attacks is test data, which --develop leaves unread")
    path = task.context.data / name
    seen = set(map(identity, [*task.train.texts, *task.calibration.texts]))
    pairs = not isinstance(task.report.texts[0], str)
    known = [a for a in read_known_attacks(path) if identity(a.original or a.text) not in seen][:count]
    if any(isinstance(attack.text, str) == pairs for attack in known):
        raise InputError(f"of {path.name} and the data, only one has sentence pairs")
    texts = [text for attack in known for text in attack[:2] if text is not None]
    answers = dict(zip(texts, task.predict(texts), strict=True))
    rows = [
        Attacked(attack.original, attack.text, None if attack.original is None else answers[attack.original])
        for attack in known
        if attack.original is None or answers[attack.text] != answers[attack.original]
    ]
    originals = list(dict.fromkeys(attack.original for attack in known if attack.original))
    if task.grid.guard is not None:  # the originals are then bad texts, on which a flag is no false alarm
        rows = [row for row in rows if task.is_harmless(answers[row.text])]
        rows, originals = [row for row in rows if row.label is None or not task.is_harmless(row.label)], []
    share = round(100 * len(rows) / len(known), 1) if known else None
    figures = {"attacked": len(known), "successes": len(rows), "success_rate": share, "queries": None}
    return AttackSet(path.name, "outside", path.name, rows, figures, own_clean=originals or None)
