"""Where the sentences of a text are."""

import re
from collections.abc import Iterator

from fgws_detect.text import Text, Word, fields

_BREAK = re.compile(r"(?:(?<=[.!?…])|(?<=[.!?…][\"'”’)]))\s+|\n|<br ?/?>")


def sentences(text: Text) -> Iterator[Word]:
    """Spans without the space around them. An abbreviation's full stop ends a sentence too, which is harmless."""
    for field, side in enumerate(fields(text)):
        cuts = [0, *(edge for found in _BREAK.finditer(side) for edge in found.span()), len(side)]
        for start, end in zip(cuts[::2], cuts[1::2], strict=True):
            if sentence := side[start:end].strip():
                first = side.index(sentence, start)
                yield Word(first, first + len(sentence), sentence, field)
