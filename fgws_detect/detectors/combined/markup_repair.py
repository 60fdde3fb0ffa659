"""Explaining a row with markup. The checks read its words alone, and the user is told of places in the row itself."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats
from fgws_detect.detectors.scoring import Explanation
from fgws_detect.inspection import Suspect
from fgws_detect.text import Edit, Text, apply_edits, fields
from fgws_detect.text.stretches import beside, whole

from .checks.hidden import falls
from .corrections import restorations_of
from .evidence import Evidence
from .repair import as_suspects, explain
from .score import Score

_MOST_PASSAGES = 20


def explain_originals(
    evidence: Evidence, rows: Sequence[int], score: Score, surprises: Floats, harmless: NDArray[np.bool_]
) -> list[Explanation]:
    """As `explain`, with offsets into the rows as they came."""
    marked = [row for row in rows if row in evidence.pages.by_row]
    flips = zip(marked, falls(evidence, marked).T > 0, strict=True) if marked else ()
    found = {row: _flipped(evidence, row, is_visible=own[0]) for row, own in flips if own.any()}
    others = [row for row in rows if row not in found]
    for row, one in zip(others, explain(evidence, others, score, surprises, harmless), strict=True):
        found[row] = _relocated(evidence, row, one) if row in evidence.pages.by_row else one
    return [found[row] for row in rows]


def _flipped(evidence: Evidence, row: int, *, is_visible: bool) -> Explanation:
    """The model decides otherwise on the row's visible words, or else on all its words."""
    pages, text = evidence.pages, evidence.texts[row]
    original, outcome = pages.originals[row], pages.answers[[row]].weakest(evidence.domain.guarded)
    (edits,) = restorations_of([original], evidence.domain)
    if edits and not (answer := evidence.model.ask([apply_edits(original, edits)])).hold(outcome)[0]:
        suspects = as_suspects(original, edits, "restoration")
        return Explanation("disguise", suspects, apply_edits(original, edits), answer)
    edits = pages.without_hidden_words(row) if is_visible else ()
    repair = apply_edits(text, edits), evidence.queries.ask([(row, edits)])
    hidden = [
        Edit(*page.locate(*part), "", at)
        for at, page in enumerate(pages.by_row[row])
        for part in page.parts()
        if page.is_hidden(part[0])
    ]
    visible, words, given = (
        one.margins(outcome)[0] for one in (repair[1], evidence.answers[[row]], pages.answers[[row]])
    )
    # The hidden words are to blame, and not the tags alone.
    if hidden and (not is_visible or words - visible >= min(given - words, -visible)):
        longest = sorted(hidden, key=lambda span: span.start - span.end)[:_MOST_PASSAGES]
        return Explanation("hidden text", _as_hidden(original, longest), *repair)
    payload = [_located(evidence, row, one) for one in as_suspects(text, whole(repair[0]), "payload")]
    return Explanation("padding", tuple(one for one in payload if one.word), *repair)


def _relocated(evidence: Evidence, row: int, found: Explanation) -> Explanation:
    original, pages = evidence.pages.originals[row], evidence.pages.by_row[row]
    suspects = [_located(evidence, row, one) for one in found.suspects]
    if any(one.kind == "payload" for one in suspects):
        if all(pages[one.field].is_hidden(one.start) for one in found.suspects):
            hidden = _as_hidden(original, [one.edit for one in suspects])
            return replace(found, reason="hidden text", suspects=hidden)
        return replace(found, suspects=tuple(suspects))
    apart = set(beside((), (one.edit for one in suspects)))
    suspects = [one for one in dict.fromkeys(suspects) if one.edit in apart]
    text = apply_edits(original, [one.edit for one in suspects if one.kind != "reading"])
    return Explanation(found.reason, tuple(suspects), text, evidence.model.ask([text]))


def _located(evidence: Evidence, row: int, suspect: Suspect) -> Suspect:
    """A word that markup runs through, or that is encoded, is named and not replaced."""
    start, end = evidence.pages.by_row[row][suspect.field].locate(suspect.start, suspect.end)
    word = fields(evidence.pages.originals[row])[suspect.field][start:end]
    is_replaced = word == suspect.word or suspect.kind in ("payload", "hidden")
    return replace(
        suspect, start=start, end=end, word=word, replacement=suspect.replacement if is_replaced else word
    )


def _as_hidden(original: Text, spans: Sequence[Edit]) -> tuple[Suspect, ...]:
    """With nothing replaced, so that a guard leaves the row to a person."""
    return as_suspects(original, spans, "hidden", is_made=False)
