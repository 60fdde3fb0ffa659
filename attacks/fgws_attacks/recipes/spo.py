"""BU-SPO and BU-SPOF (Yang, Liu, Bailey, Tao and Liu, 2021): bigram and unigram synonyms, in adaptive order.

Departures: a bigram's words stay units too, though no two overlapping edits are made together; effects are in
log-odds; synonyms are inflected; stop words change only inside a bigram, and negations never.
SPOF's encoder is a sentence-transformer. When the budget cannot cover every unit, it goes to the most salient ones.
"""

import logging
from collections.abc import Sequence
from functools import partial

from fgws_detect.languages import get_language
from fgws_detect.lexicons.hownet import find_hownet
from fgws_detect.models import Model
from fgws_detect.text import Edit, overlap

from .. import resources
from ..constraints.similarity import PASSAGE, Similarity
from ..engine import Example, Search, Steps, Trial
from ..engine.run import best_of
from ..engine.task import SwapRules
from ..searches.options import affordable, best_of_each
from ..settings import Settings
from ..transformations.bigrams import units
from ..transformations.entities import NameSwaps
from ..transformations.sememes import HOWNET_LANGUAGES, CommonSememes, Union
from ..transformations.synonyms import Synonyms
from . import Recipe

_GENERATIONS = 20


def search(
    example: Example, synonyms: Synonyms, similarity: Similarity | None = None, names: NameSwaps | None = None
) -> Steps[Trial]:
    options = units(example, synonyms)
    if names:
        options = yield from names.added_to(example, options)
    options = yield from affordable(example, options, share=0.5)
    singles = sorted((yield from best_of_each(example, options)).values(), key=lambda trial: -trial.score)
    generations = min(_GENERATIONS, example.max_edits)
    edits = [trial.edits[0] for trial in singles][: max(generations, example.remaining // generations)]
    parent = best = example.start
    for _ in range(generations):
        additions = _additions(example, parent, edits)
        children = yield from example.evaluate([(*parent.edits, edit) for edit in additions])
        if not children:
            break
        if successes := {edit: c for edit, c in zip(additions, children, strict=True) if c.success}:
            return (yield from _choose(example, parent, successes, similarity))
        parent = best_of(children)
        best = best_of([best, parent])
    return best


def _additions(example: Example, parent: Trial, edits: Sequence[Edit]) -> list[Edit]:
    room = example.max_edits - example.size(parent.edits)
    free = (edit for edit in edits if not any(overlap(edit, made) for made in parent.edits))
    return [edit for edit in free if example.size([edit]) <= room]


def _choose(
    example: Example, parent: Trial, successes: dict[Edit, Trial], similarity: Similarity | None
) -> Steps[Trial]:
    children = list(successes.values())
    if similarity is None or len(children) == 1:
        return children[0]
    cosines = yield from similarity.of(example, parent.edits, list(successes))
    return children[cosines.index(max(cosines))]


def _synonyms(settings: Settings) -> Synonyms:
    own = Synonyms.from_settings(settings)
    thesaurus = own.thesaurus(get_language(settings.language), SwapRules())
    if isinstance(thesaurus, CommonSememes) or settings.language not in HOWNET_LANGUAGES:
        return own
    if settings.hownet is None and find_hownet() is None:
        logging.getLogger(__name__).warning(
            "No HowNet data (see --hownet): synonyms come from WordNet alone."
        )
        return own
    sources = own.thesaurus, Synonyms.of_sememes(settings).thesaurus
    return Synonyms(lambda language, rules: Union([source(language, rules) for source in sources]))


def _build(model: Model, settings: Settings, *, filtered: bool) -> Search:
    synonyms = _synonyms(settings)
    similarity = Similarity.from_settings(settings, bound=-1, radius=PASSAGE) if filtered else None
    return partial(
        search, synonyms=synonyms, similarity=similarity, names=NameSwaps.from_settings(model, settings)
    )


RECIPES = [
    Recipe(
        "spo",
        "Synonyms of words and bigrams, in adaptive order",
        partial(_build, filtered=False),
        needs=(resources.OPTIONAL_HOWNET,),
    ),
    Recipe(
        "spof",
        "As spo, choosing the most similar success",
        partial(_build, filtered=True),
        needs=(resources.ENCODER, resources.OPTIONAL_HOWNET),
    ),
]
