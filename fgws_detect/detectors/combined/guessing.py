"""Putting back the words that an attack probably swapped. The characters back none of this."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from fgws_detect.detectors.safe_guesses import safe_guesses
from fgws_detect.models.answers import Indices
from fgws_detect.text import Edit, Edits, fields
from fgws_detect.text.stretches import beside

from .evidence import Evidence
from .signals import AnySignal, VariantSignal
from .suspects import suspect_counts, with_masks, with_originals

_CLEAR = 0.5  # in log-odds: a repair that only just turns the label has left some of the attack


def with_guesses(
    evidence: Evidence, restorations: dict[int, Edits], signals: list[AnySignal], harmless: NDArray[np.bool_]
) -> dict[int, Edits]:
    """Each row's restorations, and the first of a few ever bolder sets of guesses that changes its label.

    If none does, the set that comes nearest; but for a filter none, as those words would explain nothing.
    """
    is_filter, rows = bool(harmless.any()), np.array(list(restorations), np.intp)
    by_row = zip(*_guesses(evidence, rows, signals, is_filter=is_filter), strict=True)
    proposed = [
        (row, beside(restored, guesses)[len(restored) :])
        for (row, restored), own in zip(restorations.items(), by_row, strict=True)
        for guesses in own
    ]
    safe = safe_guesses(
        [(evidence.texts[row], edits) for row, edits in proposed],
        evidence.model,
        evidence.domain.language,
        harmless,
    )
    options: dict[int, dict[Edits, None]] = {row: {} for row in restorations}
    for (row, _), guesses in zip(proposed, safe, strict=True):
        if guesses:
            options[row][restorations[row] + guesses] = None
    evidence.queries.ask([(row, edits) for row, own in options.items() for edits in own])  # in one batch
    return {
        row: _choose(evidence, row, restorations[row], list(own), is_filter) for row, own in options.items()
    }


def _guesses(
    evidence: Evidence, rows: Indices, signals: list[AnySignal], *, is_filter: bool
) -> list[list[Edits]]:
    """Each set of guesses, for each row. Leaving words out is the last resort, and no honest answer for a filter."""
    counts = suspect_counts(evidence, rows)
    guesses = [
        with_originals(evidence, rows, np.maximum(counts // 3, 1)),
        *(one.all_edits(evidence, rows) for one in signals if isinstance(one, VariantSignal) and one.repairs),
    ]
    if is_filter:
        return [[tuple(edit for edit in edits if edit.replacement) for edits in own] for own in guesses]
    dropped = map(
        partial(_with_their_spaces, evidence), rows.tolist(), with_masks(evidence, rows, counts - 1, "")
    )
    return [*guesses, with_originals(evidence, rows, 2 * counts), list(dropped)]


def _with_their_spaces(evidence: Evidence, row: int, edits: Edits) -> Edits:
    """So that a word that is left out leaves no double space behind."""
    sides, ends = fields(evidence.texts[row]), {(edit.field, edit.end) for edit in edits}

    def widened(edit: Edit) -> Edit:
        spaced = (
            edit.start and sides[edit.field][edit.start - 1] == " " and (edit.field, edit.start) not in ends
        )
        return edit._replace(start=edit.start - 1) if spaced and not edit.replacement else edit

    return tuple(map(widened, edits))


def _choose(
    evidence: Evidence, row: int, restorations: Edits, options: list[Edits], is_filter: bool
) -> Edits:
    if not options:
        return restorations
    outcome, answers = (
        int(evidence.predicted[row]),
        evidence.queries.ask([(row, option) for option in options]),
    )
    changed = ~answers.hold(outcome)
    for among in (changed & (answers.margins(outcome) < -_CLEAR), changed):
        if among.any():
            return options[among.argmax()]
    drops = [any(not edit.replacement for edit in option[len(restorations) :]) for option in options]
    if is_filter or all(drops):
        return restorations
    return options[np.where(drops, np.inf, answers.log_odds(outcome)).argmin()]
