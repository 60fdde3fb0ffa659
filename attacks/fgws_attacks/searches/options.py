"""Searches that start by trying every candidate must first make the candidates fit the budget."""

from collections.abc import Sequence
from typing import TypeVar

from fgws_detect.text import Edit, Word

from ..engine import Example, Steps, Trial
from ..engine.run import best_of
from .greedy import Candidates
from .ranking import importance

Key = TypeVar("Key")
Options = dict[Word, list[Edit]]


def options_of(example: Example, candidates: Candidates) -> Options:
    return {word: edits for word in example.content_words if (edits := candidates(example, word))}


def affordable(example: Example, options: Options, *, share: float) -> Steps[Options]:
    """All of `options` if `share` of the budget covers them, and otherwise those of the most important words."""
    if sum(map(len, options.values())) <= share * example.remaining:
        return options
    ranking = yield from importance(example, list(options))
    allowance = share * example.remaining
    kept = []
    for word in ranking:
        kept.append(word)
        if (allowance := allowance - len(options[word])) <= 0:
            break
    return {word: options[word] for word in options if word in kept}


def most_important(example: Example, words: Sequence[Word], count: int) -> Steps[list[Word]]:
    """At most `count` of `words`, in the text's order. Nothing is spent if they are no more than that."""
    if len(words) <= count:
        return list(words)
    kept = set(list((yield from importance(example, words)))[:count])
    return [word for word in words if word in kept]


def best_of_each(example: Example, options: dict[Key, list[Edit]]) -> Steps[dict[Key, Trial]]:
    """Try every edit alone, and keep the best of each list."""
    trials = iter((yield from example.evaluate([(edit,) for edits in options.values() for edit in edits])))
    return {key: best_of([next(trials) for _ in edits]) for key, edits in options.items()}
