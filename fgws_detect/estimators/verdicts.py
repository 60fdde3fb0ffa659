"""Which repairs may change a label, and which rows a person has to see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fgws_detect.defences import TextNormalizer
from fgws_detect.detectors.base import Detector
from fgws_detect.inspection import Inspection
from fgws_detect.models import Answers, Model
from fgws_detect.text import Text, apply_edits

Repair = Literal["all", "disguises", "none"]
VerdictName = Literal["clean", "repaired", "review"]

_UNSURE = 0.6
_STRONG_FLAG = 0.01  # a p-value
_MOST_FALL = 1.0  # in log-odds, from the model's answer for the row to its answer for the guess
_ORDINARY = 0.2  # the p-value from which a repair that changes no label accounts for the flag


@dataclass(frozen=True, slots=True)
class Verdict:
    """What `GuardedClassifier.inspect` says of one row.

    Attributes
    ----------
    label : label, or list of labels
        Under review, the bare model's.
    verdict : {"clean", "repaired", "review"}
        "repaired" if a repair accounts for the flag. "review" if the row is flagged with no such repair, has a
        repair that may not change its label unseen, is unsure, or could not be scored.
    confidence : float
        The model's probability of `label`; of several labels, that of the least sure decision.
    text : str or pair of str
        What the label was given for: the row, repaired and normalised unless it is under review.
    inspection : Inspection
        What the detector said of the raw row.
    """

    label: Any
    verdict: VerdictName
    confidence: float
    text: Text
    inspection: Inspection


@dataclass(frozen=True)
class Policy:
    """The rules of one guard, for rows that were scored."""

    model: Model
    detector: Detector
    normalizer: TextNormalizer | None
    is_guarded: bool
    repair: Repair
    review_below: float | None

    def judge(self, records: Sequence[Inspection]) -> tuple[list[VerdictName], list[Text], Answers]:
        """For each row its verdict, the text that its label is given for, and the model's answer to that."""
        count, raw = len(records), [record.text for record in records]
        texts = [*raw, *self._normalized(list(map(_restored, records)))]
        flagged = [row for row, record in enumerate(records) if record.flag]
        texts += self._normalized([records[row].repaired_text for row in flagged])
        answers = self.model.decide(texts)
        rows = np.arange(count)
        chosen, is_guess = rows + count, np.zeros(count, dtype=bool)
        for at, row in enumerate(flagged, start=2 * count):
            restoring_turns = (answers.holds[row] != answers.holds[chosen[row]]).any()
            if texts[at] != texts[chosen[row]] and not restoring_turns:
                chosen[row], is_guess[row] = at, True
        before, after = answers[rows], answers[chosen]
        turned = (before.holds != after.holds).any(axis=1)
        accepted = self._is_sure(before, after, turned)
        doubtful = [row for row in range(count) if accepted[row] and (records[row].flag or turned[row])]
        for row in doubtful:
            is_changed = texts[chosen[row]] != raw[row]
            accepted[row] = is_changed and self._may_stand(
                records[row], before[[row]], after[[row]], is_guess[row]
            )
        again = [row for row in flagged if accepted[row]]
        for row, found in zip(
            again, self.detector.inspect([texts[chosen[row]] for row in again]), strict=True
        ):
            accepted[row] = found.flag is False and (turned[row] or (found.p_value or 0) > _ORDINARY)
        verdicts: list[VerdictName] = [
            "review" if not accepted[row] else "repaired" if record.flag else "clean"
            for row, record in enumerate(records)
        ]
        chosen = np.where(accepted, chosen, rows)
        return verdicts, [texts[at] for at in chosen.tolist()], answers[chosen]

    def _normalized(self, texts: list[Any]) -> list[Text]:
        return self.normalizer.transform(texts) if self.normalizer and texts else texts

    def _is_sure(self, before: Answers, after: Answers, turned: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Under a guard, what the model is unsure of by itself would swamp the rate that was asked for."""
        outcomes = np.where(turned, (after.holds & ~before.holds).argmax(axis=1), after.predicted)
        is_exempt = ~turned & (self.review_below is None and self.is_guarded)
        least = _UNSURE if self.review_below is None else self.review_below
        return np.asarray(is_exempt | (expit(after.log_odds(outcomes)) >= least))

    def _may_stand(self, record: Inspection, before: Answers, after: Answers, is_guess: bool) -> bool:
        """Whether the repair of one row may decide its label with no one looking."""
        if record.reason in ("padding", "unreadable"):
            return False
        was, now, harmless = before.holds[0], after.holds[0], self.detector._harmless(record.text)
        if len(harmless) != len(was):  # the detector of another model, with other classes
            harmless = np.zeros_like(was)
        if (was == now).all():
            # Part of an attack may be left, and a flagged row must not pass a filter on that chance.
            return record.reason != "hidden text" and not (now & harmless).any()
        acquits = (now & ~was & harmless).any() and (was & ~now & ~harmless).any()
        if acquits or self.repair == "none":
            return False
        if not is_guess:
            return True
        if self.repair != "all" or self.detector._filter_passes(record.text).any():
            return False
        # A weak flag whose guess leaves the model much less sure is the mark of a false alarm.
        fall = before.log_odds(before.predicted) - after.log_odds(after.predicted)
        return (record.p_value or 0) <= _STRONG_FLAG or bool(fall[0] <= _MOST_FALL)


def _restored(record: Inspection) -> Text:
    """The row with only those repairs that its characters back."""
    edits = [suspect.edit for suspect in record.suspects if suspect.kind in ("restoration", "hidden")]
    return apply_edits(record.text, edits) if edits else record.text
