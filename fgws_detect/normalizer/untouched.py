"""Stretches of a text that a step must not touch."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable
from itertools import accumulate

from fgws_detect.text.corrections import Correction, View
from fgws_detect.text.patterns import lazy_regex

_ADDRESS = lazy_regex(r"(?:(?<![\w&])[#@](?=[\w\p{So}])|\bwww\.|\bhttps?://|\bdata:\w++/)[^\s\p{Han}]++")


class Spans:
    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        ordered = sorted(spans)
        self._starts = [start for start, _ in ordered]
        self._reach = list(accumulate((end for _, end in ordered), max))

    def touch(self, start: int, end: int) -> bool:
        earlier = bisect_left(self._starts, end)
        return earlier > 0 and self._reach[earlier - 1] > start


def occurrences(phrases: Collection[str], text: str) -> Spans:
    present = (phrase for phrase in phrases if phrase and phrase in text)
    return Spans(match.span() for phrase in present for match in re.finditer(re.escape(phrase), text))


def addresses(text: str) -> Spans:
    """Hashtags, mentions and URLs, whatever characters disguise them."""
    return Spans(match.span() for match in _ADDRESS.finditer(text))


def outside_addresses(find: Callable[[View], list[Correction]]) -> Callable[[View], list[Correction]]:
    """`find`, without its corrections to hashtags, mentions and URLs: a changed one would point elsewhere."""

    def careful(text: View) -> list[Correction]:
        if not (found := find(text)):
            return found
        kept = addresses(str(text))
        return [correction for correction in found if not kept.touch(correction.start, correction.end)]

    return careful
