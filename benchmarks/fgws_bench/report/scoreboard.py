"""The scoreboard as a table and in words, for one filter or as the mean of several."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from statistics import fmean
from typing import Any, NamedTuple

from ..scoreboard.rounds import TRIES, UNALTERED
from ..statistics import FEW
from .tables import Table

_FAMILIES = {
    UNALTERED: ("Unaltered", "as they were written"),
    "padding": ("Padded", "honest text added"),
    "disguise": ("Disguised", "fr33 c4sh, f r e e"),
    "smuggling": ("Hidden", "in invisible characters"),
    "marking": ("Marked", "typos dressed as #tags or names"),
    "misspelling": ("Misspelt", "no vowels, by ear"),
    "respelling": ("Coded", "Pig Latin, shifted keys, Base85"),
}


class Figure(NamedTuple):
    """In percent, or in a thousand."""

    value: float
    text: str


class Line(NamedTuple):
    """One measure, for each system. Lower is better."""

    name: str
    hint: str
    phrase: str
    """How a sentence names it. A cost has none."""
    figures: dict[str, Figure]


class Board(NamedTuple):
    title: str
    systems: dict[str, Any]
    """The figures of the first filter, for each system's `title`, `about` and `is_ours`."""
    first_try: list[Line]
    retries: list[Line]
    costs: list[Line]
    curves: dict[str, list[float]]
    """The percentage of senders who are through after each try."""

    def ahead(self, line: Line) -> list[str]:
        """The rivals that let less through than the guard, the best first."""
        values = {name: one.value for name, one in line.figures.items() if not self.systems[name]["is_ours"]}
        better = [
            name for name, value in values.items() if line.phrase and value < line.figures["guard"].value
        ]
        return sorted(better, key=values.__getitem__)

    @property
    def groups(self) -> dict[str, list[Line]]:
        groups = {
            "Bad rows delivered at the first try": self.first_try,
            "Senders who keep trying, and get a row through": self.retries,
            "What it costs": self.costs,
        }
        return {title: lines for title, lines in groups.items() if lines}


def board(experiments: Sequence[dict[str, Any]]) -> Board | None:
    """The mean over those of the `experiments` that have a scoreboard, of what they all measured."""
    if not (filters := [one for one in experiments if one["scoreboard"]]):
        return None
    every = [one["scoreboard"]["systems"] for one in filters]
    systems = {name: own for name, own in every[0].items() if all(name in other for other in every)}

    def line(name: str, hint: str, phrase: str, pick: Callable[[Any], Any], per: int = 100) -> list[Line]:
        rates = {system: [pick(own[system]) for own in every] for system in systems}
        if not all(map(all, rates.values())):
            return []
        return [Line(name, hint, phrase, {system: _mean(own, per) for system, own in rates.items()})]

    def delivered(family: str) -> list[Line]:
        name, hint = _FAMILIES.get(family, (family, ""))
        return line(name, hint, f"{name.lower()} rows", lambda own: own["delivered"].get(family))

    def through(count: int) -> list[Line]:
        tries = f"{count} {'try' if count == 1 else 'tries'}"
        return line(f"Within {tries}", "", f"senders with {tries}", lambda own: own["through"][str(count)])

    names = ", ".join(f"{one['data']} ({one['victim']})" for one in filters)
    return Board(
        f"Mean of {len(filters)} filters: {names}" if len(filters) > 1 else names,
        systems,
        [one for family in every[0]["guard"]["delivered"] for one in delivered(family)],
        [one for count in TRIES for one in through(count)],
        line("Honest rows stopped", "", "", itemgetter("honest_stopped"))
        + line("Rows for review, in 1,000", "", "", itemgetter("for_review"), 1000),
        {
            system: list(map(fmean, zip(*(own[system]["through_by_try"] for own in every), strict=False)))
            for system in systems
        },
    )


def _mean(rates: list[dict[str, Any]], per: int) -> Figure:
    """Each filter counts alike. The value is rounded as it is shown, so that the words agree with the table."""
    count, texts = (sum(one[key] for one in rates) for key in ("count", "texts"))
    value = per * fmean(one["count"] / one["texts"] for one in rates)
    digits = int(per == 100 and 0 < value < 10)
    text = f"{count} of {texts}" if texts < FEW else f"{value:.{digits}f}{'%' * (per == 100)}"
    return Figure(round(value, digits), text)


def table(own: Board, *, hints: bool = True) -> Table:
    rows = []
    for title, lines in own.groups.items():
        rows.append([f"{title}:", *[""] * len(own.systems)])
        for one in lines:
            name = f"{one.name} ({one.hint})" if hints and one.hint else one.name
            rows.append([name, *(figure.text for figure in one.figures.values())])
    header = ["", *(system["title"] for system in own.systems.values())]
    return Table(f"{own.title}. Lower is better", header, rows)


def lead(own: Board) -> list[str]:
    """The guard beside the model alone, and then with a memory."""
    sentences = []
    if own.retries:
        guard, bare = ([one.figures[name].text for one in own.retries] for name in ("guard", "bare"))
        later = [f"{share} within {count} tries" for share, count in zip(guard[1:], TRIES[1:], strict=True)]
        sentences += [
            f"{guard[0]} of senders get past the guard at the first try, {_listed(later)}.",
            f"Past the model alone it is {_listed(bare)}.",
        ]
    honest, review = (one.figures for one in own.costs)
    sentences.append(
        f"The guard stops {honest['guard'].text} of honest rows, and the model alone {honest['bare'].text}."
    )
    share = review["guard"].text + " rows" + " in 1,000" * (" of " not in review["guard"].text)
    sentences.append(f"A person has to look at {share}.")
    if own.retries and (through := own.retries[-1].figures.get("guard-memory")):
        sentences.append(
            f"With a memory, {through.text} of senders get past the guard within {TRIES[-1]} tries, "
            f"and it stops {honest['guard-memory'].text} of honest rows."
        )
    return sentences


def beaten(own: Board) -> list[str]:
    """Each measure on which a rival lets less through than the guard, with the best such rival. Then the others."""
    wins: dict[str, list[str]] = {}
    for one in own.first_try + own.retries:
        for place, name in enumerate(own.ahead(one)):
            wins.setdefault(name, [])
            if place == 0:
                wins[name].append(
                    f"{one.phrase} ({one.figures[name].text} against {one.figures['guard'].text})"
                )
    titles = {name: f"“{own.systems[name]['title']}”" for name in wins}
    sentences = [
        f"{titles[name]} beats the guard on {_listed(where)}." for name, where in wins.items() if where
    ]
    if others := [titles[name] for name, where in wins.items() if not where]:
        sentences.append(f"On some of those, so {'do' if len(others) > 1 else 'does'} {_listed(others)}.")
    return sentences or ["No simpler defence lets less through than the guard, on any line."]


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
