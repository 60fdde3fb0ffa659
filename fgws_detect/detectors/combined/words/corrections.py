"""The normaliser's edits as suspects that a person can read."""

from collections.abc import Sequence

from fgws_detect.text import Edit, Edits, Text, Word, apply_edits, fields


def whole_word_edits(text: Text, edits: Edits, words: Sequence[Word]) -> tuple[Edits, set[Word]]:
    """Widen edits, which may be a single invisible character, to the words they touch. Also give those words."""
    if not edits:
        return (), set()
    widened: list[Edit] = []
    touched: set[Word] = set()
    for cluster in _clusters([*edits, *words]):
        own = [span for span in cluster if isinstance(span, Edit)]
        if own:
            start, end, field = cluster[0].start, max(span.end for span in cluster), cluster[0].field
            shifted = [Edit(edit.start - start, edit.end - start, edit.replacement) for edit in own]
            widened.append(Edit(start, end, apply_edits(fields(text)[field][start:end], shifted), field))
            touched.update(span for span in cluster if isinstance(span, Word))
    return tuple(widened), touched


def _clusters(spans: list[Edit | Word]) -> list[list[Edit | Word]]:
    """Spans that overlap. An edit of nothing but separators also joins the words on either side."""
    clusters: list[list[Edit | Word]] = []
    reach, joins = (-1, 0), False
    for span in sorted(spans, key=lambda span: (span.field, span.start, span.end)):
        loose = isinstance(span, Edit) and (not span.replacement or span.start == span.end)
        if (span.field, span.start) < reach or ((span.field, span.start) == reach and (joins or loose)):
            clusters[-1].append(span)
        else:
            clusters.append([span])
        reach, joins = max(reach, (span.field, span.end)), loose
    return clusters
