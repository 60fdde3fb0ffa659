"""One victim on one data set, and attacks on its rows that are made once."""

import time
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from fgws_attacks.api import attack_rows
from fgws_attacks.engine import AttackResult
from fgws_attacks.reporting.records import from_record, to_record
from fgws_attacks.settings import Settings
from fgws_detect.cli.terminal import progress
from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.lexicons.hownet import find_hownet, load_hownet
from fgws_detect.lexicons.thesaurus import Thesaurus
from fgws_detect.models.labels import outcomes_of
from fgws_detect.text.samples import with_text

from .caching import cached
from .config import Grid
from .context import Context
from .hownet import HOWNET_LANGUAGES
from .provenance import code_digest
from .recipes import recipe_named
from .splits import Part, mixed, open_splits
from .store import digest
from .victims import is_trained_here, open_victim

_ROWS_BETWEEN_LOOKS_AT_THE_CLOCK = 10


class Task:
    """The labels of `calibration` and `report` are the model's classes; where the data has none, its predictions."""

    def __init__(self, context: Context, grid: Grid, data: str, victim: str) -> None:
        self.context, self.grid, self.store = context, grid, context.store
        self.data, self.victim = Path(data).name, victim
        language = get_language(grid.language)
        placing: dict[str, Any] = {"device": context.device, "precision": context.precision}
        open_it = partial(open_victim, victim, grid=grid, folder=context.cache / "victims", **placing)
        given = None if is_trained_here(victim) else open_it(train=Part([], []))
        parts = [
            open_splits(source, grid, context.reading, model=given, develop=context.develop)
            for source in context.sources(data)
        ]
        splits = mixed(parts, grid.seed)
        opened = given or open_it(train=splits.train)
        opened.learn_outputs(*splits.calibration)
        self.model, self.notes, self.train = cached(opened, self.store), splits.notes, splits.train
        self.guarded = None if grid.guard is None else self.model.guarded_outcome(grid.guard)
        self.language = language.fitted_to(splits.calibration.texts)
        self.calibration = self.labeled(splits.calibration)
        self.report = self.labeled(splits.report.first(max(grid.clean_rows, grid.attacked_rows)))
        if unknown := set(grid.attack_options) - {field.name for field in fields(Settings)}:
            raise InputError(f"attack_options has no {min(unknown)}")
        self.goal: dict[str, Any] = {"remove" if self.model.multi_label else "target": grid.guard}
        own: dict[str, Any] = {"seed": grid.seed, "language": self.language.code, **self.goal, **placing}
        self.thesaurus = context.thesaurus_of(grid.language)
        own["synonyms"] = self.thesaurus
        self.settings = Settings(**own | grid.attack_options)

    @cached_property
    def key(self) -> str:
        """Changes with the model and its threshold, whatever its name, and with the other cells that it reads."""
        probes = self.model.ask(self.calibration.texts[: 16 if self.model.has_scores else 200], exact=True)
        cells = repr([self.calibration.texts, self.report.texts]) if self.model.frame else None
        return digest(self.victim, self.model.precision, np.round(probes.scores, 2).tolist(), cells)

    @cached_property
    def synonyms(self) -> Thesaurus | None:
        """What detectors are given: HowNet, if it is at hand and the language has no thesaurus of its own."""
        is_at_hand = self._needs_hownet and (self.hownet or find_hownet())
        return load_hownet(self.hownet, language=self.language.code) if is_at_hand else None

    @cached_property
    def hownet(self) -> str | None:
        """The folder from which attacks take synonyms in a language that has no others."""
        return self.context.hownet_data() if self._needs_hownet else None

    @property
    def _needs_hownet(self) -> bool:
        return self.language.code in HOWNET_LANGUAGES and self.language.thesaurus() is None

    @cached_property
    def honest(self) -> Part:
        """The test rows on which a flag is a false alarm: with a guard, the harmless ones that the model passes."""
        clean = self.report.first(self.grid.clean_rows)
        return clean if self.guarded is None else self._judged_rightly(clean, harmless=True)

    @cached_property
    def attackable(self) -> Part:
        """The test rows to attack: with a guard, the bad ones that the model catches."""
        return self.report if self.guarded is None else self._judged_rightly(self.report, harmless=False)

    def is_harmless(self, label: Any) -> bool:
        """Whether a label or a prediction is the guarded class or, for a multi-label model, lacks the guarded label."""
        assert self.guarded is not None
        guarded = self.model.classes[self.guarded]
        return guarded not in label if self.model.multi_label else bool(label == guarded)

    def predict(self, texts: Sequence[Any]) -> list[Any]:
        """The bare model's own decisions."""
        return self.model.predictions(self.model.decide(texts))

    def attack(
        self, part: Part, rows: Sequence[int], recipe: str, settings: Settings, *, salt: Any = None
    ) -> list[AttackResult]:
        """As many of `rows` as the time for an attack allows. `salt` stands for a detector in the settings."""
        options = vars(replace(settings, device="", precision="", detector=salt))
        same = digest(self.key, code_digest("fgws_attacks"), recipe, options)
        keys = {row: f"attack/{recipe}/{digest(same, row, *part.take([row]))}" for row in rows}
        chosen = recipe_named(recipe)
        limit = None if chosen.query_free else self.grid.seconds_an_attack

        def run() -> int:
            done = self.store.find(list(keys.values()))
            todo = [(row, part.texts[row], part.labels[row]) for row in rows if keys[row] not in done]
            started, step = time.monotonic(), _ROWS_BETWEEN_LOOKS_AT_THE_CLOCK if limit else len(rows) + 1
            with progress(f"{self.data}: {recipe}", len(todo)) as advance:
                for start in range(0, len(todo), step):
                    if limit and start and time.monotonic() - started > limit:
                        return list(rows).index(todo[start][0])
                    some = todo[start : start + step]
                    for result in attack_rows(self.model, some, chosen, settings, check_labels=False):
                        self.store.put({keys[result.source_row]: to_record(result)})
                        advance(1)
            return len(rows)

        # A rerun stops where the time ran out before, and so gives the same figures.
        count = self.store.kept(f"reached/{digest(list(keys.values()), limit)}", run) if limit else run()
        records = self.store.find([keys[row] for row in rows[:count]])
        results = [(from_record(records[keys[row]]), part.texts[row]) for row in rows[:count]]
        return [replace(result, original=row, text=with_text(row, result.text)) for result, row in results]

    def _judged_rightly(self, part: Part, *, harmless: bool) -> Part:
        both = zip(part.labels, self.predict(part.texts), strict=True)
        rows = [row for row, pair in enumerate(both) if set(map(self.is_harmless, pair)) == {harmless}]
        if not rows:
            kind = "harmless text that the model passes" if harmless else "bad text that the model catches"
            raise InputError(f"under the guard {self.grid.guard}, the test part of {self.data} has no {kind}")
        return part.take(rows)

    def labeled(self, part: Part) -> Part:
        """With the model's own names for the labels, and its predictions where there are none."""
        classes = self.model.classes
        named = [list(compress(classes, row[-len(classes) :])) for row in outcomes_of(self.model, *part)]
        return Part(part.texts, named if self.model.multi_label else [label for (label,) in named])
