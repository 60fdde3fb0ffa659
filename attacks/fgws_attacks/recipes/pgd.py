"""Projected gradient descent on text, and the baselines that decode a perturbed embedding.

In `pgd`, the set projected onto is that of the texts that synonyms can reach. Each step takes the gradient at the
current text, ranks the synonyms by how far they lie along it, and confirms the best few on the string.
A gradient counts as three queries.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from fgws_detect.models import Model
from fgws_detect.text import Edit, Edits, Word, apply_edits, overlap

from ..engine import Example, Search, Steps, Trial, ask
from ..engine.run import best_of
from ..searches.greedy import Candidates
from ..searches.options import Options, options_of
from ..settings import Settings
from ..transformations.swaps import is_admissible, is_swappable
from ..transformations.synonyms import Synonyms
from ..whitebox.access import with_gradients
from . import Recipe

if TYPE_CHECKING:
    from ..whitebox.words import TokenSpace

GRADIENT = 3
_STEPS = 2
_TRIES = 8
_REPEAT = 0.8  # what a synonym is worth beside the one before it for the same word
_NEAREST_STEPS = {"pgd": 10, "fgsm": 1, "deepfool": 5}


def search(example: Example, candidates: Candidates, words: "TokenSpace") -> Steps[Trial]:
    options, current = options_of(example, candidates), example.start
    for _ in range(max(_STEPS, example.max_edits // 4)):
        options = {
            w: edits for w, edits in options.items() if not any(overlap(edits[0], e) for e in current.edits)
        }
        if not options:
            break
        for edit in (yield from _along_the_gradient(example, options, current.edits, words))[:_TRIES]:
            kept = tuple(made for made in current.edits if not overlap(edit, made))
            if len(kept) < example.max_edits:
                current = best_of([current, *(yield from example.evaluate([(*kept, edit)]))])
            if current.success:
                return current
    return current


def _along_the_gradient(
    example: Example, options: Options, made: Edits, words: "TokenSpace"
) -> Steps[list[Edit]]:
    from ..whitebox.words import GainRequest

    edits = [(word, edit) for word, own in options.items() for edit in own]
    request = GainRequest(
        apply_edits(example.text, made), [_shifted(edit, made) for _, edit in edits], example.goal
    )
    (estimates,) = yield from ask(words.estimates, [request], cost=GRADIENT)
    example.gradient_calls += 1
    seen: Counter[Word] = Counter()
    ranked = []
    for gain, (word, edit) in sorted(zip(estimates, edits, strict=True), reverse=True):
        ranked.append((gain * _REPEAT ** seen[word], edit))
        seen[word] += 1
    return [edit for _, edit in sorted(ranked, reverse=True)]


def _shifted(edit: Edit, made: Edits) -> Edit:
    """With offsets into the text as `made` left it."""
    shift = sum(
        len(e.replacement) - (e.end - e.start) for e in made if e.field == edit.field and e.end <= edit.start
    )
    return edit._replace(start=edit.start + shift, end=edit.end + shift)


def nearest_tokens(
    example: Example, decode: Callable[[list[Any]], list[list[Edit]]], gradients: int
) -> Steps[Trial]:
    (edits,) = yield from ask(decode, [(example.text, example.goal)], cost=GRADIENT * gradients)
    example.gradient_calls += gradients
    content = [Edit(*word) for word in example.content_words if is_swappable(example, word)]
    allowed = [
        edit
        for edit in edits
        if edit.replacement.isalpha()
        and is_admissible(edit.replacement, example.language)
        and any(overlap(edit, word) for word in content)
    ]
    return best_of([example.start, *(yield from example.evaluate([tuple(allowed[: example.max_edits])]))])


def _words(model: Model, name: str) -> "TokenSpace":
    victim = with_gradients(model, name)
    from ..whitebox.words import TokenSpace

    return TokenSpace(victim)


def _build(model: Model, settings: Settings) -> Search:
    return partial(search, words=_words(model, "pgd"), candidates=Synonyms.from_settings(settings))


def _build_nearest(model: Model, settings: Settings, *, method: str) -> Search:
    words, steps = _words(model, f"{method}-nearest"), _NEAREST_STEPS[method]
    from ..whitebox.bounded import fgsm, pgd
    from ..whitebox.minimal import deepfool

    attacks: dict[str, Any] = {
        "pgd": partial(pgd, eps=settings.eps, steps=steps),
        "fgsm": partial(fgsm, eps=settings.eps),
        "deepfool": partial(deepfool, steps=steps),
    }
    return partial(nearest_tokens, decode=partial(words.nearest, attacks[method]), gradients=steps)


RECIPES = [
    Recipe("pgd", "Synonyms chosen by the gradient (Hugging Face models)", _build, max_edits=0.25),
    *(
        Recipe(
            f"{name}-nearest",
            f"Baseline: {name} on embeddings, decoded to the nearest tokens",
            partial(_build_nearest, method=name),
        )
        for name in _NEAREST_STEPS
    ),
]
