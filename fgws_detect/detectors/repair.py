"""Choosing the repair of a flagged text."""

from collections.abc import Mapping, Sequence

import numpy as np

from fgws_detect.models import Model
from fgws_detect.models.base import Floats, log_odds
from fgws_detect.signals.base import Evidence
from fgws_detect.text import Edit, Edits, apply_edits, fields

from .base import Repair

Tried = Mapping[Edits, Floats]
"""Variants of one text that the model has answered."""


def repair(model: Model, evidence: Evidence, rows: Sequence[int], tried: Sequence[Tried]) -> list[Repair]:
    """The first of a few ever bolder repairs that changes the label; if none does, the one that comes nearest."""
    options = [_options(evidence, row, list(own)) for row, own in zip(rows, tried, strict=True)]
    answers = [dict(own) for own in tried]
    new = [(i, edits) for i, own in enumerate(options) for edits in own if edits not in answers[i]]
    texts = [apply_edits(evidence.batch.readings[rows[i]].text, edits) for i, edits in new]
    for (i, edits), log_probs in zip(new, model.log_probs(texts), strict=True):
        answers[i][edits] = log_probs
    return [
        _choose(evidence, row, {edits: known[edits] for edits in own})
        for row, own, known in zip(rows, options, answers, strict=True)
    ]


def _options(evidence: Evidence, row: int, tried: list[Edits]) -> list[Edits]:
    """At most five, `tried` among them. Leaving words out is the last resort."""
    suspicion, reach = evidence.suspicion, evidence.suspicion.reach(row)
    fewest = 0 if evidence.batch.readings[row].corrections else max(1, reach // 3)
    bolder = [suspicion.restore(row, 2 * reach)] if sum(map(bool, tried)) < 3 else []
    restored = [suspicion.restore(row, fewest), *tried, *bolder]
    dropped = _with_their_spaces(evidence, row, suspicion.hide(row, reach - 1, ""))
    return [edits for edits in dict.fromkeys([*restored, dropped]) if edits]


def _with_their_spaces(evidence: Evidence, row: int, edits: Edits) -> Edits:
    """So that a word that is left out leaves no double space behind."""
    sides, ends = fields(evidence.batch.readings[row].text), {(edit.field, edit.end) for edit in edits}

    def widened(edit: Edit) -> Edit:
        spaced = (
            edit.start and sides[edit.field][edit.start - 1] == " " and (edit.field, edit.start) not in ends
        )
        return edit._replace(start=edit.start - 1) if spaced and not edit.replacement else edit

    return tuple(map(widened, edits))


def _choose(evidence: Evidence, row: int, answers: Tried) -> Repair:
    before = int(evidence.batch.predicted[row])
    if not answers:
        return Repair((), before)
    options, log_probs = list(answers), np.array(list(answers.values()))
    changed = np.flatnonzero(log_probs.argmax(axis=1) != before)
    best = changed[0] if len(changed) else log_odds(log_probs[: max(1, len(options) - 1)], before).argmin()
    return Repair(evidence.suspicion.likeliest_first(row, options[best]), int(log_probs[best].argmax()))
