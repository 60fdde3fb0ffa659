"""The rival that an operator could train in an afternoon: logistic regression on character n-grams."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from random import Random
from typing import Any

import numpy as np
from scipy.sparse import vstack
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fgws_detect.arrays import Floats
from fgws_detect.errors import InputError
from fgws_detect.text import Text, fields
from fgws_detect.text.samples import encodable

from ..attack_sets import HARMLESS_TEXTS
from ..recipes import FAMILIES, recipe_named
from ..splits import Part
from ..task import Task

Score = Callable[[list[Text]], Floats]
"""Higher for a row that is more surely bad."""

_MOST_TRAINED_ON = 20_000
_EVASIONS_A_FAMILY = 300


class CharacterModels:
    """They learn from the victim's training text or, where that is not given, from half of the calibration part."""

    def __init__(self, task: Task) -> None:
        self.task, self.validation = task, task.calibration
        """The rows to set their thresholds on."""
        if not task.train.texts:
            self.validation = task.calibration.take(range(1, len(task.calibration.texts), 2))
        longest = 5 if task.language.has_spaces else 3
        self._vectorizer = HashingVectorizer(
            analyzer="char_wb", ngram_range=(2, longest), n_features=2**18, alternate_sign=False, norm=None
        )
        self._fitted, self._evasions = cache(self._fit), cache(self._evade)

    @cached_property
    def train(self) -> Part:
        task = self.task
        if not task.train.texts:
            return task.calibration.take(range(0, len(task.calibration.texts), 2))
        count = len(task.train.texts)
        rows = Random(task.grid.seed).sample(range(count), min(count, _MOST_TRAINED_ON))
        return task.labeled(task.train.take(rows))

    def plain(self) -> Score:
        """The model of the training rows as they are."""
        return self._fitted(())

    def trained_on_evasions(self, without: str | None) -> Score:
        """One that has also seen bad training rows altered by each query-free family but `without`."""
        code = self.task.language.code
        suitable = [name for name in FAMILIES if code in (recipe_named(name).languages or [code])]
        left_out = (without, "markup")  # which pads too, and would teach it the family `padding`
        return self._fitted(tuple(name for name in suitable if name not in left_out))

    @cached_property
    def _is_bad(self) -> Any:
        return ~np.array(list(map(self.task.is_harmless, self.train.labels)), dtype=bool)

    @cached_property
    def _train_counts(self) -> Any:
        return self._counts(self.train.texts)

    def _counts(self, texts: Sequence[Text]) -> Any:
        return self._vectorizer.transform([encodable("\n".join(fields(text))) for text in texts])

    def _evade(self, family: str) -> list[Any]:
        """The n-gram counts of its evasions, as a list of one matrix or of none."""
        honest = self.train.take(np.flatnonzero(~self._is_bad)[:HARMLESS_TEXTS])
        settings = replace(self.task.settings, harmless_texts=honest.texts)
        rows = np.flatnonzero(self._is_bad)[:_EVASIONS_A_FAMILY].tolist()
        texts = [one.text for one in self.task.attack(self.train, rows, family, settings) if one.edits]
        return [self._counts(texts)] if texts else []

    def _fit(self, families: tuple[str, ...]) -> Score:
        if len(set(self._is_bad.tolist())) < 2:
            raise InputError("it needs both honest and bad rows to learn from")
        counts = vstack([self._train_counts, *(own for family in families for own in self._evasions(family))])
        is_bad = np.pad(self._is_bad, (0, counts.shape[0] - len(self._is_bad)), constant_values=True)
        classifier = LogisticRegression(C=10, solver="liblinear", random_state=self.task.grid.seed)
        model = make_pipeline(TfidfTransformer(sublinear_tf=True), classifier).fit(counts, is_bad)
        return partial(self._scores, model)

    def _scores(self, model: Any, texts: list[Text]) -> Floats:
        return np.asarray(model.decision_function(self._counts(texts)))
