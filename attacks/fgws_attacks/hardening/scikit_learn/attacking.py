"""Variants of training rows, of every class."""

from collections.abc import Sequence
from itertools import cycle, islice
from random import Random

import numpy as np

from fgws_detect.arrays import Indices
from fgws_detect.languages import get_language
from fgws_detect.models import Model
from fgws_detect.text import Edit, Text, apply_edits, fields
from fgws_detect.text.samples import characters_in

from ...api import attack_rows
from ...evasions import FAMILIES, VARIANTS, Message, Variant
from ...evasions.harmless import HarmlessByLanguage, by_language
from ...settings import Settings
from ..options import QUERIES_A_ROW, Refitting
from .training_set import Row, TrainingSet

DROPOUT = "dropout"

_OPENING = 1000  # characters of a text that are attacked
_CHARACTERS_A_ROW = 200  # on average, beyond which fewer rows are attacked
_MOST_TRIES_A_ROW = 2
_HARMLESS_TEXTS = 300


def _drop_words(message: Message) -> list[Edit]:
    """Half of the words left out, which is what any disguise comes to for a model that cannot read it."""
    words = [word for word in message.words if not message.language.is_negation(word.text)]
    return message.respell(lambda word: "", message.random.sample(words, len(words) // 2))


QUERY_FREE: dict[str, list[Variant]] = {
    DROPOUT: [_drop_words],
    **{family: list(variants.values()) for family, variants in FAMILIES.items()},
    **{name: [variant] for name, variant in VARIANTS.items()},
}


class Attacker:
    """Attacks the rows `rows`. Under a guard, padding is made of the honest ones among them."""

    def __init__(self, data: TrainingSet, rows: Indices, guarded: int | None, options: Refitting) -> None:
        self.data, self.rows, self.guarded, self.options = data, rows, guarded, options
        self._made: dict[tuple[str, int], list[tuple[Row, Text]]] = {}

    def variants(self, model: Model, recipe: str, turn: int) -> list[tuple[Row, Text]]:
        """Each, whether or not it fools `model`, with the text that it was made of. Each `turn` gives others."""
        if (recipe, turn) in self._made:
            return self._made[recipe, turn]
        random = Random(f"{self.options.seed}/{recipe}/{turn}")
        chosen, honest = self._choose(random)
        if recipe in QUERY_FREE:
            harmless = by_language(honest)
            texts = [self._evade(row.text, QUERY_FREE[recipe], harmless, random) for row in chosen]
        else:
            texts = self._search(model, recipe, chosen, honest, random)
        made = [(Row(row.source, text), row.text) for row, text in zip(chosen, texts, strict=True) if text]
        if recipe in QUERY_FREE:  # these are the same for any model
            self._made[recipe, turn] = made
        return made

    def _evade(
        self, text: Text, variants: list[Variant], harmless: HarmlessByLanguage, random: Random
    ) -> Text | None:
        """By the first variant, in random order, that applies."""
        language = get_language(self.options.language).language_of(text)
        sides = [
            Message(side, language.segment(side), language, random, harmless(language), _OPENING)
            for side in map(str, fields(text))
        ]
        for variant in random.sample(variants, len(variants)):
            if edits := [
                edit._replace(field=i) for i, side in enumerate(sides) if side.words for edit in variant(side)
            ]:
                return apply_edits(text, edits)
        return None

    def _search(
        self, model: Model, recipe: str, rows: Sequence[Row], honest: Sequence[str], random: Random
    ) -> list[Text | None]:
        seed, language = random.getrandbits(32), self.options.language
        settings = Settings(seed=seed, language=language, budget=QUERIES_A_ROW, harmless_texts=honest)
        numbered = [(number, row.text, None) for number, row in enumerate(rows)]
        return [result.text for result in attack_rows(model, numbered, recipe, settings, check_labels=False)]

    def _choose(self, random: Random) -> tuple[list[Row], list[str]]:
        """As many rows of each class to attack, and honest texts."""
        classes = self.data.classes[self.rows]
        by_class = {own: self.rows[classes == own].tolist() for own in np.unique(classes).tolist()}
        chosen, count = [], -(-self.options.attacked_rows // len(by_class))
        for rows in by_class.values():
            random.shuffle(rows)
            room = count * _CHARACTERS_A_ROW
            for row in islice(cycle(rows), min(count, _MOST_TRIES_A_ROW * len(rows))):
                chosen.append(Row(row, self._opening(row)))
                if (room := room - characters_in(chosen[-1].text)) <= 0:
                    break
        honest = map(self._opening, by_class.get(self.guarded, [])[-_HARMLESS_TEXTS:])
        return chosen, [side for text in honest for side in fields(text)]

    def _opening(self, row: int) -> Text:
        sides = enumerate(fields(text := self.data.texts[row]))
        return apply_edits(text, [Edit(_OPENING, len(side), "", i) for i, side in sides if side[_OPENING:]])
