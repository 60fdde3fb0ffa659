"""The steps of one calibration: split the sample, attack, fit and test."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from fgws_detect.detectors.clean_sample import NotTrainedOn
from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.models.labels import given_outcomes
from fgws_detect.models.task import infer_task
from fgws_detect.text import as_rows, as_texts, fields

from ..recipes import Recipe
from ..settings import Settings
from .attacking import QUERIES_A_ROW, Attacker
from .examples import KNOWN_PADDED, Collected, collect
from .guide import Guide
from .known import KnownAttack, that_fool
from .report import held_out_figures, mostly_missed
from .sample import Sample
from .split import split_sample
from .suite import default_suite, evasion_suite, suite_of

Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]

_EVASION_QUERIES = {0: 0, 500: 30, 1000: 160, 4000: 240}
"""How many of a budget's queries go to the report's evasions. A small budget goes nearly all to the fit's attacks."""
_MOST_EVADED = 400
_HARMLESS_TEXTS = 100
_MOST_FOR_THE_GUIDE = 100_000


class Calibrator:
    """Fits `detector`, whose parameters hold the user's options, and gives it its `report_`."""

    def __init__(self, detector: Any, sample: Sample, known: list[KnownAttack] | None) -> None:
        self.detector, self.sample, self.model = detector, sample, sample.model
        self.known = known and that_fool(self.model, known)
        originals = dict.fromkeys(attack.original for attack in self.known or () if attack.original)
        self.parts = split_sample(
            sample.texts,
            detector.fpr,
            detector.random_state,
            guarded_share=sample.guarded_share(),
            originals=originals,
        )
        self.language = get_language(detector.language).fitted_to(self.parts.fit)
        self.honest = sample.honest(self.parts.test)

    def attack(
        self,
        recipes: Sequence[str | Recipe] | None,
        max_queries: int,
        max_seconds: float | None,
        progress: Progress,
    ) -> None:
        settings, sample, parts = self._settings(), self.sample, self.parts
        suite = default_suite(self.detector.kind, settings) if recipes is None else suite_of(recipes)
        suite = [stage for stage in suite if self.model.has_scores or not stage.min_confidence]
        evasions = [
            stage for stage in evasion_suite(is_guarded=bool(sample.guarded.any())) if stage not in suite
        ]
        self.tried = {stage.name: stage.recipe.family for stage in [*suite, *evasions]}
        self.attacker = Attacker(self.model, settings, max_seconds)
        self.attacker.prepare(suite)
        with progress("Reading the sample", None):
            self.attacker.guide, rows = self._guide(), sample.targets(parts.attacked)
            # Evasions are tried on held-out texts only, of which a guard leaves few to attack.
            held = sample.targets([*parts.test, *parts.threshold[:_MOST_EVADED]])
        before = self.model.spent
        reserved = int(np.interp(max_queries, list(_EVASION_QUERIES), list(_EVASION_QUERIES.values())))
        with progress("Attacking", max_queries) as advance:
            self.attacker.run(suite, rows, max_queries - reserved, advance)
            self.attacker.run(evasions, held, reserved, advance)
        self.queries = self.model.spent - before

    def fit(self, lessons: Any = None) -> Any:
        """Gives the detector, with the `lessons` of an earlier one."""
        sample, threshold = self.sample, self.parts.threshold
        examples = collect(self.parts, self.attacker.found, self.known or ())
        self.detector.set_params(model=self.model).fit(
            examples.texts,
            examples.attacked,
            examples.groups,
            labels=sample.labels(examples.texts),
            threshold_texts=NotTrainedOn(threshold),
            threshold_labels=sample.labels(threshold),
        )
        if lessons:
            self.detector = self.detector._learner(threshold, sample.labels(threshold), lessons).carry_over()
        figures = held_out_figures(self.detector, self.honest, examples.held_out, self.tried, self.language)
        self.detector.report_ = {
            "fit_texts": len(examples.texts) - sum(examples.attacked),
            "fit_attacks": sum(examples.attacked),
            "threshold_texts": len(sample.honest(threshold)),
            "queries": {"attacks": self.queries, "total": self.model.spent},
            "notes": self._notes(examples, figures["families"]),
            **figures,
        }
        return self.detector

    def _settings(self) -> Settings:
        detector, covers = self.detector, self.honest[:_HARMLESS_TEXTS] if self.sample.guarded.any() else []
        return Settings(
            seed=detector.random_state,
            budget=QUERIES_A_ROW,
            language=self.language.code,
            task="filter" if self._guards_a_filter() else "auto",
            synonyms=detector.synonyms,
            neighbors=os.fspath(detector.neighbors)
            if isinstance(detector.neighbors, str | os.PathLike)
            else None,
            harmless_texts=[fields(text)[0] for text in covers],
            device=detector.device,
            precision=detector.precision,
        )

    def _guards_a_filter(self) -> bool:
        """A guard settles the doubt that a few probes leave, unless the model plainly judges sentiment or topics."""
        is_guarded = self.sample.guarded.any() and not self.sample.guarded.all()
        return (
            bool(is_guarded)
            and infer_task(self.model, self.parts.fit[0], language=self.language.code) == "filter"
        )

    def _guide(self) -> Guide:
        """From the training text if it has labels, and otherwise from the texts that the detector is fitted on."""
        train, labels = self.detector.train, getattr(self.detector, "train_labels", None)
        texts, holds = self.parts.fit, self.sample.outcomes(self.parts.fit)[1]
        if train is not None and labels is not None:
            texts, holds = (
                as_texts(train, self.model.text_column),
                given_outcomes(self.model, as_rows(labels)),
            )
            if len(texts) != len(holds) or not texts:
                raise InputError(f"there are {len(texts)} training texts and {len(holds)} training labels")
        step, asks = 1 + len(texts) // _MOST_FOR_THE_GUIDE, self.detector.kind == "combined"
        return Guide.learn(self.model, texts[::step], holds[::step], self.language, asks=asks)

    def _notes(self, examples: Collected, families: dict[str, Any]) -> list[str]:
        weak = mostly_missed(families) if self.detector.kind == "combined" else []
        is_padded = any(one.name == KNOWN_PADDED for one in examples.held_out)
        notes = {
            f"The time for attacks ran out after {self.queries:,} queries.": self.attacker.is_out_of_time,
            f"Went on from an interrupted run, with {self.model.resumed:,} of its answers.": self.model.resumed,
            "No attack fooled the model, so the detector was fitted on clean text alone.": not any(
                examples.attacked
            ),
            "None of the known attacks changes this model's answer.": self.known == [],
            "Some known attacks are padded, and only a guarded class is checked for padding.": (
                is_padded and not self.sample.guarded.any()
            ),
            self.sample.left_out: self.sample.left_out,
            f"Warning: under half of the held-out evasions were caught for {', '.join(weak)}. The oddest texts of "
            "the sample set the threshold: take out any attacks, give more text, or ask for a higher rate.": weak,
        }
        return [note for note, applies in notes.items() if applies]
