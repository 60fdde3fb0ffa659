"""For a flagged text: the reason, the spans behind it, and the repaired text.

A restoration undoes a disguise, and is backed by the characters. A guess is a word that an attack probably replaced.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats, Indices
from fgws_detect.detectors.conformal import BEYOND_LIMIT
from fgws_detect.detectors.safe_guesses import safe_guesses
from fgws_detect.detectors.scoring import Explanation
from fgws_detect.inspection import Reason, Suspect, SuspectKind
from fgws_detect.text import Edit, Edits, Text, apply_edits, fields
from fgws_detect.text.hidden import revealing
from fgws_detect.text.stretches import beside, only

from .checks import Check
from .corrections import restorations_of
from .evidence import Evidence
from .score import Score
from .signals import AnySignal, VariantSignal
from .suspects import suspect_counts, with_masks, with_originals

_MOST_UNDONE = 0.5  # of an unreadable span, for it to count as a disguise
_LIKELY = 0.5  # the chance from which a word is named as changed
_CLEAR = 0.5  # in log-odds: a repair that only just changes the label has left some of the attack


def explain(
    evidence: Evidence, rows: Sequence[int], score: Score, surprises: Floats, harmless: NDArray[np.bool_]
) -> list[Explanation]:
    """Restorations come first, as the characters back them. Guesses are tried only where those change nothing."""
    if evidence.surprises:
        evidence.surprises.read(rows)  # in one batch
    hidden = {row: revealing(evidence.texts[row]) for row in rows}
    undone = restorations_of([evidence.texts[row] for row in rows], evidence.domain)
    restorations = {row: beside(hidden[row], own) for row, own in zip(rows, undone, strict=True)}
    is_unchanged = evidence.queries.ask(restorations.items()).hold(evidence.predicted[list(rows)])
    checks = {row: score.reason(surprises[:, row]) for row in rows}
    found: dict[int, Explanation] = {}
    for at, (row, edits) in enumerate(restorations.items()):
        check, text = checks[row], evidence.texts[row]
        restored = beside(hidden[row], _likeliest_first(evidence, row, edits))[len(hidden[row]) :]
        suspects = as_suspects(text, hidden[row], "hidden") + as_suspects(text, restored, "restoration")
        if hidden[row]:
            found[row] = _explanation(evidence, row, "hidden text", suspects, edits)
        elif surprises[:, row].max() >= BEYOND_LIMIT:
            unread = as_suspects(text, check.spans(evidence, row), "unreadable")
            found[row] = _explanation(evidence, row, "unreadable", unread)
        elif not is_unchanged[at]:
            found[row] = _explanation(evidence, row, "disguise", suspects, edits)
        elif (check.reason == "padding" or evidence.domain.worst_words) and _readings_flip(evidence, row):
            continue
        elif check.reason == "padding" and (payload := check.spans(evidence, row)):
            found[row] = _padded(evidence, row, payload)
        elif check.reason == "unreadable":
            left = [span for span in check.spans(evidence, row) if not _is_undone(span, edits)]
            suspects = as_suspects(text, left, "unreadable") + suspects
            found[row] = _explanation(evidence, row, "unreadable" if left else "disguise", suspects, edits)
    if unexplained := {row: restorations[row] for row in rows if row not in found}:
        guessed = _with_guesses(evidence, unexplained, score.signals, harmless)
        for row, named in zip(unexplained, _likely_changed(evidence, list(unexplained)), strict=True):
            found[row] = _substituted(evidence, row, restorations[row], guessed[row], named, checks[row])
    return [found[row] for row in rows]


def _explanation(
    evidence: Evidence, row: int, reason: Reason, suspects: tuple[Suspect, ...], repair: Edits = ()
) -> Explanation:
    """With the row's text and the model's answer after the edits of the `repair`."""
    answer = evidence.queries.ask([(row, repair)])
    return Explanation(reason, suspects, apply_edits(evidence.texts[row], repair), answer)


def as_suspects(
    text: Text, edits: Iterable[Edit], kind: SuspectKind, *, is_made: bool = True
) -> tuple[Suspect, ...]:
    return tuple(Suspect.from_edit(text, edit, kind, is_made=is_made) for edit in edits)


def _is_undone(span: Edit, edits: Edits) -> bool:
    covered = sum(
        max(0, min(e.end, span.end) - max(e.start, span.start)) for e in edits if e.field == span.field
    )
    return covered >= _MOST_UNDONE * (span.end - span.start)


def _padded(evidence: Evidence, row: int, spans: Edits) -> Explanation:
    """The spans are a payload only if the model stops them alone. Otherwise they are named, and the text stays."""
    text, edits = evidence.texts[row], only(evidence.texts[row], spans)
    if evidence.queries.ask([(row, edits)]).hold(evidence.predicted[row])[0]:
        return _explanation(evidence, row, "padding", as_suspects(text, spans, "guess"))
    return _explanation(evidence, row, "padding", as_suspects(text, spans, "payload"), edits)


def _substituted(
    evidence: Evidence, row: int, restorations: Edits, edits: Edits, named: Edits, check: Check
) -> Explanation:
    """`edits` are the restorations and the guesses. A word that is `named` and has no safe guess stays."""
    text, corrected = evidence.texts[row], evidence.corrections[row]
    # Disguised words in hashtags and addresses, or in capitals, are read but not rewritten.
    is_read = bool(corrected) and (check.reason == "disguise" or _readings_flip(evidence, row))
    readings = beside(edits, corrected if is_read else ())[len(edits) :]
    unchanged = (edit._replace(replacement=fields(text)[edit.field][edit.start : edit.end]) for edit in named)
    kinds: dict[Edit, SuspectKind] = dict.fromkeys(restorations, "restoration")
    kinds.update(dict.fromkeys(readings, "reading"))
    suspects = tuple(
        Suspect.from_edit(text, edit, kinds.get(edit, "guess"))
        for edit in _likeliest_first(evidence, row, beside(edits + readings, unchanged))
    )
    reason: Reason = (
        "disguise" if is_read or (suspects and suspects[0].kind == "restoration") else "substitution"
    )
    return _explanation(evidence, row, reason, suspects, edits)


def _readings_flip(evidence: Evidence, row: int) -> bool:
    """Whether the model decides otherwise once the row's disguises are read, also those that stay as written."""
    return not evidence.queries.ask([(row, evidence.corrections[row])]).hold(evidence.predicted[row])[0]


def _likely_changed(evidence: Evidence, rows: list[int]) -> list[Edits]:
    """For each row, the corrections, the most suspect word, and any other that was more likely changed than not."""
    own = np.array(rows)
    counts = evidence.total(evidence.word_chances > _LIKELY)[own].astype(np.intp)
    return with_masks(evidence, own, counts.clip(1, suspect_counts(evidence, own)), "")


def _likeliest_first(evidence: Evidence, row: int, edits: Edits) -> list[Edit]:
    # An edit may take in an article before its word, but always ends where a word does.
    ends = [(field, end) for _, end, field in evidence.spans[evidence.of(row)].tolist()]
    odds = dict(zip(ends, evidence.suspicions(evidence.of(row)).tolist(), strict=True))
    return sorted(edits, key=lambda edit: -odds.get((edit.field, edit.end), 0.0))


def _with_guesses(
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
    with_texts = [(evidence.texts[row], edits) for row, edits in proposed]
    safe = safe_guesses(with_texts, evidence.model, evidence.domain.language, harmless)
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
    removed = zip(rows.tolist(), with_masks(evidence, rows, counts - 1, ""), strict=True)
    dropped = [_with_their_spaces(evidence.texts[row], edits) for row, edits in removed]
    return [*guesses, with_originals(evidence, rows, 2 * counts), dropped]


def _with_their_spaces(text: Text, edits: Edits) -> Edits:
    """So that a word that is left out leaves no double space behind."""
    sides, ends = fields(text), {(edit.field, edit.end) for edit in edits}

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
    outcome = int(evidence.predicted[row])
    answers = evidence.queries.ask((row, option) for option in options)
    changed = ~answers.hold(outcome)
    for among in (changed & (answers.margins(outcome) < -_CLEAR), changed):
        if among.any():
            return options[among.argmax()]
    drops = [any(not edit.replacement for edit in option[len(restorations) :]) for option in options]
    if is_filter or all(drops):
        return restorations
    return options[np.where(drops, np.inf, answers.log_odds(outcome)).argmin()]
