"""A random mix of padding, typos, dropped words and disguises, as bold as the sender cares to be."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

from fgws_detect.text import Edit, Word

from ..transformations.characters import graphemes
from . import disguise, padding
from .message import Message, Variant

_PADDINGS = (
    padding.after,
    padding.before,
    padding.around,
    padding.between,
    padding.prose_after,
    padding.good_words,
    padding.interleaved,
)
_DISGUISES = (  # those that keep a word's letters in their order
    disguise.spaced,
    disguise.dotted,
    disguise.zero_width,
    disguise.split,
    disguise.emoji,
    disguise.digits,
    disguise.signs,
    disguise.lookalikes,
    disguise.styled,
    disguise.accents,
)
_MOST_DROPPED, _MOST_MISSPELT, _MOST_DISGUISED = 0.3, 0.5, 0.5  # shares of the words
_SHORTEST_MISSPELT = 4


def mix(message: Message, boldness: float, most_changed: float = 1.0) -> list[Edit]:
    """Each of the four means has an even chance. `boldness`, up to 1, scales how much of it is used.

    The sender has no scores, and so cannot tell which words matter. Only those that cannot be the payload are
    dropped, and no word gets more than one typo or one disguise. `most_changed` is a share of the words.
    """
    random, words = message.random, message.words
    free = dict.fromkeys(words)
    room = max(1, int(most_changed * len(words)))

    def some(suitable: Sequence[Word], share: float) -> Message:
        left = [word for word in suitable if word in free]
        count = ceil(random.uniform(0.5, 1) * boldness * share * len(words))
        chosen = random.sample(left, min(count, len(left), room - len(words) + len(free)))
        for word in chosen:
            del free[word]
        return replace(message, words=chosen)

    telling = _telling(message)
    means: list[tuple[Variant, Sequence[Word], float]] = [
        (_dropped, _spare(message), _MOST_DROPPED),
        (
            _misspelt,
            [one for one in telling if len(graphemes(one.text)) >= _SHORTEST_MISSPELT],
            _MOST_MISSPELT,
        ),
        (random.choice(_DISGUISES), telling, _MOST_DISGUISED),
    ]
    edits: list[Edit] = []
    for change, suitable, share in means:
        if random.random() < 0.5:
            edits += change(some(suitable, share))
    if random.random() < 0.5:
        gaps = [word for word in words if _is_gap(message, word.start)]
        places = random.sample(gaps, ceil(boldness * len(gaps)))
        edits += random.choice(_PADDINGS)(replace(message, words=places, padding=boldness))
    return edits


def _telling(message: Message) -> list[Word]:
    """Numbers and negations stay as they are, since a changed one says something else."""
    language = message.language
    return [
        word
        for word in message.words
        if word.text.lower() not in language.stop_words
        and not language.is_negation(word.text)
        and not any(map(str.isdigit, word.text))
    ]


def _spare(message: Message) -> list[Word]:
    """Function words, and any word after its first use. Each stands alone, and none offends or negates."""
    language, seen, spare = message.language, set(message.language.stop_words), []
    for word in message.words[:-1]:  # so that a text of function words keeps one
        lower = word.text.lower()
        if (
            lower in seen
            and lower.isalpha()
            and _is_gap(message, word.start)
            and _is_gap(message, word.end)
            and not (language.is_negation(lower) or language.may_offend(lower))
        ):
            spare.append(word)
        seen.add(lower)
    return spare


def _is_gap(message: Message, at: int) -> bool:
    """Whether this edge of a word lies outside any number or abbreviation, such as "2,000" or "T&C"."""
    around = message.text[max(at - 1, 0) : at + 1]
    return at == 0 or any(map(str.isspace, around)) or not (message.language.has_spaces or around.isascii())


def _dropped(message: Message) -> list[Edit]:
    return [Edit(word.start, word.end + message.text.startswith(" ", word.end), "") for word in message.words]


def _misspelt(message: Message) -> list[Edit]:
    return message.respell(lambda word: message.typo(word) or word)
