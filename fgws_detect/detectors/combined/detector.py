"""The default detector: its checks, joined in one score, under the conformal threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats
from fgws_detect.detectors.base import Detector
from fgws_detect.detectors.conformal import Languages
from fgws_detect.detectors.options import WordOptions
from fgws_detect.detectors.rare_terms import familiar_rows
from fgws_detect.detectors.scoring import Assessment, Explanation, Scored
from fgws_detect.detectors.splitting import Examples
from fgws_detect.errors import InputError
from fgws_detect.languages import Language, get_language
from fgws_detect.languages.auto import AutoLanguage
from fgws_detect.memory.fingerprints import Words
from fgws_detect.models.labels import outcomes_of
from fgws_detect.normalizer import TextNormalizer
from fgws_detect.text import Text, as_rows

from .checks import new_checks
from .domain import Domain
from .evidence import Evidence
from .gathering import gather
from .language_model import open_language_model
from .lessons.learning import Learner
from .lessons.record import Lessons
from .markup_repair import explain_originals
from .memory_words import folded_words
from .pages import pages_of, text_of
from .score import Score
from .signals import AnySignal, get_signals
from .signals.opening import Opening
from .training import fit_word_model, gather_as_unseen, with_likely_originals, with_triggers
from .word_model import WordModel

_MOST_LABELLED, _MOST_UNLABELLED = 100_000, 20_000  # training texts; the model has to label the latter


@dataclass(eq=False, repr=False, kw_only=True)
class AdversarialDetector(WordOptions, Detector):
    """Flags text that was altered to fool a classifier, says why, and repairs it where it can.

    It finds swapped and disguised words, text that the model cannot read, hidden text and, for a guarded class,
    a bad passage inside harmless text. `fgws_attacks.calibrate` fits one on attacks against your model. Fitted on
    clean text alone it has the same checks, and is weaker only on swapped words.

    It also takes the parameters of `DetectorOptions` and `WordOptions`, in `fgws_detect.detectors.options`. Its
    `language` may be "auto", for mixed traffic.

    Parameters
    ----------
    train : texts, optional
        The model's training text, which tells what the model can read. By default the clean text stands in.
    train_labels : array-like, optional
        The classes of `train`. By default the model is asked.
    signals : list of str or Signal, optional
        The inputs of the learned check. By default all that are built in.
    language_model : bool, str or path, optional
        A causal language model, whose surprise at the words is one more signal: its Hugging Face name or folder, or
        True for SmolLM2-135M. It needs the torch extra, and reads about a fifth of the rows.

    Attributes
    ----------
    normalizer_ : TextNormalizer
        Fitted to the domain's words.
    report_ : dict
        How it did when it was calibrated, if `calibrate` made it.
    lessons_ : Lessons or None
        What `learn` has taught it. `fit` forgets that.

    Examples
    --------
    >>> from fgws_detect import AdversarialDetector
    >>> def spam(texts):
    ...     return [0.9 if "prize" in text else 0.1 for text in texts]
    >>> clean = [f"See you at {hour} on {day}" for hour in range(24) for day in ("Monday", "Friday")]
    >>> detector = AdversarialDetector(spam).fit(clean)
    >>> (found,) = detector.inspect(["Claim your pr1ze"])
    >>> found.flag, found.reason, found.repaired_text, found.repaired_prediction
    (True, 'disguise', 'Claim your prize', 1)
    """

    __module__ = "fgws_detect"
    kind = "combined"
    _learned_attributes = ("domain_", "word_model_", "score_")

    train: Any = None
    train_labels: Any = None
    signals: Sequence[str | AnySignal] | None = None
    language_model: Any = None
    lessons_: Lessons | None = field(default=None, init=False)

    @property
    def normalizer_(self) -> TextNormalizer:
        return self.domain_.normalizer

    def _assess(self, texts: list[Text]) -> Assessment:
        evidence = self._evidence(texts)
        surprises = self.score_.surprises(evidence)
        return Assessment(surprises.max(axis=0), evidence.pages.answers, (evidence, surprises))

    def _with_lessons(self, texts: list[Text], scored: Scored, *, is_sample: bool = False) -> Scored:
        if self.lessons_ is None:
            return scored
        lessons = self.lessons_.for_sample(texts) if is_sample else self.lessons_
        return lessons.applied(texts, scored, self._scored_before_lessons)

    def _cleared_rows(self, texts: list[Text]) -> list[int]:
        return np.flatnonzero(self.lessons_.are_cleared(texts)).tolist() if self.lessons_ else []

    def _explain(self, texts: list[Text], assessment: Assessment, rows: Sequence[int]) -> list[Explanation]:
        evidence, surprises = assessment.notes
        return explain_originals(evidence, rows, self.score_, surprises, self._harmless(texts[0]))

    def _words(self, assessment: Assessment, *masks: NDArray[np.bool_]) -> Words:
        return folded_words(assessment.notes[0], *masks)

    def _languages(self, texts: list[Text]) -> Languages:
        if not isinstance(language := self.domain_.language, AutoLanguage):
            return None
        if self.domain_.reads_markup:
            texts = [text_of(text, pages_of(text)) for text in texts]
        return np.array(language.identify(texts), dtype=str)

    def _evidence(self, texts: list[Text]) -> Evidence:
        return gather(texts, self.model_, self.domain_, self.word_model_)

    def _learn(self, examples: Examples) -> None:
        self.lessons_ = None
        seed, signals = self.random_state or 0, get_signals(self.signals)
        examples = with_likely_originals(examples)
        clean = examples.subset(~examples.attacked)
        texts, labels = (clean.texts, clean.labels) if self.train is None else self._training_sample(seed)
        holds = outcomes_of(self.model_, texts, labels)
        language = get_language(self.language).fitted_to(clean.texts)
        self.domain_, self.word_model_ = self._learn_domain(texts, holds, language), WordModel()
        if any(isinstance(signal, Opening) for signal in signals):
            examples = with_triggers(examples, self.model_, self.domain_, seed)
        if self.train is None:
            examples, parts = gather_as_unseen(examples, holds, self.model_, self.domain_)
        else:
            parts = [self._evidence(examples.texts)]
        self.word_model_, parts = fit_word_model(parts, examples, seed)
        predicted = np.concatenate([part.predicted for part in parts])
        honest = np.concatenate([part.is_guarded for part in parts]) & ~examples.attacked
        honest &= ~self._missed(predicted, examples.labels)
        self.score_ = Score.fit(new_checks(parts[0], signals), parts, examples, honest, seed)

    def _learner(self, clean: list[Text], labels: list[Any], lessons: Any = None) -> Learner:
        return Learner(self, lessons or self.lessons_, clean, labels)

    def _retrained(self, model: Any, train: list[Text], train_labels: list[Any]) -> Self:
        twin = super()._retrained(model, train, train_labels)
        if self.train is not None:
            twin.__dict__.update(train=train, train_labels=train_labels)
            texts, labels = twin._training_sample(self.random_state or 0)
            holds = outcomes_of(twin.model_, texts, labels)
            twin.domain_ = twin._learn_domain(texts, holds, self.domain_.language)
        return twin

    def _training_sample(self, seed: int) -> tuple[list[Text], list[Any]]:
        texts = self._texts(self.train)
        labels = [None] * len(texts) if self.train_labels is None else as_rows(self.train_labels)
        if len(labels) != len(texts) or not texts:
            raise InputError(f"there are {len(texts)} training texts and {len(labels)} training labels")
        most = _MOST_UNLABELLED if self.train_labels is None else _MOST_LABELLED
        rows = np.random.default_rng(seed).permutation(len(texts))[:most]
        return [texts[row] for row in rows], [labels[row] for row in rows]

    def _learn_domain(self, texts: list[Text], holds: NDArray[np.bool_], language: Language) -> Domain:
        language_model = open_language_model(self.language_model, self.device)  # before any query is spent
        guarded, has_train = self.guarded_outcomes(), self.train is not None
        domain = Domain.learn(
            self.model_, texts, holds, language, self, guarded=guarded, is_training_text=has_train
        )
        return replace(domain, language_model=language_model)

    def _familiar_rows(self, texts: list[Text]) -> list[int]:
        domain = self.domain_
        return familiar_rows(domain.vocabulary.counts, domain.flattened(texts), domain.language)

    def _feature_versions(self) -> dict[str, int]:
        named = {f"surprise of {self.domain_.language_model.name}": 1} if self.domain_.language_model else {}
        return {"words": 1 + self.domain_.flattens} | self.score_.versions() | named

    def _probe_texts(self) -> list[str]:
        return self.domain_.probe_texts()

    def _telling_words(self) -> list[list[str]]:
        return self.domain_.telling_words()

    def _features(self, assessment: Assessment) -> dict[str, Floats]:
        evidence, _ = assessment.notes
        words = {f"words.{name}": evidence.total(column) for name, column in evidence.word_features.items()}
        return words | self.score_.features(evidence)

    def _keeps_terms(self) -> bool:
        return True

    def _state(self) -> dict[str, Any]:
        return {
            "domain": self.domain_.state(),
            "word_model": self.word_model_.state(),
            "score": self.score_.state(),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.domain_ = Domain.from_state(state["domain"], allow=self.allow, device=self.device)
        self.word_model_ = WordModel.from_state(state["word_model"])
        self.score_ = Score.from_state(state["score"])
        self.signals = [signal.name for signal in self.score_.signals]
        self.language_model = self.domain_.language_model and self.domain_.language_model.name

    def _thresholds_state(self) -> dict[str, Any]:
        return super()._thresholds_state() | ({"lessons": self.lessons_.state()} if self.lessons_ else {})

    def _pickled(self, *, with_texts: bool) -> dict[str, Any]:
        state = super()._pickled(with_texts=with_texts)
        state.pop("lessons_", None)
        return state

    def _open(self, saved: dict[str, Any], format: int) -> None:
        super()._open(saved, format)
        if "lessons" in saved:
            self.lessons_ = Lessons.from_state(saved["lessons"])
