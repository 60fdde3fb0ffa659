"""Chinese disguises as people make them: homophones, similar glyphs, traditional forms, signs and initials.

Characters are tried in order of attention where the model has it, and otherwise by the effect of masking them.
The cap counts characters, since edits change where words begin and end. Once it is reached, a later edit may
take the place of the one that helped least. A model that gives only labels gets the search of `hard-label`.
"""

from collections.abc import Sequence
from functools import partial

from fgws_detect.models import Model
from fgws_detect.text import Edit, Word, fields, overlap

from ..engine import Example, Search, Steps, Trial, ask
from ..engine.run import best_of
from ..searches.attention import Attention
from ..searches.labels_only import search_by_labels
from ..searches.ranking import importance
from ..settings import Settings
from ..transformations.chinese_disguises import KINDS, Kind, places
from . import Recipe

_SHARE_OF_CHARACTERS = 0.25


def _size(edits: Sequence[Edit]) -> int:
    return sum(max(1, edit.end - edit.start) for edit in edits)


def _rank(example: Example, chars: list[Word], attention: Attention | None) -> Steps[list[Word]]:
    if attention is None:
        return list((yield from importance(example, chars)))
    [weights] = yield from ask(attention, [example.text], cost=1)
    return sorted(chars, key=lambda char: -weights.get((char.field, char.start), 0.0))


def search(example: Example, *, kinds: Sequence[Kind], attention: Attention | None) -> Steps[Trial]:
    choices = {
        place.character: edits
        for place in places(example.words)
        if (edits := [edit for kind in kinds for edit in kind(place)])
    }
    share = example.edit_share or _SHARE_OF_CHARACTERS
    cap = max(2, int(share * sum(map(len, fields(example.text)))))
    current = example.start
    gains: dict[Edit, float] = {}
    for char in (yield from _rank(example, list(choices), attention)):
        bases = {edit: _make_room(gains, edit, cap) for edit in choices[char] if example.allows(edit)}
        trials = yield from example.evaluate(
            [(*base, edit) for edit, base in bases.items() if base is not None]
        )
        if (best := best_of([current, *trials])) is not current:
            kept = {edit: gain for edit, gain in gains.items() if edit in best.edits}
            total = best.score - example.start.score
            gains = {edit: kept.get(edit, total - sum(kept.values())) for edit in best.edits}
            current = best
        if current.success:
            break
    return current


def _make_room(gains: dict[Edit, float], new: Edit, cap: int) -> list[Edit] | None:
    """The edits so far, less those in the way of `new` and, if the cap asks for it, those that helped least."""
    kept = sorted((edit for edit in gains if not overlap(edit, new)), key=lambda e: -gains[e] / _size([e]))
    while kept and _size([*kept, new]) > cap:
        kept.pop()
    return kept if _size([new]) <= cap else None


def _of_word(example: Example, word: Word, kinds: Sequence[Kind]) -> list[Edit]:
    return list(dict.fromkeys(edit for place in places([word]) for kind in kinds for edit in kind(place)))


def _recipe(name: str, summary: str, kinds: Sequence[Kind], *, by_attention: bool = True) -> Recipe:
    def build(model: Model, settings: Settings) -> Search:
        if not model.has_scores:
            return partial(search_by_labels, candidates=partial(_of_word, kinds=kinds))
        return partial(search, kinds=kinds, attention=Attention.of(model) if by_attention else None)

    return Recipe(
        name,
        summary,
        build,
        max_edits=_SHARE_OF_CHARACTERS,
        languages=("zh",),
        family="typos",
        needs_scores=False,
    )


_SUMMARIES = {
    "homophones": "Chinese characters that sound the same",
    "glyphs": "Chinese characters that look alike",
    "traditional": "Traditional forms of Chinese characters",
    "inserted": "Signs and spaces inside Chinese words",
    "initials": "Chinese words as their pinyin initials",
}

RECIPES = [
    _recipe("chinese", "All five Chinese disguises", list(KINDS.values())),
    _recipe(
        "chinese-masking",
        "The same, ranked by masking even where there is attention",
        list(KINDS.values()),
        by_attention=False,
    ),
    *(_recipe(f"chinese-{name}", _SUMMARIES[name], [kind]) for name, kind in KINDS.items()),
]
