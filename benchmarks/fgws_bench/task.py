"""One victim on one data set, and attacks on its rows that are made once."""

import time
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fgws_attacks.api import attack_rows
from fgws_attacks.calibration.suite import Stage, stoppable
from fgws_attacks.engine import AttackResult
from fgws_attacks.reporting.records import from_record, to_record
from fgws_attacks.settings import Settings
from fgws_detect.cli.terminal import progress
from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.lexicons.hownet import find_hownet, load_hownet
from fgws_detect.lexicons.thesaurus import Thesaurus
from fgws_detect.models.labels import classes_of

from .caching import cached
from .config import Grid
from .context import Context
from .hownet import HOWNET_LANGUAGES
from .splits import Part, open_splits
from .store import digest
from .victims import is_trained_here, open_victim


class Task:
    """The labels of `calibration` and `report` are the model's classes; where the data has none, its predictions."""

    def __init__(self, context: Context, grid: Grid, data: str, victim: str) -> None:
        self.context, self.grid, self.store = context, grid, context.store
        self.language = get_language(grid.language)
        self.data, self.victim = Path(data).name, victim
        splits = open_splits(context.source(data), grid, context.reading, trains=is_trained_here(victim))
        placing = {"device": context.device, "precision": context.precision}
        opened = open_victim(victim, splits.train, grid, context.cache / "victims", **placing)
        self.model, self.notes, self.train = cached(opened, self.store), splits.notes, splits.train
        self.calibration = self._labeled(splits.calibration)
        self.report = self._labeled(splits.report.first(max(grid.clean_rows, grid.attacked_rows)))
        if unknown := set(grid.attack_options) - {field.name for field in fields(Settings)}:
            raise InputError(f"attack_options has no {min(unknown)}")
        self.settings = Settings(
            **{"seed": grid.seed, "language": grid.language, **placing, **grid.attack_options}
        )

    @cached_property
    def key(self) -> str:
        """Changes with the model, whatever its name."""
        probes = self.model.log_probs(self.calibration.texts[:16], exact=True)
        return digest(self.victim, self.model.precision, np.round(probes, 2).tolist())

    @cached_property
    def synonyms(self) -> Thesaurus | None:
        """What detectors are given: HowNet, if it is at hand and the language has no thesaurus of its own."""
        folder = self.hownet
        is_at_hand = self._needs_hownet and (folder or find_hownet())
        return load_hownet(folder, language=self.language.code) if is_at_hand else None

    @cached_property
    def hownet(self) -> str | None:
        """The folder from which attacks take synonyms in a language that has no others."""
        return self.context.hownet_data() if self._needs_hownet else None

    @property
    def _needs_hownet(self) -> bool:
        return self.language.code in HOWNET_LANGUAGES and self.language.thesaurus() is None

    def attack(
        self, part: Part, rows: Sequence[int], stage: Stage, settings: Settings, *, salt: Any = None
    ) -> list[AttackResult]:
        """As many of `rows` as the time for an attack allows. `salt` stands for a detector in the settings."""
        settings = replace(settings, min_confidence=stage.min_confidence)
        same = digest(
            self.key, stage.recipe.name, vars(replace(settings, device="", precision="", detector=salt))
        )
        keys = {row: f"attack/{stage.recipe.name}/{digest(same, row, *part.take([row]))}" for row in rows}
        limit = self.grid.seconds_an_attack

        def run() -> int:
            done = self.store.find(list(keys.values()))
            todo = [(row, part.texts[row], part.labels[row]) for row in rows if keys[row] not in done]
            if not todo:
                return len(rows)
            chosen = stoppable(self.model, todo, settings) if limit else settings
            results = attack_rows(self.model, todo, stage.recipe, chosen, check_labels=False)
            started = time.monotonic()
            with progress(f"{self.data}: {stage.name}", len(todo)) as advance:
                for result in results:
                    self.store.put({keys[result.source_row]: to_record(result)})
                    advance(1)
                    if limit and time.monotonic() - started > limit:
                        return list(rows).index(result.source_row) + 1
            return len(rows)

        # A rerun stops where the time ran out before, and so gives the same figures.
        count = self.store.kept(f"reached/{digest(list(keys.values()), limit)}", run) if limit else run()
        records = self.store.find([keys[row] for row in rows[:count]])
        return [from_record(records[keys[row]]) for row in rows[:count]]

    def _labeled(self, part: Part) -> Part:
        indices = classes_of(self.model, part.texts, part.labels)
        return Part(part.texts, [self.model.classes[index] for index in indices])
