"""What a threshold may be set on: text that nothing was fitted on, each text once, with no attacks in it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError
from fgws_detect.models.answers import Floats
from fgws_detect.text import Text, as_rows

from .conformal import Rate, Threshold, TooFewTextsError
from .copies import first_copies

_MOST_LOST, _MOST_LOST_AT_FIRST = 0.2, 0.4  # of recall. A first fit has no earlier threshold to go on using


class RecallCollapseError(InputError):
    """A few unlabelled rows raise the threshold so far that evasions pass. They are its `texts`, oddest first."""

    texts: list[Text]


class CleanSample(NamedTuple):
    """The texts that count, and how many do not."""

    texts: list[Text]
    labels: list[Any]
    """None where unknown."""
    kept: NDArray[np.bool_]
    """Of the rows that were given."""
    seen: int

    @classmethod
    def of(
        cls, texts: Sequence[Text], labels: Any, train: Sequence[Text], learned: Sequence[Text] = ()
    ) -> "CleanSample":
        """Leaves out copies and near-copies, of one another, of `train`, and of the rows that were `learned` from.

        Those look more familiar than new text will, to the model and to the detector, and so lower the threshold.
        A text with no label gets that of a copy.
        """
        truth = [None] * len(texts) if labels is None else as_rows(labels)
        if len(truth) != len(texts):
            raise InputError(f"there are {len(texts)} texts but {len(truth)} labels")
        firsts = first_copies([*learned, *texts], train)[len(learned) :] - len(learned)
        for row, first in enumerate(firsts.tolist()):
            if first >= 0 and (truth[first] is None or str(truth[first]) in ("nan", "<NA>")):
                truth[first] = truth[row]
        rows = np.flatnonzero(kept := firsts == np.arange(len(texts))).tolist()
        return cls([texts[row] for row in rows], [truth[row] for row in rows], kept, int((firsts < 0).sum()))

    def without_seen(self, rows: list[int]) -> "CleanSample":
        """With these rows of `texts` counted as text that something was fitted on."""
        others, kept = np.delete(np.arange(len(self.texts)), rows).tolist(), self.kept.copy()
        kept[np.flatnonzero(kept)[rows]] = False
        texts, labels = [self.texts[row] for row in others], [self.labels[row] for row in others]
        return CleanSample(texts, labels, kept, self.seen + len(rows))

    @property
    def left_out(self) -> str:
        """In words; empty if every row counts."""
        counts = {
            "copy the text that the model or the detector was trained on": self.seen,
            "repeat another": len(self.kept) - len(self.texts) - self.seen,
        }
        told = " and ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        return told and f"Of {len(self.kept):,} texts, {told}, and do not count."

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Within the block, an error about too few texts says where the others went."""
        try:
            yield
        except TooFewTextsError as error:
            if not self.left_out:
                raise
            or_else = " or, if the model never saw these, calibrate with a train that lacks them" * (
                self.seen > 0
            )
            raise InputError(f"{error}. {self.left_out} Give other texts{or_else}") from None


def ordinary_threshold(calibration: Threshold, fpr: Rate, earlier: Threshold | None) -> float:
    """With no attack in the sample: the earlier one, or else that of an exponential tail on the bulk of the scores."""
    if earlier is not None and earlier.allows(fpr):
        return earlier.typical_threshold(fpr)
    median, high = np.quantile(calibration.guarded_scores(fpr), [0.5, 0.8])
    return float(high + max(1, (high - median) / np.log(0.5 / 0.2)) * np.log(0.2 / _highest(fpr)))


def are_too_many(calibration: Threshold, fpr: Rate, suspects: int) -> bool:
    """Whether so many rows above the ordinary threshold are two standard deviations more than the rate explains."""
    expected = _highest(fpr) * len(calibration.guarded_scores(fpr))
    return bool(suspects > expected + 2 * np.sqrt(expected))


def _highest(fpr: Rate) -> float:
    return max(fpr.values()) if isinstance(fpr, Mapping) else fpr


def recall(evasions: dict[str, Floats], threshold: float) -> dict[str, float]:
    """By family, from their scores."""
    return {family: float((scores > threshold).mean()) for family, scores in evasions.items()}


def check_recall(
    without: dict[str, float], with_them: dict[str, float], suspects: list[Text], *, is_first: bool
) -> None:
    """Refuse a threshold that catches far less than it would `without` the `suspects`.

    They cannot just be dropped: the oddest honest rows look the same, and the rate holds only if those stay in.
    """
    lost = {family: share - with_them[family] for family, share in without.items()}
    if lost and lost[family := max(lost, key=lost.__getitem__)] > (
        _MOST_LOST_AT_FIRST if is_first else _MOST_LOST
    ):
        error = RecallCollapseError(
            f"{len(suspects):,} unlabelled texts of the sample look like attacks, and a threshold that lets them pass "
            f"catches {with_them[family]:.0%} of the family {family}, down from {without[family]:.0%}. Give them their "
            "true labels and, if no class is guarded, take the attacks out"
        )
        error.texts = suspects
        raise error
