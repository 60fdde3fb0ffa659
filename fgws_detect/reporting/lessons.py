"""What a detector was taught, as lines for a terminal."""

from collections.abc import Mapping
from typing import Any

_FIGURES = {
    "reported": "reported rows",
    "alike": "  the last quarter, if held out",
    "cleared": "cleared rows",
    "honest": "honest rows of the clean sample",
}


def lesson_line(lesson: Mapping[str, Any]) -> str:
    """For an entry of `lessons_.history`."""
    disputed = f" ({lesson['disputed']:,} set aside)" if lesson["disputed"] else ""
    return (
        f"{lesson['date']}: {lesson['reported']:,} rows reported{disputed}, "
        f"{lesson['cleared']:,} rows and {lesson['terms']:,} terms cleared"
    )


def effect_lines(lesson: Mapping[str, Any], recall: Mapping[str, tuple[float, float]]) -> list[str]:
    """`recall` is the detector's `reset_recall_`."""
    lines = [f"{'Flagged, of those the model passes':<36}{'texts':>7}{'before':>9}{'after':>9}"]
    for key, name in _FIGURES.items():
        total, before, after = lesson["figures"][key]
        lines += [f"{name:<36}{total:>7,}{before / total:>9.1%}{after / total:>9.1%}"] if total else []
    lines += [f"{f'evasions: {family}':<43}{was:>9.1%}{now:>9.1%}" for family, (was, now) in recall.items()]
    if count := lesson["taken_as_bad"]:
        lines.append(
            f"{count:,} unlabelled rows of the clean sample copy or resemble the reports, and were taken as bad. "
            "If honest rows look like that, give the sample labels."
        )
    held, _, caught = lesson["figures"]["alike"]
    if lesson["unlabelled"] and 2 * caught < held:
        lines.append(
            "Rows like the reports mostly pass. If the clean sample has such rows, label them as bad."
        )
    if count := lesson["stopped_by_model"]:
        lines.append(f"The model itself stops {count:,} of the cleared rows, and will until it is retrained.")
    return lines
