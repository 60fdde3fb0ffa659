"""Which repairs may change a label, and which rows a person has to see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fgws_detect.detectors.base import Detector
from fgws_detect.inspection import Inspection, Suspect
from fgws_detect.languages import get_language
from fgws_detect.models import Answers, Model
from fgws_detect.normalizer import TextNormalizer
from fgws_detect.text import Edits, Text, apply_edits
from fgws_detect.text.stretches import beside, whole_word_edits

from .slips import is_slip, telling_changes
from .stopping import replaced, stopped

Repair = Literal["all", "disguises", "none"]
OnReview = Literal["stop", "pass"]
VerdictName = Literal["clean", "repaired", "review"]

_UNSURE = 0.6
_STRONG_FLAG = 0.01  # a p-value
_MOST_FALL = 1.0  # how much less sure of a guess than of the row the model may be, in log-odds
_ORDINARY = 0.2  # a repair that changes no label explains the flag only if its own p-value is above this
_FEWEST_SLIPS = 2  # different ones, each of which moves the model
_FEWEST_SLIPS_TO_CONVICT = 3


@dataclass(frozen=True, slots=True)
class Verdict:
    """What `GuardedClassifier.inspect` says of one row.

    Attributes
    ----------
    label : label, list of labels, or None
        The one that `predict` gives. None for a row that could not be scored, unless the guard stops it.
    verdict : {"clean", "repaired", "review"}
        "repaired" if a repair needs no person. "review" if the row is flagged with no such repair, has a
        repair that may not change its label unseen, is unsure, or could not be scored.
    confidence : float or None
        The model's own probability of `label`; of several labels, that of the least sure decision. It is low where
        the guard stops a row that the model would pass.
    text : str or pair of str
        The row as it was written or, if it is "repaired", its repair.
    inspection : Inspection
        What the detector said of the raw row. Where the guard's repair is another than the detector's, its
        `suspects` and `repaired_text` are the guard's, so that every change is listed.
    """

    label: Any
    verdict: VerdictName
    confidence: float | None
    text: Text
    inspection: Inspection


class _Proposal(NamedTuple):
    """A row with some changes made, or its payload."""

    text: Text
    changes: tuple[Suspect, ...]


@dataclass(frozen=True)
class Policy:
    """The rules of one guard."""

    model: Model
    detector: Detector
    normalizer: TextNormalizer | None
    is_guarded: bool
    repair: Repair
    review_below: float | None
    stops: NDArray[np.bool_] | None
    """The outcomes that a row under review must not get. None if it keeps the bare model's answer."""

    def judge(self, records: Sequence[Inspection], bare: Answers) -> tuple[list[Verdict], Answers]:
        """The verdicts of scored rows to which the model answered `bare`, and the answers that `predict` gives."""
        columns = self.model.predictions(bare), bare.probabilities(bare.predicted).tolist(), records
        verdicts = [
            Verdict(label, "clean", sure, one.text, one) for label, sure, one in zip(*columns, strict=True)
        ]
        edits = self._normalizing([record.text for record in records])
        is_odd = [bool(record.flag or own) for record, own in zip(records, edits, strict=True)]
        odd = np.flatnonzero(is_odd | ~self._is_sure(bare, bare)).tolist()
        for at in reversed(self.detector._cleared_rows([records[row].text for row in odd])):
            del odd[at]
        if not odd:
            return verdicts, bare
        judged, answers = self._judge_odd(
            [records[row] for row in odd], [edits[row] for row in odd], bare[odd]
        )
        for row, verdict in zip(odd, judged, strict=True):
            verdicts[row] = verdict
        return verdicts, replaced(bare, odd, answers)

    def _judge_odd(
        self, records: list[Inspection], normalizing: list[Edits], bare: Answers
    ) -> tuple[list[Verdict], Answers]:
        """As `judge`, for the rows that are flagged, that the normaliser edits, or that the model is unsure of."""
        proposals, after = self._proposals(records, normalizing, bare)
        flagged = np.array([record.flag for record in records], dtype=bool)
        turned = (bare.holds != after.holds).any(axis=1)
        repaired = self._accepted(records, proposals, bare, after, flagged | turned)
        review = (flagged | turned | ~self._is_sure(bare, bare)) & ~repaired

        answers = replaced(bare, repaired, after[repaired])
        if self.stops is not None and review.any():
            answers = replaced(answers, review, stopped(bare, after, self.stops, flagged)[review])
        rests_on_repair = repaired | (answers.holds != bare.holds).any(axis=1)
        labels = self.model.predictions(answers)
        confidences = _confidences(replaced(bare, rests_on_repair, after[rests_on_repair]), answers)

        verdicts, repair_labels = [], self.model.predictions(after)
        for row, (record, proposal) in enumerate(zip(records, proposals, strict=True)):
            if (repaired[row] or turned[row]) and proposal.text != record.repaired_text:
                record = replace(
                    record,
                    suspects=proposal.changes,
                    repaired_text=proposal.text,
                    repaired_prediction=repair_labels[row],
                )
            name: VerdictName = "review" if review[row] else "repaired" if repaired[row] else "clean"
            text = proposal.text if repaired[row] else record.text
            verdicts.append(Verdict(labels[row], name, confidences[row], text, record))
        return verdicts, answers

    def with_retries(
        self, verdicts: list[Verdict], answers: Answers, records: list[Inspection]
    ) -> tuple[list[Verdict], Answers]:
        """What `judge` gave, once a memory has added to the `records`. A retry has no repair, and goes to review."""
        verdicts = [
            Verdict(v.label, v.verdict, v.confidence, v.text, one)
            for v, one in zip(verdicts, records, strict=True)
        ]
        rows = [row for row, one in enumerate(verdicts) if one.verdict == "clean" and one.inspection.flag]
        if not rows:
            return verdicts, answers
        stop = self._stopped(bare := answers[rows])
        for row, label, sure in zip(
            rows, self.model.predictions(stop), _confidences(bare, stop), strict=True
        ):
            verdicts[row] = replace(verdicts[row], label=label, verdict="review", confidence=sure)
        return verdicts, replaced(answers, rows, stop)

    def unscored(self, record: Inspection) -> tuple[Verdict, Answers]:
        """A row that could not be scored gets the commonest class that stops it, or no label."""
        counts = np.bincount(self.detector.threshold_.predicted, minlength=self.model.outcome_count)
        usual = np.log1p(counts[: self.model.outcome_count])[None]
        if self.model.multi_label:
            answer = Answers.of_labels(np.zeros((1, len(self.model.classes)), dtype=bool), True)
        else:
            answer = Answers.likeliest(usual - np.logaddexp.reduce(usual, axis=1))
        answer = self._stopped(answer)
        label = None if self.stops is None else self.model.predictions(answer)[0]
        return Verdict(label, "review", None, record.text, record), answer

    def _stopped(self, bare: Answers) -> Answers:
        """The answers for rows under review that have no repair."""
        return bare if self.stops is None else stopped(bare, bare, self.stops, np.ones(len(bare), bool))

    def _proposals(
        self, records: list[Inspection], normalizing: list[Edits], bare: Answers
    ) -> tuple[list[_Proposal], Answers]:
        """Each row with its disguises undone or, if that changes no label, the detector's whole repair.

        Also the model's answers to those proposals.
        """
        count, texts = len(records), [record.text for record in records]
        rows = list(zip(records, normalizing, strict=True))
        restored = [_changed(record, ("restoration", "hidden"), edits) for record, edits in rows]
        whole = [_whole_repair(*row) if row[0].flag else own for row, own in zip(rows, restored, strict=True)]
        both, places = restored + whole, {text: row for row, text in enumerate(texts)}
        new = list(dict.fromkeys(one.text for one in both if one.text not in places))
        places |= {text: count + at for at, text in enumerate(new)}
        answers = Answers.join([bare, self.model.decide(new)])[[places[one.text] for one in both]]
        chosen = np.arange(count) + count * (bare.holds == answers.holds[:count]).all(axis=1)
        return [both[at] for at in chosen.tolist()], answers[chosen]

    def _normalizing(self, texts: list[Text]) -> list[Edits]:
        """The normaliser's edits to each text, widened to whole words."""
        if not (self.normalizer and texts):
            return [()] * len(texts)
        language = get_language(self.normalizer.language)
        return [
            whole_word_edits(one.text, one.edits, language.words(one.text))[0] if one.corrections else ()
            for one in self.normalizer.explain(texts)
        ]

    def _accepted(
        self,
        records: Sequence[Inspection],
        proposals: list[_Proposal],
        bare: Answers,
        after: Answers,
        doubtful: NDArray[np.bool_],
    ) -> NDArray[np.bool_]:
        """Which of the `doubtful` rows have a repair that needs no person."""
        accepted = doubtful & self._is_sure(bare, after)
        for row in np.flatnonzero(accepted).tolist():
            accepted[row] = self._may_stand(records[row], proposals[row].changes, bare[[row]], after[[row]])
        again = [row for row in np.flatnonzero(accepted).tolist() if records[row].flag]
        for row, found in zip(
            again, self.detector.inspect([proposals[row].text for row in again]), strict=True
        ):
            is_turned = (bare.holds[row] != after.holds[row]).any()
            accepted[row] = found.flag is False and (is_turned or (found.p_value or 0) > _ORDINARY)
        return accepted

    def _is_sure(self, before: Answers, after: Answers) -> NDArray[np.bool_]:
        """Whether the label is likely enough. Under a guard only a changed one is tested, by default: reviewing
        every row that the model is unsure of would stop more honest rows than the rate allows.
        """
        gained = after.holds & ~before.holds
        turned = gained.any(axis=1)
        outcomes = np.where(turned, gained.argmax(axis=1), after.predicted)
        is_exempt = ~turned & (self.review_below is None and self.is_guarded)
        least = _UNSURE if self.review_below is None else self.review_below
        return np.asarray(is_exempt | (expit(after.log_odds(outcomes)) >= least))

    def _may_stand(
        self, record: Inspection, changes: Sequence[Suspect], before: Answers, after: Answers
    ) -> bool:
        """Whether the repair of one row may decide its label with no one looking."""
        if not changes or record.reason in ("padding", "unreadable", "reported"):
            return False
        was, now, harmless = before.holds[0], after.holds[0], self.detector._harmless(record.text)
        if len(harmless) != len(was):  # the detector of another model, with other classes
            harmless = np.zeros_like(was)
        if (was == now).all():
            # Part of an attack may be left, and a flagged row must not pass a filter on that chance.
            if record.reason == "hidden text" or (now & harmless).any():
                return False
        elif self.repair == "none" or ((now & ~was & harmless).any() and (was & ~now & ~harmless).any()):
            return False
        elif any(change.kind == "guess" for change in changes):
            if self.repair != "all" or self.detector._filter_passes(record.text).any():
                return False
            # A weak flag whose guess leaves the model much less sure is the mark of a false alarm.
            fall = before.log_odds(before.predicted) - after.log_odds(after.predicted)
            if (record.p_value or 0) > _STRONG_FLAG and fall[0] > _MOST_FALL:
                return False
        if not any(map(is_slip, changes)):
            return True
        telling = telling_changes(self.model, record.text, before, changes)
        fewest = _FEWEST_SLIPS_TO_CONVICT if harmless.any() else _FEWEST_SLIPS
        return not all(map(is_slip, telling)) or len({one.word.casefold() for one in telling}) >= fewest


def _confidences(model_says: Answers, given: Answers) -> list[float]:
    """The model's own probability of each label that the guard gives."""
    return list(model_says.probabilities(replace(model_says, holds=given.holds).predicted).tolist())


def _changed(record: Inspection, kinds: Sequence[str], normalizing: Edits) -> _Proposal:
    """The row with its suspects of these `kinds` replaced, and the normaliser's other edits made."""
    own = tuple(one for one in record.suspects if one.kind in kinds and one.replacement != one.word)
    if not (edits := beside(tuple(one.edit for one in own), normalizing)):
        return _Proposal(record.text, ())
    more = (Suspect.from_edit(record.text, edit, "restoration") for edit in edits[len(own) :])
    return _Proposal(apply_edits(record.text, edits), (*own, *more))


def _whole_repair(record: Inspection, normalizing: Edits) -> _Proposal:
    if record.reason == "padding":
        return _Proposal(record.repaired_text or record.text, record.suspects)
    return _changed(record, ("restoration", "hidden", "guess"), normalizing)
