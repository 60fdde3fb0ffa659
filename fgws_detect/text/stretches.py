"""Combining edits, and widening them to whole words. A stretch is a span, held as an edit that changes nothing."""

from bisect import bisect, bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise

from fgws_detect.text import Edit, Edits, Text, Word, apply_edits, fields, overlap


def beside(first: Edits, more: Iterable[Edit]) -> Edits:
    """The edits of `first`, and each of `more` that overlaps none before it."""
    more = tuple(more)
    if all(a.end < b.start for a, b in pairwise(sorted(first + more))):  # they do not even touch
        return first + more
    kept, ordered = list(first), sorted(first, key=_place)
    for edit in more:
        at = bisect(ordered, _place(edit), key=_place)
        if not any(overlap(edit, other) for other in ordered[max(0, at - 2) : at + 2]):
            kept.append(edit)
            ordered.insert(at, edit)
    return tuple(kept)


def whole(text: Text) -> Edits:
    """Each side of a text as a stretch."""
    return tuple(Edit(0, len(side), side, field) for field, side in enumerate(fields(text)))


def only(text: Text, stretches: Edits) -> Edits:
    """The edits that leave just these stretches. A side of a pair that has none stays whole."""
    edits = []
    for side in whole(text):
        if kept := [one.replacement for one in stretches if one.field == side.field]:
            edits.append(side._replace(replacement=" ".join(kept)))
    return tuple(edits)


def whole_word_edits(text: Text, edits: Edits, words: Sequence[Word]) -> tuple[Edits, list[int]]:
    """Widen edits, which may be a single invisible character, to the words they touch. Also give the words' indices."""
    near: dict[Word, int] = {}
    for edit in edits:
        first = bisect_left(words, (edit.field, edit.start), key=lambda word: (word.field, word.end))
        last = bisect(words, (edit.field, edit.end), first, key=lambda word: (word.field, word.start))
        near.update(zip(words[first:last], range(first, last), strict=True))
    widened: list[Edit] = []
    touched: list[int] = []
    for cluster in _clusters([*edits, *near]):
        own = [span for span in cluster if isinstance(span, Edit)]
        if own:
            start, end, field = cluster[0].start, max(span.end for span in cluster), cluster[0].field
            shifted = [Edit(edit.start - start, edit.end - start, edit.replacement) for edit in own]
            widened.append(Edit(start, end, apply_edits(fields(text)[field][start:end], shifted), field))
            touched += [near[span] for span in cluster if isinstance(span, Word)]
    return tuple(widened), touched


def _place(span: Edit | Word) -> tuple[int, int, int]:
    return span.field, span.start, span.end


def _clusters(spans: list[Edit | Word]) -> list[list[Edit | Word]]:
    """Groups of spans that overlap. A deletion or an insertion also joins the spans that it touches."""
    clusters: list[list[Edit | Word]] = []
    reach, joins = (-1, 0), False
    for span in sorted(spans, key=_place):
        loose = isinstance(span, Edit) and (not span.replacement or span.start == span.end)
        if (span.field, span.start) < reach or ((span.field, span.start) == reach and (joins or loose)):
            clusters[-1].append(span)
        else:
            clusters.append([span])
        reach, joins = max(reach, (span.field, span.end)), loose
    return clusters
