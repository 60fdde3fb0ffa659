"""For a flagged text: the reason, the spans behind it, and the repaired text."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fgws_detect.detectors.base import BEYOND_LIMIT, Explanation
from fgws_detect.detectors.guesses import outside_protected, safe_guesses
from fgws_detect.inspection import Suspect
from fgws_detect.models.base import Floats
from fgws_detect.text import Edit, Edits, apply_edits, fields
from fgws_detect.text.hidden import reveal

from .evidence import Evidence
from .score import Score
from .signals import VariantSignal
from .spans import beside, only, whole_word_edits

_MOST_UNDONE = 0.5  # of an unreadable span, for it to count as a disguise
_LIKELY = 0.5


def explain(
    evidence: Evidence, rows: Sequence[int], score: Score, surprises: Floats, harmless: NDArray[np.bool_]
) -> list[Explanation]:
    """Restorations come first, as the characters back them. Guesses are tried only where those change nothing."""
    hidden = {row: _hidden(evidence, row) for row in rows}
    restorations = {
        row: beside(hidden[row], own) for row, own in zip(rows, _restorations(evidence, rows), strict=True)
    }
    answers = evidence.ask(list(restorations.items()))
    found: dict[int, Explanation] = {}
    for at, (row, edits) in enumerate(restorations.items()):
        check, text = score.checks[surprises[:, row].argmax()], evidence.texts[row]
        suspects = tuple(
            Suspect.from_edit(text, edit, "hidden" if edit in hidden[row] else "restoration")
            for edit in beside(hidden[row], _likeliest_first(evidence, row, edits))
        )
        restored = suspects, apply_edits(text, edits), answers[at : at + 1]
        if hidden[row]:
            found[row] = Explanation("hidden text", *restored)
        elif surprises[:, row].max() >= BEYOND_LIMIT:
            unread = tuple(Suspect.from_edit(text, span, "unreadable") for span in check.spans(evidence, row))
            found[row] = Explanation("unreadable", unread, text, evidence.answers[row : row + 1])
        elif not restored[2].hold(evidence.predicted[row])[0]:
            found[row] = Explanation("disguise", *restored)
        elif check.reason == "padding" and (payload := check.spans(evidence, row)):
            found[row] = _padded(evidence, row, payload)
        elif check.reason == "unreadable":
            left = [span for span in check.spans(evidence, row) if not _is_undone(span, edits)]
            unread = tuple(Suspect.from_edit(text, span, "unreadable") for span in left)
            found[row] = Explanation("unreadable" if left else "disguise", unread + suspects, *restored[1:])
    unexplained = {row: restorations[row] for row in rows if row not in found}
    found |= _with_guesses(evidence, unexplained, score, harmless) if unexplained else {}
    return [found[row] for row in rows]


def _hidden(evidence: Evidence, row: int) -> Edits:
    return tuple(edit for at, side in enumerate(fields(evidence.texts[row])) if (edit := reveal(side, at)))


def _restorations(evidence: Evidence, rows: Sequence[int]) -> list[Edits]:
    """Of the text as it was written, where capitals and addresses tell the normaliser what to leave alone."""
    results = evidence.domain.normalizer.explain([evidence.texts[row] for row in rows], eager=True)
    return [
        whole_word_edits(
            one.text,
            tuple(c.edit for c in one.corrections if c.is_evidence),
            evidence.language.words(one.text),
        )[0]
        if one.corrections
        else ()
        for one in results
    ]


def _is_undone(span: Edit, edits: Edits) -> bool:
    covered = sum(
        max(0, min(e.end, span.end) - max(e.start, span.start)) for e in edits if e.field == span.field
    )
    return covered >= _MOST_UNDONE * (span.end - span.start)


def _padded(evidence: Evidence, row: int, payload: Edits) -> Explanation:
    text, edits = evidence.texts[row], only(evidence.texts[row], payload)
    suspects = tuple(Suspect.from_edit(text, span, "payload") for span in payload)
    return Explanation("padding", suspects, apply_edits(text, edits), evidence.ask([(row, edits)]))


def _with_guesses(
    evidence: Evidence, restorations: dict[int, Edits], score: Score, harmless: NDArray[np.bool_]
) -> dict[int, Explanation]:
    """The first of a few ever bolder sets of guesses that changes the label, or else the one that comes nearest."""
    signals = [signal for signal in score.signals if isinstance(signal, VariantSignal) and signal.repairs]
    proposed = [
        (row, beside(restored, guesses)[len(restored) :])
        for row, restored in restorations.items()
        for guesses in _guesses(evidence, row, signals, is_filter=bool(harmless.any()))
    ]
    safe = safe_guesses(
        [(evidence.texts[row], edits) for row, edits in proposed], evidence.model, evidence.language, harmless
    )
    options: dict[int, dict[Edits, None]] = {row: {} for row in restorations}
    for (row, _), guesses in zip(proposed, safe, strict=True):
        if guesses:
            options[row][restorations[row] + guesses] = None
    evidence.ask([(row, edits) for row, own in options.items() for edits in own])  # in one batch
    return {row: _choose(evidence, row, restorations[row], list(own)) for row, own in options.items()}


def _guesses(evidence: Evidence, row: int, signals: list[VariantSignal], *, is_filter: bool) -> list[Edits]:
    """Leaving words out is the last resort, and no honest answer for a filter."""
    count = evidence.suspect_count(row)
    guesses = [
        evidence.restored(row, max(1, count // 3)),
        *(signal.edits(evidence, row) for signal in signals),
    ]
    if is_filter:
        return [tuple(edit for edit in edits if edit.replacement) for edits in guesses]
    dropped = _with_their_spaces(evidence, row, evidence.masked(row, count - 1, ""))
    return [*guesses, evidence.restored(row, 2 * count), dropped]


def _with_their_spaces(evidence: Evidence, row: int, edits: Edits) -> Edits:
    """So that a word that is left out leaves no double space behind."""
    sides, ends = fields(evidence.texts[row]), {(edit.field, edit.end) for edit in edits}

    def widened(edit: Edit) -> Edit:
        spaced = (
            edit.start and sides[edit.field][edit.start - 1] == " " and (edit.field, edit.start) not in ends
        )
        return edit._replace(start=edit.start - 1) if spaced and not edit.replacement else edit

    return tuple(map(widened, edits))


def _choose(evidence: Evidence, row: int, restorations: Edits, options: list[Edits]) -> Explanation:
    text, outcome, edits = evidence.texts[row], int(evidence.predicted[row]), restorations
    if options:
        answers = evidence.ask([(row, option) for option in options])
        changed = np.flatnonzero(~answers.hold(outcome))
        drops = [any(not edit.replacement for edit in option[len(restorations) :]) for option in options]
        nearest = np.where(drops, np.inf, answers.log_odds(outcome))
        edits = (
            options[changed[0] if len(changed) else nearest.argmin()]
            if len(changed) or not all(drops)
            else edits
        )
    # A suspect word for which there is no safe guess is still named, and stays as it is.
    named = [*evidence.corrections[row], *_likely_changed(evidence, row)]
    marked = beside(
        edits, (edit._replace(replacement=fields(text)[edit.field][edit.start : edit.end]) for edit in named)
    )
    restored = set(restorations)
    suspects = tuple(
        Suspect.from_edit(text, edit, "restoration" if edit in restored else "guess")
        for edit in _likeliest_first(evidence, row, marked)
    )
    is_marked = len(outside_protected(text, evidence.corrections[row])) < len(evidence.corrections[row])
    is_disguise = suspects and (suspects[0].kind == "restoration" or (is_marked and _turns(evidence, row)))
    return Explanation(
        "disguise" if is_disguise else "substitution",
        suspects,
        apply_edits(text, edits),
        evidence.ask([(row, edits)]),
    )


def _turns(evidence: Evidence, row: int) -> bool:
    return not evidence.ask([(row, evidence.corrections[row])]).hold(evidence.predicted[row])[0]


def _likely_changed(evidence: Evidence, row: int) -> list[Edit]:
    """The most suspect word, and any other that was more likely changed than not."""
    count = max(1, int((evidence.word_chances[evidence.of(row)] > _LIKELY).sum()))
    return list(evidence.masked(row, min(count, evidence.suspect_count(row)), ""))


def _likeliest_first(evidence: Evidence, row: int, edits: Edits) -> list[Edit]:
    # An edit may take in an article before its word, but always ends where a word does.
    ends = [(word.field, word.end) for word in evidence.words(row)]
    odds = dict(zip(ends, evidence.word_log_odds[evidence.of(row)].tolist(), strict=True))
    return sorted(edits, key=lambda edit: -odds.get((edit.field, edit.end), 0.0))
