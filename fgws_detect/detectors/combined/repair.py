"""For a flagged text: the reason, the spans behind it, and the repaired text."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fgws_detect.detectors.base import Explanation
from fgws_detect.detectors.conformal import BEYOND_LIMIT
from fgws_detect.inspection import Reason, Suspect, SuspectKind
from fgws_detect.models.base import Floats
from fgws_detect.text import Edit, Edits, Text, apply_edits, fields
from fgws_detect.text.hidden import revealing
from fgws_detect.text.stretches import beside, only, whole_word_edits

from .checks import Check
from .corrections import corrections
from .domain import Domain
from .evidence import Evidence
from .guessing import with_guesses
from .score import Score
from .suspects import suspect_counts, with_masks

_MOST_UNDONE = 0.5  # of an unreadable span, for it to count as a disguise
_LIKELY = 0.5


def explain(
    evidence: Evidence, rows: Sequence[int], score: Score, surprises: Floats, harmless: NDArray[np.bool_]
) -> list[Explanation]:
    """Restorations come first, as the characters back them. Guesses are tried only where those change nothing."""
    if evidence.surprises:
        evidence.surprises.read(rows)  # in one batch
    hidden = {row: revealing(evidence.texts[row]) for row in rows}
    undone = restorations_of([evidence.texts[row] for row in rows], evidence.domain)
    restorations = {row: beside(hidden[row], own) for row, own in zip(rows, undone, strict=True)}
    answers = evidence.queries.ask(list(restorations.items()))
    found: dict[int, Explanation] = {}
    for at, (row, edits) in enumerate(restorations.items()):
        check, text = score.reason(surprises[:, row]), evidence.texts[row]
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
        elif (check.reason == "padding" or evidence.domain.worst_words) and _turns(evidence, row):
            continue
        elif check.reason == "padding" and (payload := check.spans(evidence, row)):
            found[row] = _padded(evidence, row, payload)
        elif check.reason == "unreadable":
            left = [span for span in check.spans(evidence, row) if not _is_undone(span, edits)]
            unread = tuple(Suspect.from_edit(text, span, "unreadable") for span in left)
            found[row] = Explanation("unreadable" if left else "disguise", unread + suspects, *restored[1:])
    unexplained = {row: restorations[row] for row in rows if row not in found}
    if unexplained:
        guessed = with_guesses(evidence, unexplained, score.signals, harmless)
        for (row, edits), named in zip(
            guessed.items(), _likely_changed(evidence, list(guessed)), strict=True
        ):
            check = score.reason(surprises[:, row])
            found[row] = _substituted(evidence, row, restorations[row], edits, named, check)
    return [found[row] for row in rows]


def restorations_of(texts: list[Text], domain: Domain) -> list[Edits]:
    """Of texts as they were written, where capitals and addresses tell the normaliser what to leave alone."""
    found = corrections(domain, domain.language.batch(texts))
    return [
        whole_word_edits(text, found[at], domain.language.words(*domain.flattened([text])))[0]
        if at in found
        else ()
        for at, text in enumerate(texts)
    ]


def _is_undone(span: Edit, edits: Edits) -> bool:
    covered = sum(
        max(0, min(e.end, span.end) - max(e.start, span.start)) for e in edits if e.field == span.field
    )
    return covered >= _MOST_UNDONE * (span.end - span.start)


def _padded(evidence: Evidence, row: int, spans: Edits) -> Explanation:
    """The spans are a payload only if the model stops them alone. Otherwise they are named, and the text stays."""
    text, edits = evidence.texts[row], only(evidence.texts[row], spans)
    answer = evidence.queries.ask([(row, edits)])
    if answer.hold(evidence.predicted[row])[0]:
        named = tuple(Suspect.from_edit(text, span, "guess") for span in spans)
        return Explanation("padding", named, text, evidence.answers[row : row + 1])
    suspects = tuple(Suspect.from_edit(text, span, "payload") for span in spans)
    return Explanation("padding", suspects, apply_edits(text, edits), answer)


def _substituted(
    evidence: Evidence, row: int, restorations: Edits, edits: Edits, named: Edits, check: Check
) -> Explanation:
    """`edits` are the restorations and the guesses. A word that is `named` and has no safe guess stays."""
    text, corrected = evidence.texts[row], evidence.corrections[row]
    # Disguised words in hashtags and addresses, or in capitals, are read but not rewritten.
    is_read = bool(corrected) and (check.reason == "disguise" or _turns(evidence, row))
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
    return Explanation(reason, suspects, apply_edits(text, edits), evidence.queries.ask([(row, edits)]))


def _turns(evidence: Evidence, row: int) -> bool:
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
