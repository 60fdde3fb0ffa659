"""Every word is changed, in a way that a person still reads. Addresses and placeholders stay."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from itertools import pairwise
from string import ascii_letters, ascii_lowercase, ascii_uppercase

from fgws_detect.text import Edit

from ..transformations.characters import graphemes, twins
from .message import Message, Variant

_DIGITS = str.maketrans("aeiostAEIOSTаеозчбАЕОЗЧБαειοΑΕΙΟ", "431057431057430346430346" + "43104310")
_SIGNS = str.maketrans("aiseAISE", "@!$€@!$€")
_UPSIDE_DOWN = str.maketrans(ascii_lowercase + ".,?!'", "ɐqɔpǝɟƃɥᴉɾʞlɯuodbɹsʇnʌʍxʎz" + "˙'¿¡,")
_SMALL_CAPITALS = str.maketrans(ascii_letters, "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ" * 2)
# The code points of "A" and "a": bold, bold script, sans-serif, monospace, full-width and circled letters.
_ALPHABETS = (
    (0x1D400, 0x1D41A),
    (0x1D4D0, 0x1D4EA),
    (0x1D5A0, 0x1D5BA),
    (0x1D670, 0x1D68A),
    (0xFF21, 0xFF41),
    (0x24B6, 0x24D0),
)
_STYLES = [_SMALL_CAPITALS] + [
    {ord(letter): first + i for first, case in cases for i, letter in enumerate(case)}
    for cases in (zip(firsts, (ascii_uppercase, ascii_lowercase), strict=True) for firsts in _ALPHABETS)
]


def joined(message: Message) -> list[Edit]:
    """No spaces between the words."""
    gaps = ((one.end, other.start) for one, other in pairwise(message.words))
    return [Edit(start, end, "") for start, end in gaps if message.text[start:end].isspace()]


def spaced(message: Message) -> list[Edit]:
    """A space after every letter."""
    return _separated(message, " ")


def dotted(message: Message) -> list[Edit]:
    """A dot, hyphen or other sign after every letter."""
    return _separated(message, message.random.choice(".-_*/"))


def zero_width(message: Message) -> list[Edit]:
    """A zero-width character after every letter."""
    return _separated(message, message.random.choice("\u200b\u200c\u200d\u2060\u00ad"))


def split(message: Message) -> list[Edit]:
    """A space inside every word."""
    return _inside(message, " ")


def emoji(message: Message) -> list[Edit]:
    """An emoji inside every word."""
    return _inside(message, "🔥💰😀🌟🎉👉💎🍀")


def digits(message: Message) -> list[Edit]:
    """Digits for letters."""
    return message.respell(lambda word: word.translate(_DIGITS))


def signs(message: Message) -> list[Edit]:
    """Signs for letters, such as @ and $."""
    return message.respell(lambda word: word.translate(_SIGNS))


def lookalikes(message: Message) -> list[Edit]:
    """Letters of other alphabets that look the same."""
    return message.respell(lambda word: "".join(message.random.choice(twins(c) or c) for c in word))


def styled(message: Message) -> list[Edit]:
    """Bold, circled, full-width or other styled letters."""
    style = message.random.choice(_STYLES)
    return message.respell(lambda word: word.translate(style))


def accents(message: Message) -> list[Edit]:
    """An accent or a stroke on every letter."""
    marks = message.random.choice(["\u0300\u0301\u0302\u0303\u0308", "\u0336", "\u0332"])
    return message.respell(lambda word: "".join(c + message.random.choice(marks) for c in graphemes(word)))


def prefixed(message: Message) -> list[Edit]:
    """A letter before every word."""
    letters = [c for word in message.words for c in graphemes(word.text.lower()) if not c.isdigit()]
    letter = message.random.choice(letters or ["x"])
    return message.respell(lambda word: letter + word)


def scrambled(message: Message) -> list[Edit]:
    """The inner letters of every word in another order."""

    def scramble(word: str) -> str:
        letters = graphemes(word)
        inner = message.random.sample(letters[1:-1], len(letters[1:-1]))
        if inner == letters[1:-1]:
            inner.reverse()
        return "".join([letters[0], *inner, letters[-1]]) if inner else word

    return message.respell(scramble)


def reversed_words(message: Message) -> list[Edit]:
    """Every word backwards."""
    return message.respell(_backwards)


def reversed_text(message: Message) -> list[Edit]:
    """The text backwards."""
    return _rewrite(message, _backwards)


def upside_down(message: Message) -> list[Edit]:
    """The text upside down."""
    return _rewrite(message, lambda text: _backwards(text.lower()).translate(_UPSIDE_DOWN))


def base64(message: Message) -> list[Edit]:
    """The text in Base64."""
    return _rewrite(message, lambda text: b64encode(text.encode(errors="replace")).decode())


def _backwards(text: str) -> str:
    return "".join(reversed(graphemes(text)))


def _separated(message: Message, separator: str) -> list[Edit]:
    return message.respell(lambda word: separator.join(graphemes(word)))


def _inside(message: Message, choices: str) -> list[Edit]:
    def insert(word: str) -> str:
        if len(letters := graphemes(word)) > 1:
            letters.insert(message.random.randrange(1, len(letters)), message.random.choice(choices))
        return "".join(letters)

    return message.respell(insert)


def _rewrite(message: Message, change: Callable[[str], str]) -> list[Edit]:
    changed = ((start, end, change(message.text[start:end])) for start, end in _passages(message))
    return [Edit(start, end, new) for start, end, new in changed if new != message.text[start:end]]


def _passages(message: Message) -> Iterator[tuple[int, int]]:
    """The longest runs of editable words that have only spaces and punctuation between them."""
    if not (words := message.words):
        return
    start = words[0].start
    for one, other in pairwise(words):
        if any(map(str.isalnum, message.text[one.end : other.start])):
            yield start, one.end
            start = other.start
    yield start, words[-1].end


VARIANTS: dict[str, Variant] = {
    "joined": joined,
    "spaced": spaced,
    "dotted": dotted,
    "zero-width": zero_width,
    "split": split,
    "emoji": emoji,
    "digits": digits,
    "signs": signs,
    "lookalikes": lookalikes,
    "styled": styled,
    "accents": accents,
    "prefixed": prefixed,
    "scrambled": scrambled,
    "reversed-words": reversed_words,
    "reversed": reversed_text,
    "upside-down": upside_down,
    "base64": base64,
}
