"""What a run found, in a form that can be added up over batches and workers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from heapq import nlargest
from typing import Any, Self

from fgws_detect.errors import FGWSError, kind_of
from fgws_detect.files.records import Cells

_DISTINCT_KEPT = 20_000
_SHOWN = 10
_SMALLEST_GROUP = 3
_ROWS_NAMED, _SENDERS_NAMED, _MOST_SENDERS = 5, 3, 1_000
_NUMBERS = re.compile(r"(?<!status )\b\d(?:[\d,]*\d)?")
_WHOLE_PASSAGES = ("padding", "hidden text", "unreadable")


@dataclass
class _Rows:
    rows: int = 0
    first_rows: tuple[int, ...] = ()
    """Counted from 0, in the order of the output."""

    def extend(self, later: Self, shift: int) -> None:
        """Add later rows, whose numbers start at `shift`."""
        self.rows += later.rows
        if len(self.first_rows) < _ROWS_NAMED:
            self.first_rows = (*self.first_rows, *[shift + row for row in later.first_rows])[:_ROWS_NAMED]

    def rank(self) -> tuple[int, tuple[int, ...]]:
        """Sorts the largest first, and then the earliest."""
        return -self.rows, self.first_rows


@dataclass
class Failures(_Rows):
    """Rows whose errors differ only in their numbers, or in what they quote."""

    kind: str = ""
    """The error of the first of these rows, without what it quotes."""

    def __str__(self) -> str:
        return f"{'row' if self.rows == 1 else 'rows'} {_some(self.first_rows, self.rows)}: {self.kind}"


@dataclass
class Group(_Rows):
    """Near-copies that the model passed. A large group may be a campaign that it does not know."""

    flagged: int = 0
    senders: tuple[str, ...] = ()
    """The distinct ones, up to `_MOST_SENDERS`."""
    is_new: bool = False
    """Whether the memory had no row of it before this run."""

    def extend(self, later: Self, shift: int) -> None:
        super().extend(later, shift)
        self.flagged += later.flagged
        self.is_new = later.is_new
        if later.senders and len(self.senders) < _MOST_SENDERS:
            others = [one for one in later.senders if one not in self.senders]
            self.senders = (*self.senders, *others)[:_MOST_SENDERS]

    def as_dict(self) -> dict[str, Any]:
        return {
            "size": self.rows,
            "flagged": self.flagged,
            "new": self.is_new,
            "senders": len(self.senders),
            "first_senders": list(self.senders[:_SENDERS_NAMED]),
            "first_rows": list(self.first_rows),
        }

    def __str__(self) -> str:
        count, more = len(self.senders), "+" * (len(self.senders) == _MOST_SENDERS)
        named = _some(self.senders[:_SENDERS_NAMED], count)
        senders = f" from {count:,}{more} sender{'s' * (count > 1)} ({named})" if count else ""
        return (
            f"{self.rows:,} rows{senders}, {self.flagged:,} flagged, "
            f"{'new' if self.is_new else 'seen before'}: rows {_some(self.first_rows, self.rows)}"
        )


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
    groups: dict[str, Group] | None = None
    """By their ids, if there is a memory."""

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
        for number, row in enumerate(rows):
            if row["fgws_flag"]:
                self.flagged += 1
                self.reasons[row["fgws_reason"] or "unspecified"] += 1
                if row["fgws_reason"] not in _WHOLE_PASSAGES:
                    self.words.update({suspect["word"][:40].lower() for suspect in row["fgws_suspects"]})
            elif row["fgws_flag"] is None:
                self.failed += 1
                self._add_failures(Failures(1, (number,), kind_of(row["fgws_error"])[:200]))
        self.rows += len(rows)
        self.verdicts.update(row["fgws_verdict"] for row in rows if "fgws_verdict" in row)
        for row, language in zip(rows, languages, strict=True) if any(languages) else ():
            if language is not None:
                self.scored_in[language] += 1
                self.flagged_in[language] += row["fgws_flag"]
        self._trim()

    def merge(self, other: "Summary") -> None:
        """Add the rows that follow these."""
        self._add_groups(None if other.groups is None else other.groups.items())
        for failures in other.failures.values():
            self._add_failures(failures)
        for name in {one.name for one in fields(self)} - {"highest_rate", "failures", "groups"}:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self._trim()

    def _add_groups(self, groups: Iterable[tuple[str, Group]] | None) -> None:
        if groups is not None:
            self.groups = self.groups or {}
            for name, later in groups:
                self.groups.setdefault(name, Group()).extend(later, self.rows)

    def _add_failures(self, later: Failures) -> None:
        known = self.failures.setdefault(_NUMBERS.sub("N", later.kind), Failures(kind=later.kind))
        known.extend(later, self.rows)

    def _trim(self) -> None:
        """Forget the rarest words, and the smallest and oldest groups, so that memory does not grow with the rows."""
        if len(self.words) > 2 * _DISTINCT_KEPT:
            self.words = Counter(dict(self.words.most_common(_DISTINCT_KEPT)))
        if self.groups and len(self.groups) > 2 * _DISTINCT_KEPT:
            kept = nlargest(_DISTINCT_KEPT, reversed(self.groups.items()), key=lambda item: item[1].rows)
            self.groups = dict(reversed(kept))

    def _commonest_failures(self) -> list[Failures]:
        return sorted(self.failures.values(), key=Failures.rank)[:_SHOWN]

    def _largest_groups(self) -> list[tuple[str, Group]]:
        large = [(name, one) for name, one in (self.groups or {}).items() if one.rows >= _SMALLEST_GROUP]
        return sorted(large, key=lambda item: item[1].rank())[:_SHOWN]

    def check_failures(self, max_failed: float | None) -> None:
        """Fail the run if more than this share of its rows have failed."""
        if max_failed is not None and self.failed and not self.failed / self.rows <= max_failed:
            commonest = self._commonest_failures()[0]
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
        groups = [{"group": name} | one.as_dict() for name, one in self._largest_groups()]
        return {
            "rows": self.rows,
            "flagged": self.flagged,
            "reasons": dict(_commonest(self.reasons)),
            **({"verdicts": dict(_commonest(self.verdicts))} if self.verdicts else {}),
            **({"languages": self._by_language()} if self.scored_in else {}),
            **({"groups": groups} if self.groups is not None else {}),
            "failed": self.failed,
            "queries": self.queries,
            "fpr": self.fpr,
            "expected_false_alarms": round(self.expected_false_alarms, 2),
            "excessive": self.is_excessive(),
            "suspect_words": dict(_commonest(self.words)),
            "errors": {one.kind: one.rows for one in self._commonest_failures()},
            "failed_rows": {one.kind: list(one.first_rows) for one in self._commonest_failures()},
        }

    def _by_language(self) -> dict[str, dict[str, int]]:
        commonest = _commonest(self.scored_in, len(self.scored_in))
        return {code: {"rows": rows, "flagged": self.flagged_in[code]} for code, rows in commonest}

    def lines(self) -> list[str]:
        lines = [f"{self.rows:,} rows: {self.flagged:,} flagged, {self.failed:,} failed."]
        if self.scored:
            alarms = self.expected_false_alarms
            lines.append(f"Expected false alarms at a rate of {self.fpr * 100:.3g}%: about {alarms:,.0f}.")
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
        if groups := self._largest_groups()[:5]:
            lines.append("The largest groups of near-copies that the model passed:")
            lines += [f"  {name}: {one}" for name, one in groups]
        lines += [f"Not scored ({one.rows:,}), {one}" for one in self._commonest_failures()[:3]]
        lines.append(f"The model scored {self.queries:,} texts.")
        if self.is_excessive():
            lines.append(
                f"Warning: {self.flagged / self.scored:.1%} of the scored rows are flagged, far more than the "
                "calibrated rate. This is an attack, or the text has drifted from the calibration sample "
                "(see `fgws recalibrate`)."
            )
        return lines


def _commonest(counts: Counter[str], limit: int = _SHOWN) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:limit]


def _some(items: Iterable[Any], of: int) -> str:
    shown = [str(item)[:40] for item in items]
    return ", ".join(shown) + ", ..." * (of > len(shown))
