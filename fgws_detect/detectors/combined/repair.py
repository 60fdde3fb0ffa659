"""Choosing the repair of a flagged text."""

from collections.abc import Sequence

import numpy as np

from fgws_detect.detectors.base import Repair
from fgws_detect.models import Answers
from fgws_detect.text import Edit, Edits, fields

from .evidence import Evidence


def repair(evidence: Evidence, rows: Sequence[int]) -> list[Repair]:
    """The first of a few ever bolder repairs that changes the label; if none does, the one that comes nearest."""
    options = {row: _options(evidence, row) for row in rows}
    known = {(row, edits): answer for row in rows for edits, answer in evidence.tried.get(row, {}).items()}
    new = [(row, edits) for row in rows for edits in options[row] if (row, edits) not in known]
    answers = evidence.ask(new)
    known |= {variant: answers[at : at + 1] for at, variant in enumerate(new)}
    return [_choose(evidence, row, {edits: known[row, edits] for edits in options[row]}) for row in rows]


def _options(evidence: Evidence, row: int) -> list[Edits]:
    """At most five, those already tried among them. Leaving words out is the last resort."""
    count, tried = evidence.suspect_count(row), list(evidence.tried.get(row, ()))
    fewest = 0 if evidence.corrections[row] else max(1, count // 3)
    bolder = [evidence.restored(row, 2 * count)] if sum(map(bool, tried)) < 3 else []
    dropped = _with_their_spaces(evidence, row, evidence.masked(row, count - 1, ""))
    return [
        edits for edits in dict.fromkeys([evidence.restored(row, fewest), *tried, *bolder, dropped]) if edits
    ]


def _with_their_spaces(evidence: Evidence, row: int, edits: Edits) -> Edits:
    """So that a word that is left out leaves no double space behind."""
    sides, ends = fields(evidence.texts[row]), {(edit.field, edit.end) for edit in edits}

    def widened(edit: Edit) -> Edit:
        spaced = (
            edit.start and sides[edit.field][edit.start - 1] == " " and (edit.field, edit.start) not in ends
        )
        return edit._replace(start=edit.start - 1) if spaced and not edit.replacement else edit

    return tuple(map(widened, edits))


def _choose(evidence: Evidence, row: int, options: dict[Edits, Answers]) -> Repair:
    if not options:
        return Repair((), evidence.answers[row : row + 1])
    before, answers = int(evidence.predicted[row]), Answers.join(list(options.values()))
    changed = np.flatnonzero(~answers.hold(before))
    best = changed[0] if len(changed) else answers[: max(1, len(options) - 1)].log_odds(before).argmin()
    # An edit may take in an article before its word, but always ends where a word does.
    ends = [(word.field, word.end) for word in evidence.words(row)]
    odds = dict(zip(ends, evidence.word_log_odds[evidence.of(row)], strict=True))
    edits = sorted(list(options)[best], key=lambda edit: -odds.get((edit.field, edit.end), 0.0))
    return Repair(tuple(edits), answers[best : best + 1])
