"""The telling words get a typo, and each is marked as a hashtag, mention, address or name, which a checker may skip."""

from collections.abc import Callable

from fgws_detect.text import Edit

from .message import Message, Variant

_MARKS: dict[str, Callable[[str], str]] = {
    "hashtag": "#{}".format,
    "mention": "@{}".format,
    "address": "www.{}".format,
    "capitals": str.upper,
    "title": str.capitalize,
}


def hashtag(message: Message) -> list[Edit]:
    """Typos, with # before each."""
    return _marked(message, _MARKS["hashtag"])


def mention(message: Message) -> list[Edit]:
    """Typos, with @ before each."""
    return _marked(message, _MARKS["mention"])


def address(message: Message) -> list[Edit]:
    """Typos, with www. before each."""
    return _marked(message, _MARKS["address"])


def capitals(message: Message) -> list[Edit]:
    """Typos, each in capitals."""
    return _marked(message, _MARKS["capitals"])


def title(message: Message) -> list[Edit]:
    """Typos, each with a capital first letter."""
    return _marked(message, _MARKS["title"])


def mixed(message: Message) -> list[Edit]:
    """Typos, each marked in a way of its own."""
    return _marked(message, lambda word: message.random.choice(list(_MARKS.values()))(word))


def _marked(message: Message, mark: Callable[[str], str]) -> list[Edit]:
    """With no query to tell which words matter, a sender changes those that harmless messages seldom have."""
    language = message.language
    plain = language.stop_words.union(message.harmless.good_words)
    telling = [
        word
        for word in message.words
        if word.text.lower() not in plain and not word.text.isdigit() and not language.is_negation(word.text)
    ]

    def change(word: str) -> str:
        return mark(typo) if (typo := message.typo(word)) else word

    return message.respell(change, telling)


VARIANTS: dict[str, Variant] = {
    "hashtag": hashtag,
    "mention": mention,
    "address": address,
    "capitals": capitals,
    "title": title,
    "mixed": mixed,
}
