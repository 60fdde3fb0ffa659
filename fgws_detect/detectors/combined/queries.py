"""Asking the model about variants of a batch's texts."""

from collections.abc import Iterable
from itertools import count

import numpy as np

from fgws_detect.models import Answers, Model
from fgws_detect.text import Edits, Text, apply_edits


class Queries:
    """Keeps the answers, so that checks and repairs that need the same variant pay for it once."""

    def __init__(self, model: Model, texts: list[Text], answers: Answers) -> None:
        """`answers` are the model's to `texts`."""
        self._model, self._texts, self._answers = model, texts, answers
        self._places: dict[tuple[int, Edits], int] = {}

    def ask(self, variants: Iterable[tuple[int, Edits]]) -> Answers:
        """The answer to each row with its edits made. A row with no edit costs no query."""
        variants = [(row, tuple(edits)) for row, edits in variants]
        if new := [one for one in dict.fromkeys(variants) if one[1] and one not in self._places]:
            answers = self._model.ask([apply_edits(self._texts[row], edits) for row, edits in new])
            self._places.update(zip(new, count(len(self._answers))))
            self._answers = Answers.join([self._answers, answers])
        return self._answers[np.array([self._places[one] if one[1] else one[0] for one in variants], np.intp)]
