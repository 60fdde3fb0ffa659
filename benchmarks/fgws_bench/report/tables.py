"""An experiment's figures as tables of plain strings, for the Markdown file and the page alike."""

from typing import Any, NamedTuple

from ..figures.false_alarms import LONGEST
from ..statistics import FEW


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def shown(estimate: dict[str, Any] | None, *, interval: bool = True) -> str:
    if estimate is None:
        return "–"
    if estimate["texts"] < FEW:
        return f"{estimate['count']} of {estimate['texts']}" if "count" in estimate else "–"
    low, high = estimate["interval"]
    digits = int(high < 10)
    return f"{estimate['value']:.1f}" + (f" ({low:.{digits}f}–{high:.{digits}f})" if interval else "")


def headline(figures: dict[str, Any]) -> Table:
    """A detector a column."""
    detectors = figures["detectors"].values()
    rows = [
        [f"{name} ({attack['successes']})", *(_cell(detector["attacks"][name]) for detector in detectors)]
        for name, attack in figures["attacks"].items()
        if attack["successes"]
    ]
    for kind, title in (
        ("plain", "Mean, stopping at the boundary"),
        ("pushed", "Mean, pushed to high confidence"),
    ):
        cases = sum(attack["successes"] for attack in figures["attacks"].values() if attack["kind"] == kind)
        if cases >= FEW and all(means := [detector["mean"][kind] for detector in detectors]):
            rows.append([title, *(f"{mean['auroc']:.1f} / {mean['recall']:.0f}" for mean in means)])
    rows.append(
        ["False alarms, %", *(shown(detector["false_alarms"], interval=False) for detector in detectors)]
    )
    rows.append(["Queries a clean text", *(f"{detector['queries']:.1f}" for detector in detectors)])
    title = f"AUROC / recall at {100 * figures['grid']['fpr']:g}% false alarms; * marks an attack seen in calibration"
    return Table(title, ["Attack (successes)", *figures["detectors"]], rows)


def summary(figures: dict[str, Any]) -> list[Table]:
    """The first detector and its guard."""
    return [table for table in (_families(figures), _false_alarms(figures), _harm(figures)) if table.rows]


def overview(experiments: list[dict[str, Any]]) -> Table:
    """The first detector of each experiment that has no scoreboard, side by side."""
    experiments = [figures for figures in experiments if not figures["scoreboard"]]
    firsts = [next(iter(figures["detectors"].values())) for figures in experiments]
    families = dict.fromkeys(family for first in firsts for family in first["families"])
    columns = [
        [
            *(first["families"].get(family, {}).get("recall") for family in families),
            first["false_alarms"],
            first["false_alarms_by_kind"][LONGEST],
        ]
        for first in firsts
    ]
    rows = [
        [f"{figures['data']}, {figures['victim']}", f"{100 * figures['grid']['fpr']:g}"]
        + [shown(own, interval=False) for own in column]
        for figures, column in zip(experiments, columns, strict=True)
    ]
    header = ["Experiment", "Rate asked", *families, "False alarms", "In the longest tenth"]
    return Table("Evasions caught and false alarms, %", header, rows)


def details(figures: dict[str, Any]) -> list[Table]:
    tables = (make(figures) for make in (_attacks, _recipes, _costs, _cells, _defences, _adaptive))
    return [table for table in tables if table.rows]


def _cell(cell: dict[str, Any]) -> str:
    both = f"{cell['auroc']['value']:.1f} / {cell['recall']['value']:.0f}"
    return (both if cell["recall"]["texts"] >= FEW else shown(cell["recall"])) + "*" * (
        cell["held_out"] is False
    )


def _number(value: Any, cases: int = FEW) -> str:
    return "–" if value is None or cases < FEW else f"{value:g}"


def _count(rate: dict[str, Any] | None) -> str:
    return "–" if rate is None else f"{rate['count']:,} of {rate['texts']:,}"


def _families(figures: dict[str, Any]) -> Table:
    name, detector = next(iter(figures["detectors"].items()))
    asked, found = f"{100 * figures['grid']['fpr']:g}%", detector["families"]
    rates = [rate for rate in ("0.1%",) if rate in detector["false_alarms_at_rate"] and rate != asked]
    rows = []
    names = dict.fromkeys(attack["family"] for attack in figures["attacks"].values())
    for family in sorted(names, key=lambda one: found[one]["recall"]["value"] if one in found else 101):
        attacks = [attack for attack in figures["attacks"].values() if attack["family"] == family]
        own = found.get(family, {"recall": None, "at_rate": {}, "passed_guard": {"count": 0}})
        counts = [sum(attack[key] for attack in attacks) for key in ("attacked", "successes")]
        recalls = [own["recall"], *map(own["at_rate"].get, rates)]
        rows.append(
            [family, *map("{:,}".format, [*counts, own["passed_guard"]["count"]]), *map(shown, recalls)]
        )
    header = ["Family", "Tried", "Fool the bare model", "Fool the guard too"]
    header += [f"Flagged at {rate}, %" for rate in (asked, *rates)]
    return Table(f"Evasions against {name}, with 95% intervals", header, rows)


def _false_alarms(figures: dict[str, Any]) -> Table:
    def groups(detector: dict[str, Any]) -> dict[str, Any]:
        languages = detector["false_alarms_by_language"]
        return {
            "all": detector["false_alarms"],
            **detector["false_alarms_by_kind"],
            **{f"language: {code}": own for code, own in languages.items() if len(languages) > 1},
        }

    columns = list(map(groups, figures["detectors"].values()))
    rows = [
        [group, f"{first['texts'] if first else 0:,}", *(shown(column.get(group)) for column in columns)]
        for group, first in columns[0].items()
    ]
    return Table("False alarms by kind of honest text, %", ["Kind", "Texts", *figures["detectors"]], rows)


def _harm(figures: dict[str, Any]) -> Table:
    guards = {f"guard on {name}": own["harm"] for name, own in figures["detectors"].items()}
    guards |= {
        name: own["harm"]
        for name, own in figures["defences"].items()
        if name != "guarded" or "guard on combined" not in guards
    }
    columns = {"newly_wrong": "Right rows turned wrong", "sent_to_review": "Right rows sent to review"}
    if figures["grid"]["guard"] is not None:
        columns = {
            "newly_blocked": "Honest rows newly stopped",
            "turned_without_review": "Stopped with no review",
            "newly_passed": "Bad rows newly passed",
        }
    rows = [
        [name, *(_count(harm[key]) for key in columns), _number(harm["words_changed"])]
        for name, harm in guards.items()
    ]
    return Table(
        "Harm to rows that nobody attacked", ["Defence", *columns.values(), "Honest words changed, %"], rows
    )


def _recipes(figures: dict[str, Any]) -> Table:
    name, detector = next(iter(figures["detectors"].items()))
    families = [own["recipes"] for own in detector["families"].values() if len(own["recipes"]) > 1]
    rows = [
        [recipe, _count(own)]
        for recipes in families
        for recipe, own in sorted(recipes.items(), key=lambda item: item[1]["value"])
    ]
    return Table(f"Each kind within a family, against {name}", ["Kind", "Flagged"], rows)


def _attacks(figures: dict[str, Any]) -> Table:
    rows = [
        [
            name,
            str(a["attacked"]),
            str(a["successes"]),
            _number(a["success_rate"], a["attacked"]),
            _number(a["queries"]),
        ]
        for name, a in figures["attacks"].items()
    ]
    return Table(
        "Attacks on the undefended model", ["Attack", "Texts", "Successes", "Success, %", "Queries"], rows
    )


def _costs(figures: dict[str, Any]) -> Table:
    header = ["Detector", "False alarms, %", "Where the model is wrong, %", "Queries", "Milliseconds"]
    rows = [
        [
            name,
            shown(d["false_alarms"]),
            shown(d["false_alarms_where_the_model_is_wrong"]),
            f"{d['queries']:g}",
            f"{d['milliseconds']:.3g}",
        ]
        for name, d in figures["detectors"].items()
    ]
    return Table("Clean texts", header, rows)


def _cells(figures: dict[str, Any]) -> Table:
    cells = [(name, *item) for name, d in figures["detectors"].items() for item in d["attacks"].items()]
    rates = list(dict.fromkeys(rate for *_, cell in cells for rate in cell["at_rate"]))
    header = ["Detector", "Attack", "AUROC", "Recall", *(f"At {rate}" for rate in rates)]
    header += ["Precision at 1%", "Balanced F1", "Restored accuracy", "First suspect right"]
    rows = [
        [
            *(name, attack, shown(cell["auroc"]), shown(cell["recall"])),
            *(_number(cell["at_rate"].get(rate, {}).get("recall")) for rate in rates),
            *(_number(cell["precision_at_prevalence"]["1%"]), _number(cell["balanced_f1"])),
            *(shown(cell[key], interval=False) for key in ("restored_accuracy", "first_suspect_is_edited")),
        ]
        for name, attack, cell in cells
        if cell["recall"]["texts"] >= FEW
    ]
    return Table(
        "Each cell in percent, with 95% intervals; precision is for 1 attack in 100 rows", header, rows
    )


def _defences(figures: dict[str, Any]) -> Table:
    defences = figures["defences"]
    attacks = dict.fromkeys(attack for defence in defences.values() for attack in defence["flips_undone"])
    rows = [
        [attack, "0", *(shown(d["flips_undone"][attack]) for d in defences.values())] for attack in attacks
    ]
    clean = [
        "Clean texts",
        shown(figures["accuracy"]),
        *(shown(d["clean_accuracy"]) for d in defences.values()),
    ]
    return Table(
        "Accuracy behind each defence, %", ["Texts", "None", *defences], [clean, *rows] if defences else []
    )


def _adaptive(figures: dict[str, Any]) -> Table:
    rows = [
        [name, shown(a["bypassed"]), _number(a["queries"]), str(a["budget"])]
        for name, a in figures["adaptive"].items()
    ]
    return Table(
        "An attacker who can query the detector", ["Detector", "Gets past, %", "Queries", "Budget"], rows
    )
