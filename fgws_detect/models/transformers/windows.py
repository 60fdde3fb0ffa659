"""What a model with a limit on tokens reads of a long text."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from fgws_detect.models.base import Model
from fgws_detect.text import Text, fields

Counter = Callable[[list[str]], list[int]]

_CHARACTERS_A_TOKEN = 4
_LONGEST_TOKEN = 32
"""Characters. A text with more for each token of the window is counted whole only if that much of it fits."""
_LAST_SPACE = re.compile(r"\s(?=\S*\Z)")
_LONGEST_WORD = 40


def visible_ends(encoding: Any, text: Text, window: int) -> tuple[int, ...]:
    """How far into each field the tokens of an encoding reach, if it was truncated on the right."""
    if len(encoding) < window:
        return tuple(map(len, fields(text)))
    ends = {field: end for field, (_, end) in zip(encoding.sequence_ids, encoding.offsets, strict=True)}
    return tuple(ends.get(field, 0) for field in range(len(fields(text))))


def overlong_rows(model: Model, texts: Sequence[Text], room: int, count: Counter) -> list[int]:
    """`Model.overlong`. One count of all the texts clears those with fewer than `room` tokens."""
    most = _LONGEST_TOKEN * room
    counts = iter(count([side[:most] for text in texts for side in fields(text)]) if len(texts) else ())
    return [
        row
        for row, sides in enumerate(map(fields, texts))
        if (sum(next(counts) for _ in sides) >= room or max(map(len, sides)) > most)
        and (
            model.visible(texts[row]) != tuple(map(len, sides))
            or any(len(model.windows(side)) > 1 for side in sides)
        )
    ]


def cover(text: str, room: int, count: Counter) -> list[tuple[int, int]]:
    """Spans of at most `room` tokens each, as `count` counts them, that overlap by a quarter and cover `text`."""
    # Only counting tells: a normaliser can make one character eighteen, and a tokenizer can add marks of its own.
    head = text[: _LONGEST_TOKEN * room]
    if count([head])[0] <= room and (head == text or count([text])[0] <= room):
        return [(0, len(text))]
    spans: list[tuple[int, int]] = []
    start, size = 0, _CHARACTERS_A_TOKEN * room
    while True:
        end = _word_boundary(text, start, start + size)
        [tokens] = count([text[start:end]])
        size = max(1, min(2 * size, int(0.93 * (end - start) * room / max(1, tokens))))
        if tokens > room and end > start + 1:
            continue
        spans.append((start, end))
        if end == len(text):
            return spans
        start = _word_boundary(text, start, end - (end - start) // 4)


def _word_boundary(text: str, start: int, at: int) -> int:
    """`at`, or the last space a little before it."""
    if at >= len(text):
        return len(text)
    space = _LAST_SPACE.search(text, max(at - _LONGEST_WORD, (start + at) // 2 + 1), at + 1)
    return space.start() if space else at
