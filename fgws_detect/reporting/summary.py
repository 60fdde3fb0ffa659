"""What a run found, in a form that can be added up over batches and workers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from fgws_detect.errors import FGWSError, kind_of
from fgws_detect.files.records import Cells

from .groups import Group, Groups

_DISTINCT_KEPT = 20_000
_WORDS_SHOWN = 10
_ROWS_NAMED = 5
_NUMBERS = re.compile(r"(?<!status )\b\d(?:[\d,]*\d)?")
_WHOLE_PASSAGES = ("padding", "hidden text", "unreadable")


class Failures(NamedTuple):
    """Rows whose errors differ only in their numbers, or in what they quote."""

    kind: str
    """The error of the first of these rows, without what it quotes."""
    rows: int
    first_rows: tuple[int, ...]
    """Counted from 0, in the order of the output."""

    def __str__(self) -> str:
        numbers = ", ".join(map(str, self.first_rows)) + (", ..." if self.rows > len(self.first_rows) else "")
        return f"{'row' if self.rows == 1 else 'rows'} {numbers}: {self.kind}"


@dataclass
class Summary:
    """Counts of rows. Words are counted once for each flagged row in which they are suspected."""

    highest_rate: float
    """The detector's false-alarm rate; the highest, if it has one for each class."""
    rows: int = 0
    flagged: int = 0
    failed: int = 0
    queries: int = 0
    expected_false_alarms: float = 0.0
    """How many rows would be flagged if all were clean and like the calibration sample."""
    reasons: Counter[str] = field(default_factory=Counter)
    verdicts: Counter[str] = field(default_factory=Counter)
    scored_in: Counter[str] = field(default_factory=Counter)
    flagged_in: Counter[str] = field(default_factory=Counter)
    """These two count rows by their language, if the detector tells languages apart."""
    words: Counter[str] = field(default_factory=Counter)
    failures: dict[str, Failures] = field(default_factory=dict)
    """By their kind without its numbers."""
    groups: Groups | None = None
    """If there is a memory."""

    def commonest_failures(self, limit: int = _WORDS_SHOWN) -> list[Failures]:
        return sorted(self.failures.values(), key=lambda one: (-one.rows, one.first_rows))[:limit]

    @property
    def scored(self) -> int:
        return self.rows - self.failed

    @property
    def fpr(self) -> float:
        """The mean false-alarm rate over the scored rows."""
        return round(self.expected_false_alarms / self.scored, 9) if self.scored else self.highest_rate

    def add(
        self,
        rows: Sequence[Cells],
        *,
        queries: int,
        expected_false_alarms: float,
        languages: Sequence[str | None] = (),
        groups: Iterable[tuple[str, Group]] | None = None,
    ) -> None:
        self._add_groups(groups)
        self.queries += queries
        self.expected_false_alarms += expected_false_alarms
        for row in rows:
            if row["fgws_flag"]:
                self._add_flagged(row)
            elif row["fgws_flag"] is None:
                self.failed += 1
                self._add_failures(Failures(kind_of(row["fgws_error"])[:200], 1, (self.rows,)))
            self.rows += 1
        self.verdicts.update(row["fgws_verdict"] for row in rows if "fgws_verdict" in row)
        for row, language in zip(rows, languages, strict=True) if any(languages) else ():
            if language is not None:
                self.scored_in[language] += 1
                self.flagged_in[language] += row["fgws_flag"]
        self._trim()

    def _add_groups(self, groups: Iterable[tuple[str, Group]] | None) -> None:
        if groups is not None:
            self.groups = self.groups or Groups()
            self.groups.add(groups, self.rows)

    def _add_flagged(self, row: Cells) -> None:
        self.flagged += 1
        self.reasons[row["fgws_reason"] or "unspecified"] += 1
        if row["fgws_reason"] not in _WHOLE_PASSAGES:
            self.words.update({suspect["word"][:40].lower() for suspect in row["fgws_suspects"]})

    def _add_failures(self, more: Failures) -> None:
        key = _NUMBERS.sub("N", more.kind)
        kind, rows, first_rows = self.failures.get(key, (more.kind, 0, ()))
        self.failures[key] = Failures(kind, rows + more.rows, (*first_rows, *more.first_rows)[:_ROWS_NAMED])

    def merge(self, other: "Summary") -> None:
        """Add the rows that follow these."""
        self._add_groups(other.groups.by_id.items() if other.groups else None)
        for more in other.failures.values():
            self._add_failures(more._replace(first_rows=tuple(self.rows + row for row in more.first_rows)))
        for name in (
            one.name for one in fields(self) if one.name not in ("highest_rate", "failures", "groups")
        ):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self._trim()

    def _trim(self) -> None:
        """Forget the rarest words, so that memory does not grow with the rows."""
        if len(self.words) > 2 * _DISTINCT_KEPT:
            self.words = Counter(dict(self.words.most_common(_DISTINCT_KEPT)))

    def check_failures(self, max_failed: float | None) -> None:
        """Fail the run if more than this share of its rows have failed."""
        if max_failed is not None and self.failed and not self.failed / self.rows <= max_failed:
            (commonest,) = self.commonest_failures(1)
            raise FGWSError(
                f"{self.failed:,} of {self.rows:,} rows failed, more than --max-failed {max_failed:g} allows, "
                f"so nothing was written. The commonest error ({commonest.rows:,}), {commonest}"
            )

    def is_excessive(self) -> bool:
        """Whether the flags are over twice the expected false alarms, and too many for chance."""
        if self.flagged <= 2 * self.expected_false_alarms:
            return False
        from scipy.special import bdtrc

        return bool(bdtrc(self.flagged - 1, self.scored, self.fpr) < 0.001)

    def as_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "flagged": self.flagged,
            "reasons": dict(_commonest(self.reasons)),
            **({"verdicts": dict(_commonest(self.verdicts))} if self.verdicts else {}),
            **({"languages": self._by_language()} if self.scored_in else {}),
            **({"groups": self.groups.as_list()} if self.groups else {}),
            "failed": self.failed,
            "queries": self.queries,
            "fpr": self.fpr,
            "expected_false_alarms": round(self.expected_false_alarms, 2),
            "excessive": self.is_excessive(),
            "suspect_words": dict(_commonest(self.words)),
            "errors": {one.kind: one.rows for one in self.commonest_failures()},
            "failed_rows": {one.kind: list(one.first_rows) for one in self.commonest_failures()},
        }

    def _by_language(self) -> dict[str, dict[str, int]]:
        commonest = _commonest(self.scored_in, len(self.scored_in))
        return {code: {"rows": rows, "flagged": self.flagged_in[code]} for code, rows in commonest}

    def lines(self) -> list[str]:
        lines = [f"{self.rows:,} rows: {self.flagged:,} flagged, {self.failed:,} failed."]
        if self.scored:
            lines.append(
                f"Expected false alarms at a rate of {self.fpr * 100:.3g}%: about {self.expected_false_alarms:,.0f}."
            )
        tallies = {"Reasons": self.reasons, "Verdicts": self.verdicts, "Commonest suspect words": self.words}
        for title, counts in tallies.items():
            if counts:
                lines.append(f"{title}: " + ", ".join(f"{name} ({n:,})" for name, n in _commonest(counts)))
        if self.scored_in:
            shares = (
                f"{code} {one['flagged'] / one['rows']:.1%} ({one['flagged']:,} of {one['rows']:,})"
                for code, one in self._by_language().items()
            )
            lines.append("Flagged by language: " + ", ".join(shares))
        lines += self.groups.lines() if self.groups else []
        lines += [f"Not scored ({one.rows:,}), {one}" for one in self.commonest_failures(3)]
        lines.append(f"The model scored {self.queries:,} texts.")
        if self.is_excessive():
            lines.append(
                f"Warning: {self.flagged / self.scored:.1%} of the scored rows are flagged, far more than the "
                "calibrated rate. This is an attack, or the text has drifted from the calibration sample "
                "(see `fgws recalibrate`)."
            )
        return lines


def _commonest(counts: Counter[str], limit: int = _WORDS_SHOWN) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:limit]
