"""What the combined detector learns from clean text in the user's domain, before it sees an attack."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.detectors.fgws import DEFAULT_PERCENTILE, DEFAULT_ZIPF
from fgws_detect.detectors.rare_terms import common_terms, kept_counts, sides_of
from fgws_detect.detectors.substitutes import Substitutes
from fgws_detect.languages import Language
from fgws_detect.models import Model
from fgws_detect.normalizer import TextNormalizer
from fgws_detect.text import Text, fields
from fgws_detect.text.samples import FEWEST_TEXTS

from .class_scores import ClassScores
from .exposure import exposed
from .spotter.tagger import Spotter
from .surrogate import Surrogate, terms_of
from .words.table import WordTable

_MOST_PAIRS = 500_000
_PROBE_LENGTHS = (1, 2, 3, 4, 7, 12)


@dataclass(frozen=True, eq=False)
class Domain:
    counts: dict[str, int]
    pair_counts: dict[str, int]
    """Of "first second"."""
    surrogate: Surrogate
    normalizer: TextNormalizer
    class_scores: ClassScores
    substitutes: Substitutes
    delta: float
    """FGWS's bound on a rare word's frequency."""
    spotter: Spotter | None = None
    """Only in a detector that was stored with one."""
    guarded: tuple[int, ...] = ()
    """The outcomes that were guarded in the fit. Scores must not move when `fpr` is changed later."""
    version: int = 2
    """Of the word features. Version 1 heeds letter case, and skips hashtags, mentions and addresses."""

    @cached_property
    def table(self) -> WordTable:
        return WordTable(self)

    @property
    def language(self) -> Language:
        return self.substitutes.language

    @classmethod
    def learn(
        cls,
        model: Model,
        texts: list[Text],
        holds: NDArray[np.bool_],
        language: Language,
        *,
        guarded: NDArray[np.bool_],
        is_training_text: bool,
        synonyms: Any,
        neighbors: Any,
        allow: Sequence[str],
    ) -> "Domain":
        """From `texts` and the outcomes that hold for each."""
        statistics = _statistics(texts, holds, language, allow, model.multi_label)
        counts = statistics["counts"] if is_training_text and statistics["counts"] else None
        substitutes = Substitutes.build(language, counts, synonyms=synonyms, neighbors=neighbors, allow=allow)
        return cls(
            **statistics,
            class_scores=ClassScores.ask(
                model, statistics["counts"], language, pairs=len(fields(texts[0])) > 1
            ).rounded()
            if model.has_scores
            else ClassScores.of_surrogate(statistics["surrogate"]),
            substitutes=substitutes,
            delta=DEFAULT_ZIPF if counts is None else substitutes.delta(DEFAULT_PERCENTILE),
            guarded=tuple(np.flatnonzero(guarded).tolist()),
        )

    def of_only(self, texts: list[Text], holds: NDArray[np.bool_]) -> "Domain":
        """The same, had the clean text been just these."""
        allow, multi_label = self.normalizer.allow, self.surrogate.multi_label
        return replace(self, **_statistics(texts, holds, self.language, allow, multi_label))

    def probe_texts(self) -> list[str]:
        """Words of the domain in a random order, some misspelt. They quote no text of the user's."""
        random, words = Random(0), [word for word, count in self.counts.items() if count >= FEWEST_TEXTS]
        counts, space = [self.counts[word] for word in words], " " * self.language.has_spaces
        texts = []
        for length in _PROBE_LENGTHS if words else ():
            drawn = random.choices(words, counts, k=length) + random.choices(words, k=length)
            drawn[-1] += drawn[-1][-1:] * (length % 2)
            texts.append(space.join(random.sample(drawn, len(drawn))))
        return texts

    def telling_words(self) -> list[list[str]]:
        """For each outcome, the words that occur several times, from the one that speaks most for it."""
        surrogate = self.surrogate
        rows = [row for word, row in surrogate.index.items() if self.counts.get(word, 0) >= FEWEST_TEXTS]
        order = np.argsort(-surrogate.ratios[rows], axis=0, kind="stable")
        return [[surrogate.terms[rows[at]] for at in column] for column in order.T.tolist()]

    def state(self) -> dict[str, Any]:
        return {
            "counts": dict(sorted(self.counts.items())),
            "pair_counts": dict(sorted(self.pair_counts.items())),
            "surrogate": self.surrogate.state(),
            "vocabulary": self.normalizer.vocabulary_,
            "class_scores": self.class_scores.state(),
            "substitutes": self.substitutes.state(),
            "delta": self.delta,
            "spotter": self.spotter and self.spotter.state(),
            "guarded": self.guarded,
            "version": self.version,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], *, allow: Sequence[str], device: str) -> "Domain":
        substitutes = Substitutes.from_state(state["substitutes"])
        return cls(
            state["counts"],
            state["pair_counts"],
            Surrogate(**state["surrogate"]),
            TextNormalizer(substitutes.language.code, allow=allow, vocabulary=state["vocabulary"]).fit([]),
            ClassScores(**state["class_scores"]),
            substitutes,
            state["delta"],
            state["spotter"] and Spotter.from_state(state["spotter"], device),
            tuple(state["guarded"]),
            state["version"],
        )


def _statistics(
    texts: list[Text], holds: NDArray[np.bool_], language: Language, allow: Any, multi_label: bool
) -> dict[str, Any]:
    sides = [sides_of([exposed(text)], language) for text in texts]
    common = common_terms(chain.from_iterable(sides), terms_of)
    documents = [terms_of(list(chain.from_iterable(own))) for own in sides]
    terms = Counter(chain.from_iterable(documents))
    counts = kept_counts({term: count for term, count in terms.items() if " " not in term}, common, language)
    pairs = Counter({term: terms[term] for term in sorted(common) if " " in term})
    documents = [[term for term in document if term in common or term in counts] for document in documents]
    return {
        "counts": dict(counts),
        "pair_counts": dict(pairs.most_common(_MOST_PAIRS)),
        "surrogate": Surrogate.fit(documents, _without_rare_outcomes(holds, documents), multi_label, common),
        "normalizer": TextNormalizer(language.code, allow=allow).fit(texts),
    }


def _without_rare_outcomes(holds: NDArray[np.bool_], documents: list[list[str]]) -> NDArray[np.bool_]:
    """The words of a class with one text would be that text's. Such texts count for the commonest class."""
    kinds, owners = np.unique(holds, axis=0, return_inverse=True)
    distinct = set(zip(owners.ravel().tolist(), map(tuple, documents), strict=True))
    sizes = np.bincount([kind for kind, _ in distinct])
    return np.asarray(
        kinds[np.where(sizes < FEWEST_TEXTS, sizes.argmax(), np.arange(len(kinds)))[owners.ravel()]]
    )
