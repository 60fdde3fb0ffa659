"""CLARE (Li et al., NAACL 2021): a masked language model replaces, inserts and merges words.

Departures: scores are in log-odds. Fillers are proposed once, against the original, and an action chooses among
its own again when its turn comes. Fillers pass the guards of `constraints.meaning`: a replacement must be related to
what it replaces, and an insertion must be a neutral adjective or adverb. Merges are found by tag pairs.
A mask hides the word, so few of the likeliest fillers are related to it: where those fail, a second round takes
replacements from all 400 predictions. A success is pruned of the edits that it does not need.
"""

from functools import partial
from itertools import pairwise
from math import log
from typing import Literal, NamedTuple

from fgws_detect.models import Model
from fgws_detect.text import Edit, Word, fields

from .. import resources
from ..constraints import meaning
from ..constraints.similarity import WINDOW, Similarity, window
from ..engine import Example, Search, Steps, Trial, ask
from ..engine.run import best_of
from ..models.masked_lm import MaskedLM
from ..searches.greedy import extend, pruned
from ..searches.options import best_of_each, most_important
from ..settings import Settings
from ..transformations.fillers import RelatedWords
from ..transformations.neighbors import conforming
from ..transformations.swaps import swaps
from . import Recipe

_LEAST_LOG_PROB = {"replace": log(5e-4), "insert": float("-inf"), "merge": log(5e-3)}
_LIKELIEST = 50
_CONTEXT = 20
_QUERIES_A_POSITION = 40  # about what the three actions cost after the guards


class Action(NamedTuple):
    kind: Literal["replace", "insert", "merge"]
    position: Word
    gap: Word
    """What the filler takes the place of: a word, nothing, or two words."""


def search(
    example: Example, masked_lm: MaskedLM, relatives: RelatedWords, similarity: Similarity
) -> Steps[Trial]:
    positions = yield from most_important(
        example, _positions(example), 1 + example.budget // _QUERIES_A_POSITION
    )
    wanted = actions(example, positions)
    fills = yield from ask(masked_lm.fill, [_context(example, action.gap) for action in wanted])
    every = {action: [fill.word for fill in found] for action, found in zip(wanted, fills, strict=True)}
    likely = {
        action: [word for word, log_prob in found[:_LIKELIEST] if log_prob > _LEAST_LOG_PROB[action.kind]]
        for action, found in zip(wanted, fills, strict=True)
    }
    best = example.start
    for fillers in (likely, likely | {a: words for a, words in every.items() if a.kind == "replace"}):
        proposed = yield from _edits(example, fillers, relatives)
        best = best_of([best, (yield from _best_actions_first(example, proposed, similarity))])
        if best.success:
            break
    return best


def _best_actions_first(
    example: Example, proposed: dict[Action, list[Edit]], similarity: Similarity
) -> Steps[Trial]:
    similar = yield from similarity.within(
        example, (), [edit for edits in proposed.values() for edit in edits]
    )
    options = {a: kept for a, edits in proposed.items() if (kept := [e for e in edits if e in similar])}
    best = yield from best_of_each(example, options)
    chosen: dict[Word, Action] = {}
    for action in sorted(best, key=lambda action: -best[action].score):
        chosen.setdefault(action.position, action)
    current = example.start
    for action in chosen.values():
        if example.size([*current.edits, options[action][0]]) <= example.max_edits:
            current = best_of([current, *(yield from extend(example, current, options[action]))])
        if current.success:
            break
    return current


def _positions(example: Example) -> list[Word]:
    """Of a pair, the longer side, without the words that the other side has too."""
    sides = fields(example.text)
    longer = max(range(len(sides)), key=lambda field: len(sides[field]))
    shared = {word.text.lower() for word in example.all_words if word.field != longer}
    return [word for word in example.words if word.field == longer and word.text.lower() not in shared]


def actions(example: Example, positions: list[Word]) -> list[Action]:
    content = set(example.content_words).intersection(positions)
    following = {
        word: after
        for word, after in pairwise(example.all_words)
        if word.field == after.field and example.side(word)[word.end : after.start] == " "
    }
    found = []
    for word in positions:
        tag = example.tags[word]
        if word in content and example.language.part_of_speech(tag):
            found.append(Action("replace", word, word))
        if (after := following.get(word)) is None:
            continue
        found.append(Action("insert", word, Word(after.start, after.start, "", word.field)))
        if {word, after} <= content and tag in ("JJ", "NN") and example.tags[after] in ("NN", "NNS"):
            found.append(
                Action("merge", word, Word(word.start, after.end, f"{word.text} {after.text}", word.field))
            )
    return found


def _edits(
    example: Example, fillers: dict[Action, list[str]], relatives: RelatedWords
) -> Steps[dict[Action, list[Edit]]]:
    forms = {
        action: _admissible(example, action, words, close=relatives.close)
        for action, words in fillers.items()
    }
    replacing = [action for action in forms if action.gap.text]
    related = yield from relatives.of(
        example, [(action.gap.text.lower(), forms[action]) for action in replacing]
    )
    forms.update(zip(replacing, related, strict=True))
    return {action: swaps(example, action.gap, found) for action, found in forms.items()}


def _context(example: Example, gap: Word) -> tuple[str, str]:
    (start, end), side = window(example, Edit(*gap), _CONTEXT), example.side(gap)
    return side[start : gap.start], ("" if gap.text else " ") + side[gap.end : end]


def _admissible(example: Example, action: Action, fillers: list[str], *, close: bool) -> list[str]:
    if action.kind == "replace":
        return conforming(example, action.gap, fillers, close=close)
    lowered = list(dict.fromkeys(filler.lower() for filler in fillers if filler.islower()))
    if action.kind == "merge":
        return [filler for filler in lowered if meaning.can_merge(action.gap.text.lower(), filler)]
    shouting = len(action.position.text) > 1 and example.side(action.gap).isupper()
    return [(f.upper() if shouting else f) + " " for f in lowered if meaning.is_neutral_modifier(f)]


def _masked_lm(settings: Settings) -> str:
    return settings.masked_lm or "distilbert/distilroberta-base"


def _build(model: Model, settings: Settings) -> Search:
    attack = partial(
        search,
        masked_lm=resources.load(MaskedLM, _masked_lm(settings), settings),
        relatives=RelatedWords.from_settings(settings),
        similarity=Similarity.from_settings(settings, bound=0.7, radius=WINDOW),
    )
    return pruned(attack)


RECIPES = [
    Recipe(
        "clare",
        "A masked language model replaces, inserts and merges",
        _build,
        0.15,
        ("en",),
        (resources.pretrained("masked LM", _masked_lm), resources.ENCODER),
    )
]
