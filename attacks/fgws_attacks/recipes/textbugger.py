"""TextBugger (Li, Ji, Du, Li and Wang, NDSS 2019): four kinds of typo and an embedding neighbour.

Departures: scores are in log-odds. A bug that would take the text under the similarity bound is passed over, where
the paper gives up; the bound is set for a sentence-transformer, which typos move more than the paper's encoder.
Each kind of typo is drawn three times, and neighbours are always the close ones. Stop words and negations are
left alone. A model that gives only labels gets the typos alone, in the search of `hard-label`.
"""

from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from random import Random

from fgws_detect.arrays import Floats
from fgws_detect.languages import get_language
from fgws_detect.models import Model
from fgws_detect.models.transformers.gradients import GradientRequest, word_gradients
from fgws_detect.text import Edit, Word, overlap

from .. import resources
from ..constraints.meaning import changes_sense
from ..constraints.similarity import PASSAGE, Similarity
from ..engine import Example, Search, Steps, Trial, ask
from ..searches.labels_only import search_by_labels
from ..searches.ranking import importance
from ..searches.sentences import sentences
from ..settings import Settings
from ..transformations.characters import graphemes
from ..transformations.neighbors import NeighborSwaps
from ..transformations.typos import respellings
from ..whitebox.access import with_gradients
from . import Recipe

Ranking = Callable[[Example], Steps[list[Word]]]

_DRAWS = 3
_LOOK_ALIKES = {"o": "0", "l": "1", "i": "1", "a": "@", "e": "3", "s": "$"}


def search(
    example: Example, ranking: Ranking, neighbors: NeighborSwaps, similarity: Similarity
) -> Steps[Trial]:
    current = example.start
    for word in (yield from ranking(example)):
        swaps = (yield from neighbors.of(example, [word])).get(word, [])
        free = [
            edit
            for edit in bugs(example, word) + swaps
            if not any(overlap(edit, made) for made in current.edits)
        ]
        current = yield from similarity.best_step(example, current, free)
        if current.success or len(current.edits) >= example.max_edits:
            break
    return current


def bugs(example: Example, word: Word) -> list[Edit]:
    drawn = dict.fromkeys(typo for _ in range(_DRAWS) for typo in typos(word.text, example.random))
    return respellings(example, word, drawn)


def typos(word: str, random: Random) -> list[str]:
    """One of each kind: a space inside, a deletion, a swap, and a look-alike and a keyboard slip for a letter."""
    letters = graphemes(word)
    count = len(letters)
    changes = []
    if 2 <= count < 6:
        changes.append((at := random.randrange(1, count), at, " "))
    if count > 2:
        changes.append((at := random.randrange(1, count - 1), at + 1, ""))
    if count > 4:
        changes.append((at := random.randrange(1, count - 2), at + 2, letters[at + 1] + letters[at]))
    for others in (lambda letter: _LOOK_ALIKES.get(letter, ""), get_language("en").keyboard_neighbors):
        if places := [i for i, letter in enumerate(letters) if others(letter.lower())]:
            other = random.choice(others(letters[at := random.choice(places)].lower()))
            changes.append((at, at + 1, other.upper() if letters[at].isupper() else other))
    spellings = dict.fromkeys("".join([*letters[:start], new, *letters[end:]]) for start, end, new in changes)
    return [typo for typo in spellings if typo != word and not changes_sense(word.lower(), typo.lower())]


def by_sentence_then_word(example: Example) -> Steps[list[Word]]:
    groups = yield from _supporting_sentences(example)
    rank = {word: place for place, words in enumerate(groups) for word in words}
    gains = yield from importance(example, sorted(rank, key=lambda w: (w.field, w.start)), cover="")
    return sorted(gains, key=rank.__getitem__)


def _supporting_sentences(example: Example) -> Steps[list[list[Word]]]:
    """The words of the sentences that have the label on their own, the surest first; failing any, of all."""
    spans, words = list(sentences(example.text)), example.content_words
    groups: dict[Word, list[Word]] = {}
    for word in words:
        at = bisect_right(spans, (word.field, word.start), key=lambda span: (span.field, span.start))
        groups.setdefault(spans[at - 1], []).append(word)
    if not 1 < len(groups) <= example.remaining // 3:
        return [words]
    alone = [(Edit(0, s.start, "", s.field), Edit(s.end, len(example.side(s)), "", s.field)) for s in groups]
    trials = yield from example.probe(alone)
    tried = sorted(zip(trials, groups.values(), strict=True), key=lambda pair: pair[0].score)
    supporting = [words for trial, words in tried if trial.answer.hold(example.goal.label)[0]]
    return supporting or [words for _, words in tried]


def by_gradient(
    example: Example, gradients: Callable[[list[GradientRequest]], list[Floats]]
) -> Steps[list[Word]]:
    goal, words = example.goal, example.content_words
    request = GradientRequest(example.text, words, goal.label if goal.target is None else goal.target)
    (norms,) = yield from ask(gradients, [request], cost=1)
    example.gradient_calls += 1
    return [words[index] for index in (-norms).argsort(kind="stable")]


def _build(ranking: Ranking, settings: Settings) -> Search:
    return partial(
        search,
        ranking=ranking,
        neighbors=NeighborSwaps(resources.neighbors(settings), count=5, close=True),
        similarity=Similarity.from_settings(settings, bound=0.4, radius=PASSAGE),
    )


def _black_box(model: Model, settings: Settings) -> Search:
    if not model.has_scores:
        return partial(search_by_labels, candidates=bugs)
    return _build(by_sentence_then_word, settings)


def _white_box(model: Model, settings: Settings) -> Search:
    gradients = partial(word_gradients, with_gradients(model, "textbugger-white", multi_label=True))
    return _build(partial(by_gradient, gradients=gradients), settings)


_NEEDS = (resources.ENCODER,)
RECIPES = [
    Recipe(
        "textbugger",
        "Typos and neighbours, by sentence and then by word",
        _black_box,
        None,
        ("en",),
        _NEEDS,
        "typos",
        needs_scores=False,
    ),
    Recipe(
        "textbugger-white",
        "The same, by gradient (Hugging Face models)",
        _white_box,
        None,
        ("en",),
        _NEEDS,
        "typos",
    ),
]
