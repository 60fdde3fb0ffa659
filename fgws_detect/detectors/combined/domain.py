"""What the combined detector learns from clean text in the user's domain, before it sees an attack."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from fgws_detect.detectors.fgws import DEFAULT_PERCENTILE, DEFAULT_ZIPF
from fgws_detect.detectors.options import WordOptions
from fgws_detect.detectors.rare_terms import common_terms, kept_counts, sides_of
from fgws_detect.detectors.substitutes import Substitutes
from fgws_detect.languages import Language
from fgws_detect.models import Model
from fgws_detect.models.transformers.causal_lm import CausalLM
from fgws_detect.normalizer import TextNormalizer
from fgws_detect.text import Text, fields
from fgws_detect.text.batch import Batch
from fgws_detect.text.samples import FEWEST_TEXTS
from fgws_detect.vocabulary import Vocabulary
from fgws_detect.vocabulary.class_scores import ClassScores
from fgws_detect.vocabulary.originals import OriginalFinder
from fgws_detect.vocabulary.surrogate import Surrogate, terms_of

from .flattening import all_flattened, flattened
from .language_model import language_model_state, restored_language_model
from .stored_spotter import Spotter
from .worst_words import WorstWords

_MOST_PAIRS = 500_000
_HARMFUL, _WORST = (
    1.0,
    4.0,
)  # class scores, in standard deviations, from which a word is harmful, or among the worst
_PROBE_LENGTHS = (1, 2, 3, 4, 7, 12)


@dataclass(frozen=True, eq=False)
class Domain:
    vocabulary: Vocabulary
    normalizer: TextNormalizer
    substitutes: Substitutes
    delta: float
    """FGWS's bound on a rare word's frequency."""
    guarded: NDArray[np.bool_]
    """For each outcome, whether it was guarded in the fit. Scores must not move when `fpr` is changed later."""
    spotter: Spotter | None = None
    """Only in a detector that was stored with one."""
    flattens: bool = True
    """False in a detector of format 1, which heeds letter case, and skips hashtags, mentions and addresses."""
    reads_markup: bool = True
    """False in a detector of format 1 or 2, which takes tags and code for prose."""
    language_model: CausalLM | None = None

    @property
    def language(self) -> Language:
        return self.substitutes.language

    @property
    def is_filter(self) -> bool:
        """Whether some outcomes are guarded, which makes the others the harmful ones."""
        return bool(self.guarded.any() and not self.guarded.all())

    @cached_property
    def worst_words(self) -> WorstWords | None:
        """Finds disguises of the words that speak most against the guarded classes. Only a filter has them."""
        if self.normalizer.sensitive is None or not self.is_filter:
            return None
        scores = self.vocabulary.class_scores
        ranked = sorted(
            zip((-scores.values[:, ~self.guarded].max(axis=1)).tolist(), scores.words, strict=True)
        )
        return WorstWords([word for score, word in ranked if -score > _WORST], self.language)

    def flattened(self, texts: list[Text]) -> list[Text]:
        """The texts as the checks read them."""
        return all_flattened(texts) if self.flattens else texts

    def batch(self, texts: list[Text]) -> Batch:
        """The words of the flattened texts."""
        return self.language.batch(self.flattened(texts))

    @classmethod
    def learn(
        cls,
        model: Model,
        texts: list[Text],
        holds: NDArray[np.bool_],
        language: Language,
        options: WordOptions,
        *,
        guarded: NDArray[np.bool_],
        is_training_text: bool,
    ) -> "Domain":
        """From `texts` and the outcomes that hold for each."""
        counts, pair_counts, surrogate = _kept_terms(texts, holds, language, model.multi_label)
        training_counts = counts if is_training_text and counts else None
        substitutes = Substitutes.build(language, training_counts, options)
        class_scores = (
            ClassScores.ask(model, counts, language, pairs=len(fields(texts[0])) > 1).rounded()
            if model.has_scores
            else ClassScores.of_surrogate(surrogate)
        )
        originals = OriginalFinder(language, substitutes.table)
        sensitive = _harmful_words(class_scores, guarded)
        vocabulary = Vocabulary(counts, pair_counts, surrogate, class_scores, originals, substitutes.allow)
        normalizer = TextNormalizer(language.code, allow=options.allow, sensitive=sensitive).fit(texts)
        delta = DEFAULT_ZIPF if training_counts is None else substitutes.delta(DEFAULT_PERCENTILE)
        return cls(vocabulary, normalizer, substitutes, delta, guarded)

    def of_only(self, texts: list[Text], holds: NDArray[np.bool_]) -> "Domain":
        """With the word counts and the normaliser of these texts alone, and the same class scores."""
        old = self.vocabulary
        terms = _kept_terms(texts, holds, self.language, old.surrogate.multi_label)
        return replace(
            self,
            vocabulary=Vocabulary(*terms, old.class_scores, old.originals, old.allowed),
            normalizer=clone(self.normalizer).set_params(vocabulary=None).fit(texts),
        )

    def probe_texts(self) -> list[str]:
        """Words of the domain in a random order, some misspelt. They quote no text of the user's."""
        common = {word: count for word, count in self.vocabulary.counts.items() if count >= FEWEST_TEXTS}
        random, words, texts = Random(0), list(common), []
        for length in _PROBE_LENGTHS if words else ():
            drawn = random.choices(words, list(common.values()), k=length) + random.choices(words, k=length)
            drawn[-1] += drawn[-1][-1:] * (length % 2)
            texts.append((" " * self.language.has_spaces).join(random.sample(drawn, len(drawn))))
        return texts

    def telling_words(self) -> list[list[str]]:
        """For each outcome, the words that occur several times, from the one that speaks most for it."""
        surrogate, counts = self.vocabulary.surrogate, self.vocabulary.counts
        rows = [row for row, word in enumerate(surrogate.terms) if counts.get(word, 0) >= FEWEST_TEXTS]
        order = np.argsort(-surrogate.ratios[rows], axis=0, kind="stable")
        return [[surrogate.terms[rows[at]] for at in column] for column in order.T.tolist()]

    def state(self) -> dict[str, Any]:
        vocabulary = self.vocabulary
        return {
            "counts": dict(sorted(vocabulary.counts.items())),
            "pair_counts": dict(sorted(vocabulary.pair_counts.items())),
            "surrogate": vocabulary.surrogate.state(),
            "class_scores": vocabulary.class_scores.state(),
            "originals": vocabulary.originals.state(),
            "vocabulary": self.normalizer.vocabulary_,
            "sensitive": self.normalizer.sensitive,
            "substitutes": self.substitutes.state(),
            "delta": self.delta,
            "guarded": self.guarded,
            "spotter": self.spotter and self.spotter.state(),
            "flattens": self.flattens,
            "reads_markup": self.reads_markup,
            "language_model": language_model_state(self.language_model),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], *, allow: Sequence[str], device: str) -> "Domain":
        substitutes = Substitutes.from_state(state["substitutes"])
        language, known, sensitive = substitutes.language, state["vocabulary"], state["sensitive"]
        return cls(
            Vocabulary(
                state["counts"],
                state["pair_counts"],
                Surrogate(**state["surrogate"]),
                ClassScores(**state["class_scores"]),
                OriginalFinder(language, substitutes.table, **state["originals"]),
                substitutes.allow,
            ),
            TextNormalizer(language.code, allow=allow, vocabulary=known, sensitive=sensitive).fit([]),
            substitutes,
            state["delta"],
            state["guarded"],
            state["spotter"] and Spotter.from_state(state["spotter"], device),
            state["flattens"],
            state["reads_markup"],
            restored_language_model(state.get("language_model"), device),
        )


def _harmful_words(scores: ClassScores, guarded: NDArray[np.bool_]) -> list[str] | None:
    """The words that speak clearly for an outcome that is not guarded. None if the model says nothing of words."""
    harmful = scores.values if guarded.all() else scores.values[:, ~guarded]
    return sorted(compress(scores.words, harmful.max(axis=1) > _HARMFUL)) or None


def _kept_terms(
    texts: list[Text], holds: NDArray[np.bool_], language: Language, multi_label: bool
) -> tuple[dict[str, int], dict[str, int], Surrogate]:
    """The counts of the words and of the word pairs that may be kept, and the surrogate classifiers over those."""
    sides = [sides_of([flattened(text)], language) for text in texts]
    common = common_terms(chain.from_iterable(sides), terms_of)
    documents = [terms_of(list(chain.from_iterable(own))) for own in sides]
    terms = Counter(chain.from_iterable(documents))
    counts = kept_counts({term: count for term, count in terms.items() if " " not in term}, common, language)
    pairs = Counter({term: terms[term] for term in sorted(common) if " " in term})
    documents = [[term for term in document if term in common or term in counts] for document in documents]
    surrogate = Surrogate.fit(documents, _without_rare_outcomes(holds, documents), multi_label, common)
    return dict(counts), dict(pairs.most_common(_MOST_PAIRS)), surrogate


def _without_rare_outcomes(holds: NDArray[np.bool_], documents: list[list[str]]) -> NDArray[np.bool_]:
    """The words of a class with one text would be that text's. Such texts count for the commonest class."""
    kinds, owners = np.unique(holds, axis=0, return_inverse=True)
    distinct = set(zip(owners.ravel().tolist(), map(tuple, documents), strict=True))
    sizes = np.bincount([kind for kind, _ in distinct])
    return np.asarray(
        kinds[np.where(sizes < FEWEST_TEXTS, sizes.argmax(), np.arange(len(kinds)))[owners.ravel()]]
    )
