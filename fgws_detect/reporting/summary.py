"""What a run found, in a form that can be added up over batches and workers."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fgws_detect.files.records import Cells

_DISTINCT_KEPT = 20_000
_WORDS_SHOWN = 10
_NUMBERS = re.compile(r"\d(?:[\d,]*\d)?")


@dataclass
class Summary:
    """Counts of rows. Words are counted once for each flagged row in which they are suspected."""

    rates: Mapping[Any, float]
    """The false-alarm rate for each predicted class."""
    rows: int = 0
    flagged: int = 0
    failed: int = 0
    predictions: Counter[Any] = field(default_factory=Counter)
    words: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)

    @property
    def expected_false_alarms(self) -> float:
        """How many rows would be flagged if all were clean and like the calibration sample."""
        return sum(rate * self.predictions[label] for label, rate in self.rates.items())

    @property
    def fpr(self) -> float:
        """The mean rate over the scored rows."""
        scored = self.rows - self.failed
        return round(self.expected_false_alarms / scored, 12) if scored else max(self.rates.values())

    def add(self, rows: Iterable[Cells]) -> None:
        for row in rows:
            self.rows += 1
            self.predictions[row["fgws_prediction"]] += 1
            if row["fgws_flag"]:
                self.flagged += 1
                suspected = (suspect["word"][:40].lower() for suspect in row["fgws_suspects"])
                self.words.update(dict.fromkeys(suspected, 1))
            elif row["fgws_flag"] is None:
                self.failed += 1
                self.errors[_NUMBERS.sub("N", row["fgws_error"])[:200]] += 1
        self._trim()

    def merge(self, other: "Summary") -> None:
        self.rows += other.rows
        self.flagged += other.flagged
        self.failed += other.failed
        self.predictions.update(other.predictions)
        self.words.update(other.words)
        self.errors.update(other.errors)
        self._trim()

    def _trim(self) -> None:
        """Forget the rarest, so that memory does not grow with the rows."""
        for counts in (self.words, self.errors):
            if len(counts) > 2 * _DISTINCT_KEPT:
                for rare, _ in counts.most_common()[_DISTINCT_KEPT:]:
                    del counts[rare]

    def is_excessive(self) -> bool:
        """Whether the flags are over twice the expected false alarms, and too many for chance."""
        from scipy.special import bdtrc

        if self.flagged <= 2 * self.expected_false_alarms:
            return False
        return bool(bdtrc(self.flagged - 1, self.rows - self.failed, self.fpr) < 0.001)

    def as_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "flagged": self.flagged,
            "failed": self.failed,
            "fpr": self.fpr,
            "expected_false_alarms": round(self.expected_false_alarms, 2),
            "excessive": self.is_excessive(),
            "suspect_words": dict(_commonest(self.words, _WORDS_SHOWN)),
            "errors": dict(_commonest(self.errors, _WORDS_SHOWN)),
        }

    def lines(self) -> list[str]:
        lines = [f"{self.rows:,} rows: {self.flagged:,} flagged, {self.failed:,} failed."]
        if self.rows > self.failed:
            lines.append(
                f"Expected false alarms at a rate of {self.fpr * 100:.3g}%: about {self.expected_false_alarms:,.0f}."
            )
        if self.words:
            words = (f"{word} ({count:,})" for word, count in _commonest(self.words, _WORDS_SHOWN))
            lines.append(f"Commonest suspect words: {', '.join(words)}")
        lines += [f"Not scored ({count:,}): {error}" for error, count in _commonest(self.errors, 3)]
        if self.is_excessive():
            lines.append(
                f"Warning: {self.flagged / (self.rows - self.failed):.1%} of the scored rows are flagged, far more "
                "than the calibrated rate. This is an attack, or the text has drifted from the calibration sample."
            )
        return lines


def _commonest(counts: Counter[str], limit: int) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:limit]
