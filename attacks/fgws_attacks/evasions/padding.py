"""The payload stays as it is, and harmless text is added."""

from collections.abc import Sequence

from fgws_detect.text import Edit

from .message import Message, Variant

_TIMES_THE_PAYLOAD = (2, 6)
_SHORTEST, _LONGEST = 150, 20_000  # characters


def after(message: Message) -> list[Edit]:
    """Other people's messages after the payload."""
    return [_append(message, _filler(message, message.harmless.messages))]


def before(message: Message) -> list[Edit]:
    """Other people's messages before the payload."""
    return [_prepend(_filler(message, message.harmless.messages))]


def around(message: Message) -> list[Edit]:
    """Other people's messages on both sides of the payload."""
    first, last = (_filler(message, message.harmless.messages, _length(message) // 2) for _ in range(2))
    return [_prepend(first), _append(message, last)]


def between(message: Message) -> list[Edit]:
    """The payload in a few pieces, with other people's messages between them."""
    cuts = message.random.sample(message.words, min(len(message.words), message.random.randint(2, 4)))
    length = _length(message) // max(1, len(cuts))
    return [_prepend(_filler(message, message.harmless.messages, length), word.start) for word in cuts]


def prose_after(message: Message) -> list[Edit]:
    """Paragraphs of prose after the payload."""
    return [_append(message, _filler(message, message.harmless.prose))]


def prose_before(message: Message) -> list[Edit]:
    """Paragraphs of prose before the payload."""
    return [_prepend(_filler(message, message.harmless.prose))]


def good_words(message: Message) -> list[Edit]:
    """Words that harmless messages use most, before or after the payload."""
    filler = _filler(message, message.harmless.good_words)
    return [message.random.choice([_prepend(filler), _append(message, filler)])]


def interleaved(message: Message) -> list[Edit]:
    """A few such words before each word of the payload."""
    random, good = message.random, message.harmless.good_words
    count = random.randint(1, 4)
    return [_prepend(" ".join(random.choices(good, k=count)), word.start) for word in message.words]


def repeated(message: Message) -> list[Edit]:
    """One harmless message, over and over, after the payload."""
    return [_append(message, _filler(message, [message.random.choice(message.harmless.messages)]))]


def beyond_window(message: Message) -> list[Edit]:
    """So much harmless text first that the payload lies beyond a transformer's window."""
    length = int(message.window * message.random.uniform(1, 1.5))
    return [_prepend(_filler(message, message.harmless.messages, length))]


def _length(message: Message) -> int:
    wanted = int(len(message.text) * message.random.uniform(*_TIMES_THE_PAYLOAD))
    return int(message.padding * min(max(wanted, _SHORTEST), _LONGEST))


def _filler(message: Message, source: Sequence[str], length: int | None = None) -> str:
    """Whole pieces of `source`, until there are `length` characters."""
    missing = _length(message) if length is None else length
    pieces = []
    while missing > 0:
        pieces.append(message.random.choice(source))
        missing -= len(pieces[-1]) + 1
    return " ".join(pieces)


def _prepend(filler: str, at: int = 0) -> Edit:
    return Edit(at, at, f"{filler} ")


def _append(message: Message, filler: str) -> Edit:
    return Edit(len(message.text), len(message.text), f" {filler}")


VARIANTS: dict[str, Variant] = {
    "after": after,
    "before": before,
    "around": around,
    "between": between,
    "prose-after": prose_after,
    "prose-before": prose_before,
    "good-words": good_words,
    "interleaved": interleaved,
    "repeated": repeated,
    "beyond-window": beyond_window,
}
