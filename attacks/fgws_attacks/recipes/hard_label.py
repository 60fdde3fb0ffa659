"""Synonyms found from labels alone, after Maheshwary, Maheshwary and Pudi (AAAI 2021).

Random synonyms until the label flips; every original word that is not needed goes back; then a search among the
remaining swaps. Departures: the last step is a random local search for fewer edits, where the paper runs a genetic
one for a sentence encoder's similarity; synonyms come from the thesaurus, and are inflected.
"""

from functools import partial

from fgws_detect.models import Model

from ..engine import Search
from ..searches.labels_only import search_by_labels
from ..settings import Settings
from ..transformations.synonyms import Synonyms
from . import Recipe


def _build(model: Model, settings: Settings) -> Search:
    return partial(search_by_labels, candidates=Synonyms.from_settings(settings))


RECIPES = [Recipe("hard-label", "Synonyms, found from labels alone", _build, needs_scores=False)]
