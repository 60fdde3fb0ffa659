"""A detector's `report_` and its lessons as lines for a terminal."""

from collections.abc import Mapping
from typing import Any

_FEWEST_FOR_A_SHARE = 10


def report_lines(report: Mapping[str, Any]) -> list[str]:
    """What the detector was calibrated on, and how it did on held-out texts. Older reports have fewer parts."""
    rows = {"clean (false alarms)": report["clean"]}
    if len(languages := report.get("languages", {})) > 1:
        rows |= {f"  in {code}": row for code, row in languages.items()}
    families, attacks = report.get("families", {}), report["attacks"]
    for family, row in families.items():
        own = {f"  {name}": one for name, one in attacks.items() if one["family"] == family}
        rows |= {family: row} | ({} if list(own) == [f"  {family}"] else own)
    rows |= {name: row for name, row in attacks.items() if row.get("family") not in families}
    queries = report.get("queries")
    lines = [
        f"Fitted on {report['fit_texts']:,} clean texts and {report['fit_attacks']:,} attacks; "
        f"threshold set on {report['threshold_texts']:,} other{' distinct' * bool(queries)} clean texts."
    ]
    if queries:
        lines.append("The model scored {total:,} texts, {attacks:,} of them for attacks.".format_map(queries))
    lines += report["notes"]
    if report.get("threshold_reset"):
        lines.append("The threshold was reset after these figures were taken.")
    width = max(map(len, rows))
    lines.append(f"{'Held out':<{width}}  texts  flagged   share  95% interval  AUROC")
    return lines + [f"{name:<{width}}{_cells(row)}".rstrip() for name, row in rows.items()]


def comparison_lines(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The reports of two detectors side by side. Each was tested with its own model, on its own sample."""

    def cell(report: Mapping[str, Any], name: str) -> str:
        row = report.get("clean") if name == "clean" else report.get("families", {}).get(name)
        return f"{row['flagged'] / row['texts']:.1%} of {row['texts']:,}" if row and row["texts"] else "-"

    names = dict.fromkeys(["clean", *old.get("families", ()), *new["families"]])
    rows = [("Flagged", "old guard", "new guard"), *((one, cell(old, one), cell(new, one)) for one in names)]
    return [f"{name:<12}{before:>18}{after:>18}" for name, before, after in rows if before + after != "--"]


def lesson_line(lesson: Mapping[str, Any]) -> str:
    """For an entry of `lessons_.history`."""
    disputed = f" ({lesson['disputed']:,} set aside)" if lesson["disputed"] else ""
    return (
        f"{lesson['date']}: {lesson['reported']:,} rows reported{disputed}, "
        f"{lesson['cleared']:,} rows and {lesson['terms']:,} terms cleared"
    )


def _cells(row: Mapping[str, Any]) -> str:
    from scipy.stats import binomtest

    texts, flagged = row["texts"], row["flagged"]
    if texts < _FEWEST_FOR_A_SHARE:
        return f"{texts:>7,}{flagged if texts else '':>9}"
    low, high = binomtest(flagged, texts).proportion_ci(method="wilson")
    auroc = "" if row.get("auroc") is None else f"{100 * row['auroc']:.1f}"
    return f"{texts:>7,}{flagged:>9,}{flagged / texts:>8.1%}{f'{low:.0%} to {high:.0%}':>14}{auroc:>7}"
