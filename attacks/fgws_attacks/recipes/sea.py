"""Semantically equivalent adversaries (Ribeiro, Singh and Guestrin, ACL 2018). It needs the label only.

Departures: the pivots are German and French, with one translation each and eight beams back, and their
probabilities are averaged by sentence. Each difference in a paraphrase is also tried alone. Besides S ≥ τ, a
paraphrase must pass the guards of `transformations.paraphrases`. A long text is paraphrased in its first sentences.
"""

from functools import partial
from itertools import islice
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from fgws_detect.models import Model
from fgws_detect.text import Edit, Edits, Word, apply_edits, overlap

from ..engine import Example, Search, Steps, Trial, ask
from ..searches.sentences import sentences
from ..settings import Settings
from ..transformations.paraphrases import LEAST_LOG_SCORE, NEEDS, TOKEN, Paraphraser, Rewrite, differences
from ..transformations.swaps import is_swappable
from . import Recipe

_MOST_SENTENCES = 4
_LONGEST_SENTENCE = 400
_MOST_TOKENS_CHANGED = 4


class Adversary(NamedTuple):
    trial: Trial
    log_score: float


def adversaries(example: Example, paraphraser: Paraphraser) -> Steps[list[Adversary]]:
    """Every paraphrase that meets the goal and says the same, the closest first."""
    short = (s for s in sentences(example.text) if len(s.text) <= _LONGEST_SENTENCE)
    chosen = list(islice(short, _MOST_SENTENCES))
    pivots = yield from ask(paraphraser.round_trip.pivots, [sentence.text for sentence in chosen])
    paraphrases = yield from ask(paraphraser.round_trip.paraphrases, pivots)
    rewrites = {
        _moved(edits, sentence): Rewrite(sentence.text, its_pivots, apply_edits(sentence.text, edits))
        for sentence, its_pivots, found in zip(chosen, pivots, paraphrases, strict=True)
        for edits in _variants(sentence.text, found)
    }
    allowed = [e for e in rewrites if _is_allowed(example, e)]
    # The victim goes first, as it is far cheaper than the translator. A probe is never taken for a result.
    tried = allowed[: example.remaining]
    flips = {
        e: trial for e, trial in zip(tried, (yield from example.probe(tried)), strict=True) if trial.success
    }
    scores = yield from ask(paraphraser.log_scores, [rewrites[edits] for edits in flips])
    found = (
        Adversary(*pair) for pair in zip(flips.values(), scores, strict=True) if pair[1] >= LEAST_LOG_SCORE
    )
    return sorted(found, key=lambda adversary: (-adversary.log_score, example.size(adversary.trial.edits)))


def _is_allowed(example: Example, edits: Edits) -> bool:
    language = example.language
    replaced = (word for word in example.all_words if any(overlap(Edit(*word), edit) for edit in edits))
    added = (word for edit in edits for word in language.lowercase_words(edit.replacement))
    return (
        all(map(example.allows, edits))
        and example.size(edits) <= example.max_edits
        and all(is_swappable(example, word) for word in replaced)
        and not any(map(language.may_offend, added))
    )


def _variants(sentence: str, paraphrases: list[str]) -> list[Edits]:
    whole = [differences(sentence, paraphrase) for paraphrase in paraphrases]
    tokens = TOKEN.findall(sentence)
    return [
        edits
        for edits in dict.fromkeys([*whole, *((edit,) for edits in whole for edit in edits)])
        if 0
        < Levenshtein.distance(tokens, TOKEN.findall(apply_edits(sentence, edits)))
        <= _MOST_TOKENS_CHANGED
    ]


def _moved(edits: Edits, sentence: Word) -> Edits:
    return tuple(
        Edit(e.start + sentence.start, e.end + sentence.start, e.replacement, sentence.field) for e in edits
    )


def search(example: Example, paraphraser: Paraphraser) -> Steps[Trial]:
    found = yield from adversaries(example, paraphraser)
    return found[0].trial if found else example.start


def _build(model: Model, settings: Settings) -> Search:
    return partial(search, paraphraser=Paraphraser.from_settings(settings))


RECIPES = [
    Recipe("sea", "Paraphrases by round-trip translation", _build, None, ("en",), NEEDS, needs_scores=False)
]
