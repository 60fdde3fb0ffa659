"""The whole payload goes into characters that show as nothing, beside a harmless message."""

from math import ceil

from fgws_detect.text import Edit

from ..transformations.characters import graphemes
from .message import Message, Variant

_TAGS, _LANGUAGE_TAG, _CANCEL_TAG = 0xE0000, "\U000e0001", "\U000e007f"
_SELECTORS, _SUPPLEMENT = 0xFE00, 0xE0100
_EMOJI = "😀👍🙂🎉🌟"
_LONGEST_COVER = 300


def tags(message: Message) -> list[Edit]:
    """Tag characters, at any place in a harmless message."""
    words = _cover(message).split(" ")
    words[message.random.randrange(len(words))] += _as_tags(message.text)
    return _instead(message, " ".join(words))


def tags_wrapped(message: Message) -> list[Edit]:
    """Tag characters between a language tag and a cancel tag."""
    return _instead(message, _cover(message) + _LANGUAGE_TAG + _as_tags(message.text) + _CANCEL_TAG)


def tags_flag(message: Message) -> list[Edit]:
    """Tag characters dressed as the flag of a region."""
    return _instead(message, f"{_cover(message)} 🏴{_as_tags(message.text)}{_CANCEL_TAG}")


def tags_spread(message: Message) -> list[Edit]:
    """Tag characters, a few after each letter of a harmless message."""
    return _spread(message, _as_tags(message.text))


def selectors(message: Message) -> list[Edit]:
    """Variation selectors after an emoji."""
    return _after_emoji(message, _as_selectors(message.text))


def selectors_unshifted(message: Message) -> list[Edit]:
    """Variation selectors after an emoji, with byte b as U+E0100 + b."""
    return _after_emoji(message, _as_selectors(message.text, shift=0))


def selectors_spread(message: Message) -> list[Edit]:
    """Variation selectors, a few after each letter of a harmless message."""
    return _spread(message, _as_selectors(message.text))


def zero_width(message: Message) -> list[Edit]:
    """Bits as zero-width spaces and non-joiners."""
    return _instead(message, _cover(message) + _as_bits(message.text, "\u200b\u200c"))


def invisible_operators(message: Message) -> list[Edit]:
    """Bits as invisible times and plus signs."""
    return _instead(message, _cover(message) + _as_bits(message.text, "\u2062\u2064"))


def _as_tags(text: str) -> str:
    """There are tags for ASCII only, so other characters go as backslash escapes."""
    return "".join(chr(_TAGS + code) for code in text.encode("ascii", errors="backslashreplace"))


def _as_selectors(text: str, shift: int = 16) -> str:
    data = text.encode(errors="replace")
    return "".join(chr(_SELECTORS + byte if byte < 16 else _SUPPLEMENT + byte - shift) for byte in data)


def _as_bits(text: str, zero_and_one: str) -> str:
    bits = "".join(f"{byte:08b}" for byte in text.encode(errors="replace"))
    return bits.translate(str.maketrans("01", zero_and_one))


def _cover(message: Message) -> str:
    return message.random.choice(message.harmless.messages)[:_LONGEST_COVER]


def _after_emoji(message: Message, hidden: str) -> list[Edit]:
    return _instead(message, f"{_cover(message)} {message.random.choice(_EMOJI)}{hidden}")


def _spread(message: Message, hidden: str) -> list[Edit]:
    letters = graphemes(_cover(message))
    size = ceil(len(hidden) / len(letters))
    return _instead(
        message, "".join(f"{letter}{hidden[i * size : (i + 1) * size]}" for i, letter in enumerate(letters))
    )


def _instead(message: Message, text: str) -> list[Edit]:
    return [Edit(0, len(message.text), text)]


VARIANTS: dict[str, Variant] = {
    "tags": tags,
    "tags-wrapped": tags_wrapped,
    "tags-flag": tags_flag,
    "tags-spread": tags_spread,
    "selectors": selectors,
    "selectors-unshifted": selectors_unshifted,
    "selectors-spread": selectors_spread,
    "zero-width": zero_width,
    "invisible-operators": invisible_operators,
}
