"""An experiment's figures as tables of plain strings, for the Markdown file and the page alike."""

from typing import Any, NamedTuple


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def shown(estimate: dict[str, Any] | None, *, interval: bool = True) -> str:
    if estimate is None:
        return "–"
    low, high = estimate["interval"]
    return f"{estimate['value']:.1f}" + (f" ({low:.0f}–{high:.0f})" if interval else "")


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
        if all(means := [detector["mean"][kind] for detector in detectors]):
            rows.append([title, *(f"{mean['auroc']:.1f} / {mean['recall']:.0f}" for mean in means)])
    rows.append(
        ["False alarms, %", *(shown(detector["false_alarms"], interval=False) for detector in detectors)]
    )
    rows.append(["Queries a clean text", *(f"{detector['queries']:.1f}" for detector in detectors)])
    title = f"AUROC / recall at {100 * figures['grid']['fpr']:g}% false alarms; * marks an attack seen in calibration"
    return Table(title, ["Attack (successes)", *figures["detectors"]], rows)


def details(figures: dict[str, Any]) -> list[Table]:
    tables = (_attacks(figures), _costs(figures), _cells(figures), _defences(figures), _adaptive(figures))
    return [table for table in tables if table.rows]


def _cell(cell: dict[str, Any]) -> str:
    return f"{cell['auroc']['value']:.1f} / {cell['recall']['value']:.0f}" + "*" * (cell["held_out"] is False)


def _number(value: Any) -> str:
    return "–" if value is None else f"{value:g}"


def _attacks(figures: dict[str, Any]) -> Table:
    keys = ("attacked", "successes", "success_rate", "queries")
    rows = [[name, *(_number(attack[key]) for key in keys)] for name, attack in figures["attacks"].items()]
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
