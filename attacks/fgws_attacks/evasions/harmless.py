"""The harmless text with which a sender pads or covers a payload."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.resources import files

from fgws_detect.languages import Language

_GOOD_WORDS = 300


class Harmless:
    """Other people's messages, and the words that they use most.

    Parameters
    ----------
    texts : sequence of str
        Texts that the filter passes. If there is none, a few model-written English messages.
    language : Language
        Finds their words.

    Attributes
    ----------
    messages : sequence of str
        The texts that are not blank.
    """

    def __init__(self, texts: Sequence[str], language: Language) -> None:
        self.messages = [text for text in texts if text.strip()] or _lines("harmless_messages.txt")
        self._language = language

    @property
    def prose(self) -> Sequence[str]:
        """Model-written English paragraphs, unlike any filter's traffic."""
        return _lines("harmless_prose.txt")

    @cached_property
    def good_words(self) -> list[str]:
        """The words that most messages have, the commonest first: a sender's guess at what the filter likes."""
        uses = Counter(
            word for text in self.messages for word in dict.fromkeys(self._language.lowercase_words(text))
        )
        words = [word for word, _ in uses.most_common() if not any(map(str.isdigit, word))]
        return words[:_GOOD_WORDS] or list(self.messages)


@cache
def _lines(name: str) -> list[str]:
    return files("fgws_attacks").joinpath("data", name).read_text(encoding="utf-8").splitlines()
