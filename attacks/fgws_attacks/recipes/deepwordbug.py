"""DeepWordBug (Gao, Lanchantin, Soffa and Qi, 2018): one typo a word, in order of word importance.

Departures: as in TextAttack, all four kinds of typo are tried on each word and the best is kept. Stop words
and negations are left alone.
"""

from itertools import islice
from string import ascii_lowercase

import regex

from fgws_detect.text import Edit, Word

from ..engine import Example, Steps, Trial
from ..searches.greedy import greedy
from ..searches.ranking import importance
from . import Recipe

_MOST_EDITS = 30


def typos(example: Example, word: Word) -> list[Edit]:
    """One swap of neighbours, one substitution, one deletion and one insertion, each at a random place."""
    letters: list[str] = regex.findall(r"\X", word.text)
    if len(letters) < 2:
        return []
    random = example.random
    alphabet = ascii_lowercase.upper() if word.text.isupper() else ascii_lowercase
    swap, insert = random.randrange(len(letters) - 1), random.randrange(1, len(letters))
    change, drop = random.randrange(len(letters)), random.randrange(len(letters))
    spellings = (
        [*letters[:swap], letters[swap + 1], letters[swap], *letters[swap + 2 :]],
        [*letters[:change], random.choice(alphabet), *letters[change + 1 :]],
        [*letters[:drop], *letters[drop + 1 :]],
        [*letters[:insert], random.choice(alphabet), *letters[insert:]],
    )
    return [
        Edit(word.start, word.end, typo, word.field)
        for typo in dict.fromkeys(map("".join, spellings))
        if typo.lower() != word.text.lower() and not example.language.is_negation(typo)
    ]


def search(example: Example) -> Steps[Trial]:
    ranking = yield from importance(example, example.content_words)
    return (yield from greedy(example, (typos(example, word) for word in islice(ranking, _MOST_EDITS))))


RECIPES = [
    Recipe(
        "deepwordbug",
        "Typos, in order of word importance",
        lambda model, settings: search,
        languages=("en",),
        family="typos",
    )
]
