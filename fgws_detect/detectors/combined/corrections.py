"""The normaliser's corrections that count as evidence, at a bounded cost for a text of any length."""

import re
from collections.abc import Sequence

from fgws_detect.text import Edit, Edits, Text, fields

from .domain import Domain

_MOST_PIECES, _PIECE = 12, 2_000
_PIECES = re.compile(rf"(?s).{{{_PIECE // 2},{_PIECE}}}(?:\s|\Z)|.{{1,{_PIECE}}}")


def corrections(domain: Domain, texts: Sequence[Text]) -> list[Edits]:
    """For each text. Of a very long one, only the least readable pieces are normalised."""
    most = _MOST_PIECES * _PIECE if domain.version > 1 else float("inf")
    long = {row for row, text in enumerate(texts) if sum(map(len, fields(text))) > most}
    short = iter(_of_whole(domain, [text for row, text in enumerate(texts) if row not in long]))
    return [_of_pieces(domain, text) if row in long else next(short) for row, text in enumerate(texts)]


def _of_whole(domain: Domain, texts: Sequence[Text]) -> list[Edits]:
    results = domain.normalizer.explain(texts, eager=True) if texts else []
    return [tuple([one.edit for one in result.corrections if one.is_evidence]) for result in results]


def _of_pieces(domain: Domain, text: Text) -> Edits:
    def oddness(piece: Edit) -> float:
        words = piece.replacement.lower().split()
        return sum(len(word) for word in words if word.strip(".,!?") not in domain.counts)

    pieces = [
        Edit(*piece.span(), piece[0], field)
        for field, side in enumerate(fields(text))
        for piece in _PIECES.finditer(side)
    ]
    worst = sorted(sorted(pieces, key=oddness)[-_MOST_PIECES:], key=lambda piece: (piece.field, piece.start))
    return tuple(
        Edit(piece.start + edit.start, piece.start + edit.end, edit.replacement, piece.field)
        for piece, own in zip(worst, _of_whole(domain, [piece.replacement for piece in worst]), strict=True)
        for edit in own
    )
