"""The detector must read all that a model reads: inside hashtags, mentions and addresses, in any letter case."""

import re

from fgws_detect.languages.steps.markup import words_with_markup
from fgws_detect.languages.steps.spans import Spans
from fgws_detect.text import Text, protected_spans

_SIGN = re.compile(r"[!-&(-/:-@\[-`{-~]")
_ADDRESS_PARTS = re.compile(
    r"^(?:https?://|ftp://)?(?:www\.)?|(?<=[/=])(?=[\w-]{0,99}\d)[\w-]{6,}", re.IGNORECASE
)
_ENCODED = re.compile(r"([A-Za-z0-9+/=]{16,})")


def exposed(text: Text) -> Text:
    """`text` in lower case, with spaces for the signs that protect a span. Every offset stays the same."""
    return _exposed(text) if isinstance(text, str) else (_exposed(text[0]), _exposed(text[1]))


def _exposed(text: str) -> str:
    pieces: list[str] = []
    position = 0
    spans = protected_spans(text)
    broken = spans and Spans(match.span() for match in words_with_markup(text))
    for start, end in spans:
        # An entity is a character, and a tag inside a word is none. Both are for the normaliser.
        if text[start] != "&" and not (broken and broken.touch(start, end)):
            bare = _ADDRESS_PARTS.sub(lambda part: " " * len(part[0]), text[start:end])
            pieces += (_lower(text[position:start]), _lower(_SIGN.sub(" ", bare)))
            position = end
    return "".join([*pieces, _lower(text[position:])])


def _lower(text: str) -> str:
    """Base64 keeps its capitals, or it could not be decoded."""
    pieces = _ENCODED.split(text.replace("İ", "i"))  # the one letter that is longer in lower case
    if len(pieces) == 1:
        return pieces[0].lower()
    return "".join(
        piece if at % 2 and not piece.isupper() else piece.lower() for at, piece in enumerate(pieces)
    )
