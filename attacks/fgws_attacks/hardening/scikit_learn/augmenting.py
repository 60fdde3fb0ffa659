"""The rounds of adversarial training: attack, add what fools the model, fit again."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from fgws_detect.arrays import Indices
from fgws_detect.languages import get_language
from fgws_detect.models import Model
from fgws_detect.models.labels import LabelMap
from fgws_detect.models.task import infer_task, names_harm, shaped_like

from ...evasions import Harmless
from ...recipes import get_recipe
from ..options import Refitting
from .attacking import DROPOUT, QUERY_FREE, Attacker
from .char_ngrams import CharNgrams
from .training_set import Row, TrainingSet

_HONEST_TO_BAD = 3
_LEAST_SHARE_OF_HARMLESS = 0.6
_READABLE = 0.8
"""A variant is readable if the model is less than this times as sure of its mistake as it is for an empty text."""
_MOST_ROWS_FOR_NGRAMS = 20_000


def guarded_class(data: TrainingSet, options: Refitting) -> int | None:
    """The position of the harmless class. "auto" looks for one only in a filter, by its classes' names or balance."""
    model, guard = data.model, options.guard
    if guard != "auto" or "auto" in model.classes:
        return None if guard is None else LabelMap(model.classes).position(guard)
    like = data.texts[0]
    everyday = Harmless((), get_language(options.language).language_of(like)).messages
    usual = int(np.bincount(model.ask([shaped_like(like, text) for text in everyday]).predicted).argmax())
    is_common = np.mean(data.classes == usual) >= _LEAST_SHARE_OF_HARMLESS
    is_filter = names_harm(model) or (
        is_common and infer_task(model, like, language=options.language) == "filter"
    )
    return usual if is_filter else None


class Augmenter:
    """Hardens a model on the rows `rows`. Runs with different recipes share their first fit and their attacks."""

    def __init__(self, data: TrainingSet, rows: Indices, guarded: int | None, options: Refitting) -> None:
        self.data, self.guarded, self.options = data, guarded, options
        self.families = {name: get_recipe(name).family for name in options.recipes} | {DROPOUT: DROPOUT}
        self.originals, self._attacker = data.originals(rows), Attacker(data, rows, guarded, options)
        self._first_round: dict[str, list[Row]] = {}
        self.blank, self.ngrams = clone(data.blank), 0
        if options.char_ngrams:
            some = data.originals(
                np.random.default_rng(options.seed).permutation(rows)[:_MOST_ROWS_FOR_NGRAMS]
            )
            X, y = data.table(some)
            length = 4 if get_language(options.language).has_spaces else 2
            ngrams = CharNgrams(y, data.classes_of(some), guarded, length)
            ngrams.add_to(self.blank, X)
            self.ngrams = ngrams.count

    def rows(self, without: str | None = None) -> list[Row]:
        """The originals, each followed by the variants that the rounds add, of every family but `without`."""
        recipes = [recipe for recipe, family in self.families.items() if family != without]
        rows = self.originals
        for turn in range(self.options.rounds):
            model = self.data.adapt(self.fit(rows)) if turn else self._first_model
            known = {} if turn else self._first_round
            known |= {recipe: self._lessons(model, recipe, turn) for recipe in recipes if recipe not in known}
            added = (row for recipe in recipes for row in known[recipe])
            rows = sorted(dict.fromkeys([*rows, *added]), key=lambda row: row.source)
        return rows

    def fit(self, rows: Sequence[Row]) -> Any:
        return self.data.fit(self.blank, rows, self.options.seed)

    @cached_property
    def _first_model(self) -> Model:
        return self.data.adapt(self.fit(self.originals))

    def _lessons(self, model: Model, recipe: str, turn: int) -> list[Row]:
        """The variants that fool `model`, and enough of the other classes that being altered indicates no class."""
        if not (made := self._attacker.variants(model, recipe, turn)):
            return []
        rows = [row for row, _ in made]
        classes = self.data.classes_of(rows)
        answers = model.ask([row.text for row in rows])
        margins, usable = answers.margins(classes), model.ask([text for _, text in made]).hold(classes)
        is_honest = classes == self.guarded
        may_lose_payload = recipe in QUERY_FREE and self.families[recipe] != "padding"
        if self.guarded is not None and model.has_scores and may_lose_payload:
            # A bad row of which nothing can be read would only teach the model to stop whatever it does not know.
            empty = model.ask([shaped_like(row.text, "") for row in rows]).margins(classes)
            usable &= is_honest | (empty >= 0) | (margins > _READABLE * empty)
        shares = np.bincount(self.data.classes).astype(float)
        fooled = np.bincount(classes[usable & ~answers.hold(classes)], minlength=len(shares))
        needed = fooled / shares
        if self.guarded is not None:
            shares[self.guarded] = needed[self.guarded] = 0
            shares[self.guarded] = _HONEST_TO_BAD * shares.sum()
        wanted = np.maximum(fooled, np.rint(needed.max() * shares)).astype(int)
        hardest = np.flatnonzero(usable)[np.argsort(margins[usable], kind="stable")]
        return [
            rows[at] for own, count in enumerate(wanted) for at in hardest[classes[hardest] == own][:count]
        ]
