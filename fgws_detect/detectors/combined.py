"""The default detector: many signals, a small combiner, and the conformal threshold."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.conventions import ThesaurusMixin
from fgws_detect.defences import TextNormalizer
from fgws_detect.errors import InputError
from fgws_detect.evidence.batch import Batch
from fgws_detect.evidence.corpus import Corpus
from fgws_detect.evidence.knowledge import Knowledge, training_sample
from fgws_detect.evidence.leanings import Leanings
from fgws_detect.evidence.suspicion import Suspicion, learn_word_model, word_log_odds
from fgws_detect.languages import get_language
from fgws_detect.models.base import Floats, log_odds
from fgws_detect.models.labels import classes_of
from fgws_detect.signals.base import Evidence, FreeSignal, Signal, VariantSignal, get_signals
from fgws_detect.signals.opening import Opening, imitated_triggers
from fgws_detect.text import Edits, Text, apply_edits

from .base import Assessment, Detector, Repair
from .combiner import Combiner
from .conformal import Rate
from .fgws import DEFAULT_PERCENTILE, DEFAULT_ZIPF
from .learners import Network
from .repair import repair
from .splitting import Examples
from .substitutes import Substitutes

if TYPE_CHECKING:
    from fgws_detect.spotter.tagger import Spotter

_FOLDS = 4
_TRIGGERS_AN_ATTACK = 0.1


class AdversarialDetector(ThesaurusMixin, Detector):
    """Weighs the model's margin, second opinions, suspect words and the model's answers once those are undone.

    `fit(X, y, groups)` learns from attacks, and `fgws_attacks.calibrate` makes them. `fit(X)` on clean text alone
    combines the signals' p-values, which catches less.

    Parameters
    ----------
    train, train_labels : the model's training text. Without it, the domain is learned from the clean texts.
    spotter : True, or an encoder's name, to fine-tune a transformer that tags changed words (needs torch).
        Another detector's `spotter_` is used as it is.
    signals : names or signal objects, in the place of all the built-in ones.

    The other parameters are those of `FGWSDetector`.
    """

    kind = "combined"

    def __init__(
        self,
        model: Any,
        *,
        fpr: Rate = 0.05,
        train: Any = None,
        train_labels: Any = None,
        spotter: "bool | str | Spotter" = False,
        signals: Sequence[str | Signal] | None = None,
        language: str = "en",
        synonyms: Any = None,
        neighbors: Any = None,
        allow: Sequence[str] = (),
        device: str = "auto",
        precision: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.model = model
        self.fpr = fpr
        self.train = train
        self.train_labels = train_labels
        self.spotter = spotter
        self.signals = signals
        self.language = language
        self.synonyms = synonyms
        self.neighbors = neighbors
        self.allow = allow
        self.device = device
        self.precision = precision
        self.random_state = random_state

    @property
    def normalizer_(self) -> TextNormalizer:
        return self.knowledge_.normalizer

    @property
    def spotter_(self) -> "Spotter | None":
        return self.knowledge_.spotter

    def _learn(self, examples: Examples) -> None:
        seed = self.random_state or 0
        self.signals_ = get_signals(self.signals)
        if self.train is None:
            clean = examples.subset(~examples.attacked)
            classes = classes_of(self.model_, clean.texts, clean.labels)
            self.knowledge_ = self._study(clean.texts, classes)
            examples, batch = self._read_as_unseen(self._with_triggers(examples), clean, classes)
        else:
            texts, labels = training_sample(self.train, self.train_labels, seed)
            self.knowledge_ = self._study(texts, classes_of(self.model_, texts, labels))
            examples = self._with_triggers(examples)
            batch = self.knowledge_.reader.read(examples.texts)
        language = get_language(self.language)
        self.word_model_, unseen = learn_word_model(
            batch, examples.originals, examples.groups, language, seed
        )
        evidence = self._evidence(batch, unseen)
        paid, _ = self._ask_variants(evidence, np.arange(len(examples.texts)))
        self.combiner_ = Combiner.fit(
            self._free_features(evidence), paid, examples.attacked, examples.groups, seed
        )

    def _study(self, texts: list[Text], classes: NDArray[np.intp]) -> Knowledge:
        model, language = self.model_, get_language(self.language)
        normalizer = TextNormalizer(self.language, allow=self.allow).fit(texts)
        corpus = Corpus.learn(texts, classes, len(model.classes), language)
        counts = None if self.train is None or not corpus.counts else corpus.counts
        substitutes = Substitutes.build(
            language, counts, synonyms=self.synonyms, neighbors=self.neighbors, allow=self.allow
        )
        delta = DEFAULT_ZIPF if counts is None else substitutes.delta(DEFAULT_PERCENTILE)
        leanings = Leanings.ask(model, corpus.counts, language, pairs=self.pairs_)
        return Knowledge(
            model, corpus, leanings, substitutes, delta, normalizer, self._trained_spotter(texts)
        )

    def _with_triggers(self, examples: Examples) -> Examples:
        """Real triggers take gradients to find, so the calibration attacks have none."""
        clean = examples.subset(~examples.attacked)
        count = int(_TRIGGERS_AN_ATTACK * examples.attacked.sum())
        if not count or not any(isinstance(signal, Opening) for signal in self.signals_):
            return examples
        made = imitated_triggers(
            self.model_, self.knowledge_.leanings, clean.texts[: 3 * count], self.random_state or 0
        )
        rows = list(made)[:count]
        return examples.with_attacks([made[row] for row in rows], clean.groups[rows])

    def _trained_spotter(self, texts: list[Text]) -> "Spotter | None":
        if not self.spotter:
            return None
        if not isinstance(self.spotter, bool | str):
            return self.spotter
        from fgws_detect.spotter.training import train_spotter

        encoder = self.spotter if isinstance(self.spotter, str) else None
        return train_spotter(
            texts, get_language(self.language), encoder, device=self.device, seed=self.random_state
        )

    def _read_as_unseen(
        self, examples: Examples, clean: Examples, classes: NDArray[np.intp]
    ) -> tuple[Examples, Batch]:
        """Each text is read with what the other groups teach. Otherwise no clean word would ever look unseen."""
        if len(np.unique(clean.groups % _FOLDS)) < 2:
            raise InputError("there are too few clean texts, or groups of them, to learn from")
        folds = examples.groups % _FOLDS
        batches = []
        for fold in np.unique(folds):
            others = clean.groups % _FOLDS != fold
            knowledge = self.knowledge_.from_only(clean.subset(others).texts, classes[others])
            batches.append(knowledge.reader.read(examples.subset(folds == fold).texts))
        return examples.subset(np.argsort(folds, kind="stable")), Batch.join(batches)

    def _evidence(self, batch: Batch, word_odds: Floats) -> Evidence:
        substitutes = self.knowledge_.substitutes
        suspicion = Suspicion(batch, word_odds, substitutes.language)
        return Evidence(batch, suspicion, substitutes, self.knowledge_.delta, self.model_.unknown)

    def _free_features(self, evidence: Evidence) -> list[Floats]:
        return [signal.features(evidence) for signal in self.signals_ if isinstance(signal, FreeSignal)]

    def _ask_variants(
        self, evidence: Evidence, rows: NDArray[np.intp]
    ) -> tuple[list[Floats], dict[int, dict[Edits, Floats]]]:
        """The features of the signals that cost a query, and for each row the answers that a repair can use."""
        batch, signals = evidence.batch, [s for s in self.signals_ if isinstance(s, VariantSignal)]
        asked = [(signal, row, signal.edits(evidence, row)) for signal in signals for row in rows.tolist()]
        answers = np.tile(batch.log_probs[rows], (len(signals), 1))
        changed = [i for i, (_, _, edits) in enumerate(asked) if edits]
        answers[changed] = self.model_.log_probs(
            [apply_edits(batch.readings[row].text, edits) for _, row, edits in asked if edits]
        )
        tried: dict[int, dict[Edits, Floats]] = {row: {} for row in rows.tolist()}
        for (signal, row, edits), log_probs in zip(asked, answers, strict=True):
            if signal.repairs:
                tried[row][edits] = log_probs
        before = log_odds(batch.log_probs[rows], batch.predicted[rows])
        after = log_odds(answers, np.tile(batch.predicted[rows], len(signals))).reshape(
            len(signals), len(rows)
        )
        return [
            np.column_stack([np.arcsinh(before) - np.arcsinh(own), own.clip(-20, 20)]) for own in after
        ], tried

    def _assess(self, texts: list[Text]) -> Assessment:
        batch = self.knowledge_.reader.read(texts)
        evidence = self._evidence(batch, word_log_odds(batch, self.word_model_))
        free = self._free_features(evidence)
        scores = self.combiner_.first_scores(free)
        doubtful = np.flatnonzero(scores > self.combiner_.gate)
        paid, tried = self._ask_variants(evidence, doubtful)
        scores[doubtful] = self.combiner_.second_scores([*(block[doubtful] for block in free), *paid])
        return Assessment(scores, evidence.batch.log_probs, (evidence, tried))

    def _repairs(self, texts: list[Text], assessment: Assessment, rows: Sequence[int]) -> list[Repair]:
        evidence, tried = assessment.notes
        return repair(self.model_, evidence, rows, [tried.get(row, {}) for row in rows])

    def _state(self) -> dict[str, Any]:
        names = [signal.name for signal in self.signals_]
        try:
            get_signals(names)
        except InputError as error:
            raise InputError(
                f"to be saved, a signal needs an entry point in fgws.signals: {error}"
            ) from error
        return {
            "signals": names,
            "knowledge": self.knowledge_.state(),
            "word_model": self.word_model_ and asdict(self.word_model_),
            "combiner": self.combiner_.state(),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.signals, self.signals_ = state["signals"], get_signals(state["signals"])
        self.knowledge_ = Knowledge.from_state(
            state["knowledge"], self.model_, allow=self.allow, device=self.device
        )
        self.spotter = self.knowledge_.spotter or False
        self.word_model_ = state["word_model"] and Network(**state["word_model"])
        self.combiner_ = Combiner.from_state(state["combiner"])
