"""PWWS's search with substitutes no rarer than the word they replace: the attack that FGWS cannot see."""

from functools import partial

from fgws_detect.models import Model
from fgws_detect.text import Edit, Word

from ..engine import Example, Search
from ..searches.greedy import Candidates
from ..settings import Settings
from ..transformations.synonyms import Synonyms
from . import Recipe, pwws


def no_rarer(example: Example, word: Word, synonyms: Candidates) -> list[Edit]:
    language = example.language
    zipf = language.frequencies()
    least = zipf.get(word.text.lower(), 0)

    def is_common(edit: Edit) -> bool:
        return all(zipf.get(new, 0) >= least for new in language.lowercase_words(edit.replacement))

    return list(filter(is_common, synonyms(example, word)))


def _build(model: Model, settings: Settings) -> Search:
    return partial(pwws.search, candidates=partial(no_rarer, synonyms=Synonyms.from_settings(settings)))


RECIPES = [Recipe("frequent", "Synonyms no rarer than the word they replace", _build)]
