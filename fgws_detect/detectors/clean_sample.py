"""What a threshold may be set on: text that nothing was fitted on, each text once, with no attacks in it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError
from fgws_detect.text import Text, as_rows

from .conformal import TooFewTextsError
from .copies import first_copies


class RecallCollapseError(InputError):
    """A few unlabelled rows raise the threshold so far that evasions pass. They are its `texts`, oddest first."""

    texts: list[Text]


class NotTrainedOn(list[Text]):
    """Texts of which none copies the training text, which therefore need not be searched again."""


class CleanSample(NamedTuple):
    """The texts that count, and how many do not."""

    texts: list[Text]
    labels: list[Any]
    """None where unknown."""
    kept: NDArray[np.bool_]
    """Of the rows that were given."""
    seen: int
    """How many copy a text that something was fitted on."""

    @classmethod
    def of(
        cls, texts: Sequence[Text], labels: Any, train: Sequence[Text], learned: Sequence[Text] = ()
    ) -> "CleanSample":
        """Leaves out copies and near-copies, of one another, of `train`, and of the rows that were `learned` from.

        Those look more familiar than new text will, to the model and to the detector, and so lower the threshold.
        A text with no label gets that of a copy.
        """
        truth = labels_for(texts, labels)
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
            advice = "Give other texts"
            if self.seen:
                advice += " or, if the model never saw these, calibrate with a train that lacks them"
            raise InputError(f"{error}. {self.left_out} {advice}") from None


def labels_for(texts: Sequence[Text], labels: Any) -> list[Any]:
    """A label for each text; None for all if there are none."""
    truth = [None] * len(texts) if labels is None else as_rows(labels)
    if len(truth) != len(texts):
        raise InputError(f"there are {len(texts)} texts but {len(truth)} labels")
    return truth
