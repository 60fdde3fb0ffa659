"""What the combined detector learns from clean text, before it sees an attack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.defences import TextNormalizer
from fgws_detect.detectors.substitutes import Substitutes
from fgws_detect.errors import InputError
from fgws_detect.models import Model
from fgws_detect.text import Text, as_rows, as_texts

from .corpus import Corpus
from .leanings import Leanings
from .reader import Reader

if TYPE_CHECKING:
    from fgws_detect.spotter.tagger import Spotter

_MOST_LABELLED, _MOST_UNLABELLED = 100_000, 20_000  # the model has to label the latter


@dataclass(frozen=True)
class Knowledge:
    model: Model
    corpus: Corpus
    leanings: Leanings
    substitutes: Substitutes
    delta: float
    normalizer: TextNormalizer
    spotter: "Spotter | None"

    @cached_property
    def reader(self) -> Reader:
        return Reader(
            self.model,
            self.substitutes.language,
            self.corpus,
            self.leanings,
            normalizer=self.normalizer,
            spotter=self.spotter,
            more=self.substitutes.table,
            allow=self.substitutes.allow,
        )

    def from_only(self, texts: list[Text], classes: NDArray[np.intp]) -> "Knowledge":
        """The same, had the domain text been just these."""
        corpus = Corpus.learn(texts, classes, len(self.model.classes), self.substitutes.language)
        normalizer = TextNormalizer(self.normalizer.language, allow=self.normalizer.allow).fit(texts)
        return replace(self, corpus=corpus, normalizer=normalizer)

    def state(self) -> dict[str, Any]:
        return {
            "corpus": self.corpus.state(),
            "leanings": self.leanings.state(),
            "substitutes": self.substitutes.state(),
            "delta": self.delta,
            "vocabulary": self.normalizer.vocabulary_,
            "spotter": self.spotter and self.spotter.state(),
        }

    @classmethod
    def from_state(
        cls, state: dict[str, Any], model: Model, *, allow: Sequence[str], device: str
    ) -> "Knowledge":
        from fgws_detect.spotter.tagger import Spotter

        substitutes = Substitutes.from_state(state["substitutes"])
        normalizer = TextNormalizer(
            substitutes.language.code, allow=allow, vocabulary=state["vocabulary"]
        ).fit([])
        spotter = state["spotter"] and Spotter.from_state(state["spotter"], device)
        corpus, leanings = Corpus.from_state(state["corpus"]), Leanings(**state["leanings"])
        return cls(model, corpus, leanings, substitutes, state["delta"], normalizer, spotter)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "reader"}


def training_sample(train: Any, labels: Any, seed: int) -> tuple[list[Text], list[Any]]:
    texts = as_texts(train)
    given = [None] * len(texts) if labels is None else as_rows(labels)
    if len(given) != len(texts) or not texts:
        raise InputError(f"there are {len(texts)} training texts and {len(given)} training labels")
    most = _MOST_UNLABELLED if labels is None else _MOST_LABELLED
    rows = np.random.default_rng(seed).permutation(len(texts))[:most]
    return [texts[row] for row in rows], [given[row] for row in rows]
