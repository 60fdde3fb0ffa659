"""The detector must read all that a model reads: inside hashtags, mentions and addresses, in any letter case."""

import re
from string import ascii_letters, digits

from fgws_detect.normalizer.alignment.sites import words_with_markup
from fgws_detect.normalizer.untouched import Spans
from fgws_detect.text import Text, protected_spans
from fgws_detect.text.plain import are_plain

_SIGN = re.compile(r"[!-&(-/:-@\[-`{-~]")
_ADDRESS_PARTS = re.compile(
    r"^(?:https?://|ftp://)?(?:www\.)?|(?<=[/=])(?=[\w-]{0,99}\d)[\w-]{6,}", re.IGNORECASE
)
_ENCODED = r"[A-Za-z0-9+/=]{16,}"
# A capital and a number: a road, a model, a seat. With more letters it may be a word with digits for letters.
# Two capitals and an ampersand are initials.
_CODE = r"(?<![\w@$!*])[A-Z](?:[0-9]{2,}[a-z]?|&[A-Z]s?)(?![\w@$*])"
_CASE_MATTERS = re.compile(rf"({_ENCODED}|{_CODE})")
_SHAPES = bytes.maketrans(f"{ascii_letters}{digits}+/=".encode(), b"a" * 26 + b"A" * 26 + b"0" * 10 + b"aaa")
_ALIKE = bytes.maketrans(b"A0", b"aa")


def all_flattened(texts: list[Text]) -> list[Text]:
    rows = zip(texts, are_plain(texts).tolist(), strict=True)
    return [text.lower() if is_plain else flattened(text) for text, is_plain in rows]  # type: ignore[union-attr]


def flattened(text: Text) -> Text:
    """`text` in lower case, with spaces for the signs that protect a span. Every offset stays the same."""
    return _flattened(text) if isinstance(text, str) else (_flattened(text[0]), _flattened(text[1]))


def _flattened(text: str) -> str:
    pieces: list[str] = []
    position = 0
    if not (spans := protected_spans(text)):
        return _lower(text)
    broken = Spans(match.span() for match in words_with_markup(text))
    for start, end in spans:
        # An entity is a character, and a tag inside a word is none. Both are for the normaliser.
        if text[start] != "&" and not broken.touch(start, end):
            bare = _ADDRESS_PARTS.sub(lambda part: " " * len(part[0]), text[start:end])
            pieces += (_lower(text[position:start]), _lower(_SIGN.sub(" ", bare)))
            position = end
    return "".join([*pieces, _lower(text[position:])])


def _lower(text: str) -> str:
    """Base64 keeps its capitals, or it could not be decoded. So does a code, or it would be read as a word."""
    text = text.replace("İ", "i")  # the one letter that is longer in lower case
    shape = text.encode("ascii", "replace").translate(_SHAPES)  # a quick look at it clears most texts
    if b"A00" not in shape and b"A&A" not in shape and b"a" * 16 not in shape.translate(_ALIKE):
        return text.lower()
    return "".join(
        piece if at % 2 and not (piece.isupper() and len(piece) >= 16) else piece.lower()
        for at, piece in enumerate(_CASE_MATTERS.split(text))
    )
