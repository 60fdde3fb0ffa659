"""Differences, figures and the list of recipes, for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.table import Table
from rich.text import Text as Styled

from fgws_detect.cli.terminal import escape
from fgws_detect.text import Edit, Text, fields

from ..recipes import Recipe, all_recipes
from ..settings import Settings

_CONTEXT = 120
_NAMES = {
    "success": "Successes",
    "failure": "Failures",
    "budget": "Out of budget",
    "queries": "Queries a row",
    "total_queries": "Queries in this run",
    "cache_hits": "Cache hits a row",
    "gradient_calls": "Gradient calls a row",
    "jaccard": "Jaccard index of the words",
}
_SHARES = ("success_rate", "accuracy_", "share_", "relative_")


def difference(original: Text, edits: Sequence[Edit]) -> Styled:
    """The original with each edit as [old → new]. The brackets serve where there is no colour."""
    sides = (_side(side, sorted(e for e in edits if e.field == i)) for i, side in enumerate(fields(original)))
    return Styled(" ‖ ").join(sides)


def _side(text: str, edits: list[Edit]) -> Styled:
    shown, position = Styled(), 0
    for start, end, replacement, _ in edits:
        shown.append(_shortened(text[position:start]) + "[")
        shown.append(escape(text[start:end]), "red").append(" → ").append(escape(replacement), "bold green")
        shown.append("]")
        position = end
    return shown.append(_shortened(text[position:]))


def _shortened(text: str) -> str:
    return escape(text if len(text) <= 3 * _CONTEXT else f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}")


def figures_table(figures: Mapping[str, Any]) -> Table:
    table = Table(show_header=False, box=None, pad_edge=False)
    table.add_column()
    table.add_column(overflow="fold")
    for name, value in figures.items():
        table.add_row(_NAMES.get(name, name.replace("_", " ").capitalize()), _formatted(name, value))
    return table


def _formatted(name: str, value: Any) -> str:
    if value is None:
        return "–"
    if isinstance(value, str):
        return escape(value)
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.1%}" if name.startswith(_SHARES) else f"{value:,.{3 if abs(value) < 1 else 1}f}"


def recipe_lines(settings: Settings) -> Iterator[str]:
    for name, recipe in sorted(all_recipes().items()):
        needs = ", ".join(need.name + " (optional)" * need.optional for need in recipe.needs) or "nothing"
        yield f"{name:<31}{recipe.summary}"
        yield f"{'':<31}{' or '.join(recipe.languages) or 'any language'}; needs {needs}; {_state(recipe, settings)}"


def _state(recipe: Recipe, settings: Settings) -> str:
    missing = (need.missing(settings) for need in recipe.needs if not need.optional)
    if obstacles := list(dict.fromkeys(filter(None, missing))):
        return "not at hand: " + escape(", ".join(obstacles))
    without = [need.name for need in recipe.needs if need.missing(settings)]
    return f"ready, without {' and '.join(without)}" if without else "ready"
