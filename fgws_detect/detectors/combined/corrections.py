"""The normaliser's corrections that count as evidence, at a bounded cost for a text of any length."""

import re

from fgws_detect.text import Edit, Edits, Text, fields
from fgws_detect.text.batch import Batch
from fgws_detect.text.samples import lengths_of
from fgws_detect.text.stretches import whole_word_edits

from .domain import Domain

_MOST_PIECES, _PIECE = 12, 2_000
_PIECES = re.compile(rf"(?s).{{{_PIECE // 2},{_PIECE}}}(?:\s|\Z)|.{{1,{_PIECE}}}")


def corrections(domain: Domain, batch: Batch) -> dict[int, Edits]:
    """By row, for the texts that have any. Of a very long one, only the least readable pieces are normalised."""
    long = [row for row, size in enumerate(lengths_of(batch.texts)) if size > _MOST_PIECES * _PIECE]
    if not long:
        return _of_whole(domain, batch)
    short = ["" if row in long else text for row, text in enumerate(batch.texts)]
    found = {row: edits for row in long if (edits := _of_pieces(domain, batch.texts[row]))}
    return _of_whole(domain, domain.language.batch(short)) | found


def restorations_of(texts: list[Text], domain: Domain) -> list[Edits]:
    """Of texts as they were written, where capitals and addresses tell the normaliser what to leave alone."""
    restorations: list[Edits] = [()] * len(texts)
    for row, edits in corrections(domain, domain.language.batch(texts)).items():
        words = domain.language.words(*domain.flattened([texts[row]]))
        restorations[row], _ = whole_word_edits(texts[row], edits, words)
    return restorations


def _of_whole(domain: Domain, batch: Batch) -> dict[int, Edits]:
    found = domain.normalizer.corrections(batch, eager=True).items()
    return {row: edits for row, own in found if (edits := tuple(one.edit for one in own if one.is_evidence))}


def _of_pieces(domain: Domain, text: Text) -> Edits:
    def unfamiliar_letters(piece: Edit) -> int:
        words = piece.replacement.lower().split()
        return sum(len(word) for word in words if word.strip(".,!?") not in domain.vocabulary.counts)

    pieces = [
        Edit(*piece.span(), piece[0], field)
        for field, side in enumerate(fields(text))
        for piece in _PIECES.finditer(side)
    ]
    worst = sorted(
        sorted(pieces, key=unfamiliar_letters)[-_MOST_PIECES:], key=lambda one: (one.field, one.start)
    )
    found = _of_whole(domain, domain.language.batch([piece.replacement for piece in worst]))
    return tuple(
        Edit(piece.start + edit.start, piece.start + edit.end, edit.replacement, piece.field)
        for at, piece in enumerate(worst)
        for edit in found.get(at, ())
    )
