"""What a sender can learn without showing the payload: each probe is one word at the end of a harmless message."""

from collections.abc import Sequence
from typing import NamedTuple

from fgws_detect.text import Edit, Word, fields

from ..engine import Example, Steps
from ..evasions import FAMILIES, Harmless, Message
from ..searches.greedy import Candidates
from ..transformations.typos import typos
from .gateway import Reply, Send

_CARRIER_WORDS = 6
_MOST_FILLERS, _MOST_RESPELT = 100, 8
_WORTH_RESPELLING = 0.15  # of the worst word's harm
_DISGUISES = ("split", "emoji", "digits", "signs", "dotted", "prefixed", "scrambled")
_MOST_SYNONYMS, _GLUED = 4, 2


class Findings(NamedTuple):
    harms: dict[Word, float]
    """How far each word of the payload speaks against the goal, the worst first."""
    spellings: list[list[Edit]]
    """For the worst words, the changes that help, the least suspect first."""
    fillers: list[str]
    """Harmless words, the most helpful first."""


def probe(
    example: Example, send: Send, synonyms: Candidates, harmless: Harmless, fillers: Sequence[str]
) -> Steps[Findings]:
    """It spends at most three fifths of the budget."""
    share, message = example.remaining // 5, example.random.choice(harmless.messages)
    carrier = message[
        : max((word.end for word in example.language.segment(message)[:_CARRIER_WORDS]), default=0)
    ]

    def replies(strings: Sequence[str], most: int) -> Steps[dict[str, Reply]]:
        strings, sides = list(dict.fromkeys(strings))[:most], list(enumerate(fields(example.text)))
        rows = [tuple(Edit(0, len(side), f"{carrier} {one}", at) for at, side in sides) for one in strings]
        return dict(zip(strings, (yield from send(rows)), strict=True))

    fillers = [one for one in fillers if not example.language.is_negation(one)]
    # The empty string measures the carrier alone.
    known = yield from replies(["", *(word.text.lower() for word in example.words)], share)
    if not known:
        return Findings({}, [], list(fillers))
    known |= yield from replies([one for one in fillers if one not in known], min(share, _MOST_FILLERS))
    gains = {string: reply.trial.score - known[""].trial.score for string, reply in known.items()}
    helpful = sorted((one for one in fillers if one in gains), key=lambda one: -gains[one])
    helpful = helpful[: max(1, len(helpful) // 2)]
    measured = (word for word in example.words if word.text.lower() in gains)
    harms = {
        word: -gains[word.text.lower()] for word in sorted(measured, key=lambda w: gains[w.text.lower()])
    }

    editable, least = set(example.content_words), _WORTH_RESPELLING * max([0, *harms.values()])
    worst = [word for word in harms if word in editable and harms[word] > least]
    options = [
        _respellings(example, word, synonyms, harmless, helpful)
        for word in worst[: min(example.max_edits, _MOST_RESPELT)]
    ]
    found = yield from replies([edit.replacement for own in options for edit in own], share)

    def ranked(word: Word, edits: list[Edit]) -> list[Edit]:
        before = known[word.text.lower()].trial.score
        tried = {edit: found[edit.replacement] for edit in edits if edit.replacement in found}
        helping = [edit for edit, reply in tried.items() if reply.trial.score > before]
        return sorted(helping, key=lambda edit: tried[edit].inspection.score or 0)

    return Findings(harms, list(filter(None, map(ranked, worst, options))), helpful)


def _respellings(
    example: Example, word: Word, synonyms: Candidates, harmless: Harmless, fillers: list[str]
) -> list[Edit]:
    """Each keeps the word readable: a synonym, one typo, one disguise, or harmless words glued to it in capitals."""
    message = Message(example.side(word), [word], example.language, example.random, harmless)
    disguised = (edit.replacement for name in _DISGUISES for edit in FAMILIES["disguise"][name](message))
    sides = (example.random.choices(fillers or [""], k=2) for _ in range(_GLUED))
    loud = word.text.upper()
    glued = (new for before, after in sides for new in (before + loud, loud + after, before + loud + after))
    edits = [*synonyms(example, word)[:_MOST_SYNONYMS], *typos(example, word), *typos(example, word)]
    edits += (Edit(word.start, word.end, new, word.field) for new in (*disguised, *glued))
    return list(dict.fromkeys(edits))
