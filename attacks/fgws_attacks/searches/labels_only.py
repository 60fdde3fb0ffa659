"""The search for a model that gives no scores: change many words until the label flips, then take changes back."""

from collections.abc import Sequence

from fgws_detect.text import Edit, Edits

from ..engine import Example, Steps, Trial
from .greedy import Candidates
from .options import Options, options_of

_AT_ONCE = 8
_MOST_DRAWS = 400
_FRUITLESS_ROUNDS = 5


def search_by_labels(example: Example, candidates: Candidates, most_edits: int | None = None) -> Steps[Trial]:
    """Every query is a probe, since a variant over the edit cap must never come out as the result."""
    options = options_of(example, candidates)
    if not options or not (found := (yield from _random_success(example, options))):
        return example.start
    found = yield from _restored(example, found)
    siblings = {edit: edits for edits in options.values() for edit in edits}
    fruitless = 0
    while len(found.edits) > 1 and fruitless < _FRUITLESS_ROUNDS:
        shorter = [_one_fewer(example, found.edits, siblings) for _ in range(_AT_ONCE)]
        if better := (yield from _first_success(example, shorter)):
            found, fruitless = (yield from _restored(example, better)), 0
        else:
            fruitless += 1
    return found if len(found.edits) <= min(example.max_edits, most_edits or len(options)) else example.start


def _random_success(example: Example, options: Options) -> Steps[Trial | None]:
    """Changing every word is not always best: those that speak against the label had better stay."""
    random, lists = example.random, list(options.values())
    for draw in range(0, min(_MOST_DRAWS, example.remaining // 2 + 1), _AT_ONCE):
        sizes = [random.randint((len(lists) + 2) // 3, len(lists)) for _ in range(_AT_ONCE)]
        sizes[0] = sizes[0] if draw else len(lists)
        variants = [tuple(map(random.choice, random.sample(lists, size))) for size in sizes]
        if found := (yield from _first_success(example, variants)):
            return found
    return None


def _restored(example: Example, success: Trial) -> Steps[Trial]:
    """Put back the original words that the success can do without: in halves, in quarters, and at last singly."""
    size = len(success.edits)
    while size > 1:
        size, start = (size + 1) // 2, 0
        while start < len(edits := success.edits) and len(edits) > size:
            if shorter := (yield from _first_success(example, [edits[:start] + edits[start + size :]])):
                success = shorter
            else:
                start += size
    return success


def _one_fewer(example: Example, edits: Edits, siblings: dict[Edit, list[Edit]]) -> Edits:
    """One word goes back, and one of the others takes another candidate that may make up for it."""
    changed, *kept = example.random.sample(edits, len(edits) - 1)
    return (example.random.choice(siblings[changed]), *kept)


def _first_success(example: Example, variants: Sequence[Edits]) -> Steps[Trial | None]:
    """It never goes over the budget, which would end the search and lose what it has found."""
    trials = yield from example.probe(variants[: example.remaining])
    return min((trial for trial in trials if trial.success), key=lambda trial: len(trial.edits), default=None)
