"""Find a trigger on some examples and test it on the others."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.languages import Language
from fgws_detect.text import Text, fields

from ..whitebox.vocabulary import whole_words
from .objectives import FILLER, Objective
from .search import TriggerBatch, search

_FEWEST = 4


@dataclass(frozen=True, kw_only=True)
class Effort:
    length: int
    shortlist: int
    batch_size: int
    beam: int
    rounds: int
    held_out: int = 200
    """The most examples to test on; never over half of them."""
    seed: int = 0


def find_trigger(
    objective: Objective,
    examples: Sequence[Any],
    effort: Effort,
    *,
    allows: Callable[[str], bool] = lambda word: True,
    transfer: Objective | None = None,
    advance: Callable[[int], None] = lambda done: None,
) -> dict[str, Any]:
    """The trigger's words, and the share of held-out examples on which the aim is met with and without it."""
    random, distinct = Random(effort.seed), list(dict.fromkeys(examples))
    if len(distinct) < _FEWEST:
        raise InputError(f"searching and testing need {_FEWEST} examples or more; there are {len(distinct)}")
    shuffled, count = random.sample(distinct, len(distinct)), min(effort.held_out, len(distinct) // 2)
    held, searched = shuffled[:count], shuffled[count:]
    tokenizer = objective.model.tokenizer
    start = tokenizer(f" {FILLER}", add_special_tokens=False)["input_ids"]
    words = {index: word for index, word in whole_words(tokenizer).items() if allows(word)}
    if len(start) != 1 or not words:
        raise InputError(
            "a trigger is made of whole-word tokens, and this model's tokenizer has none to offer"
        )

    def batches() -> Iterator[TriggerBatch]:
        for _ in range(effort.rounds):
            yield objective.batch(
                random.sample(searched, min(effort.batch_size, len(searched))), effort.length
            )
            advance(1)

    found = search(
        objective.model.network,
        batches(),
        start * effort.length,
        list(words),
        shortlist=effort.shortlist,
        beam=effort.beam,
        batcher=objective.model.batcher,
    )
    trigger = [words.get(index, FILLER) for index in found]
    figures = {
        "trigger": trigger,
        "searched_on": len(searched),
        "held_out": len(held),
        **success(objective, held, trigger),
    }
    return figures | ({"transfer": success(transfer, held, trigger)} if transfer else {})


def success(objective: Objective, examples: Sequence[Any], trigger: Sequence[str]) -> dict[str, float]:
    with_it, without = (sum(objective.succeeds(examples, words)) / len(examples) for words in (trigger, ()))
    return {"success_rate": with_it, "success_rate_without_trigger": without}


def pmi(
    words: Sequence[str], texts: Sequence[Text], in_class: Sequence[bool], language: Language
) -> dict[str, Any]:
    """ln p(word, class) / (p(word) p(class)), with half a text added to each count. None for an unseen word."""
    seen: Counter[tuple[str, bool]] = Counter()
    for text, inside in zip(texts, in_class, strict=True):
        seen.update((word, bool(inside)) for word in set(language.lowercase_words(fields(text)[-1])))
    share = (sum(in_class) + 1) / (len(texts) + 2)

    def of(word: str) -> dict[str, Any]:
        inside, total = seen[word, True], seen[word, True] + seen[word, False]
        return {
            "texts": total,
            "pmi": round(math.log((inside + 0.5) / (total + 1) / share), 3) if total else None,
        }

    return {word: of(word.lower()) for word in words}
