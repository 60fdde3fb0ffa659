"""The harmless text with which a sender pads or covers a payload."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from importlib.resources import files
from itertools import islice
from random import Random

from fgws_detect.languages import Language

_GOOD_WORDS = 300
_COMMON_WORDS, _RUNS, _WORDS_A_RUN = 1000, 200, 8


class Harmless:
    """Other people's messages, and the words that they use most.

    Parameters
    ----------
    texts : sequence of str
        Texts that the filter passes. If there is none, a few model-written messages in English, and in any other
        language random runs of its common words.
    language : Language
        That of the payload.

    Attributes
    ----------
    messages : sequence of str
        The texts that are not blank.
    """

    def __init__(self, texts: Sequence[str], language: Language) -> None:
        self.messages = [text for text in texts if text.strip()] or _filler(language, "harmless_messages.txt")
        self._language = language

    @property
    def prose(self) -> Sequence[str]:
        """Text unlike any filter's traffic: in English, model-written paragraphs."""
        return _filler(self._language, "harmless_prose.txt")

    @cached_property
    def good_words(self) -> list[str]:
        """The words that most messages have, the commonest first: a sender's guess at what the filter likes."""
        uses = Counter(
            word for text in self.messages for word in dict.fromkeys(self._language.lowercase_words(text))
        )
        words = [word for word, _ in uses.most_common() if not any(map(str.isdigit, word))]
        return words[:_GOOD_WORDS] or list(self.messages)


HarmlessByLanguage = Callable[[Language], Harmless]


def by_language(texts: Sequence[str]) -> HarmlessByLanguage:
    """For rows of mixed languages."""
    return cache(partial(Harmless, texts))


@cache
def _filler(language: Language, english_file: str) -> list[str]:
    """English would not do in another language: a bag of words ignores what it has never seen."""
    if language.code == "en":
        return files("fgws_attacks").joinpath("data", english_file).read_text(encoding="utf-8").splitlines()
    common, random = islice(language.frequencies(), _COMMON_WORDS), Random(english_file)
    words = [word for word in common if not any(map(str.isdigit, word)) and not language.may_offend(word)]
    return [" ".join(random.choices(words, k=_WORDS_A_RUN)) for _ in range(_RUNS)]
