"""An attacker who can query the detector too. It succeeds only if the model is fooled and the row is not flagged.

A beam search over synonyms and typos, in order of word importance. Each verdict counts as one query.
"""

import os
from collections.abc import Callable, Sequence
from functools import partial

from fgws_detect.detectors.saving import load
from fgws_detect.errors import InputError
from fgws_detect.models import Model
from fgws_detect.text import Edit, Text, apply_edits, overlap

from ..engine import Example, Search, Steps, Trial, ask
from ..searches.greedy import Candidates
from ..searches.ranking import importance
from ..settings import Settings
from ..transformations.synonyms import Synonyms
from . import Recipe
from .deepwordbug import typos

Verdicts = Callable[[list[Text]], Sequence[float]]

_BEAM = 3
_JUDGED = 6  # of a word's variants, those that hurt the model most


def search(example: Example, synonyms: Candidates, verdicts: Verdicts) -> Steps[Trial]:
    # Only probes, so that a variant that fools the model and is flagged can never come out as the result.
    beam = [(0.0, example.start)]
    for word in (yield from importance(example, example.content_words)):
        edits = [*synonyms(example, word), *(typos(example, word) if word.text.isascii() else ())]
        variants = [
            (*trial.edits, edit) for _, trial in beam for edit in edits if _fits(example, trial, edit)
        ]
        trials = sorted((yield from example.probe(variants)), key=lambda trial: -trial.score)
        trials = [trial for rank, trial in enumerate(trials) if trial.success or rank < _JUDGED]
        alarms = yield from ask(
            verdicts, [apply_edits(example.text, trial.edits) for trial in trials], cost=1
        )
        for trial, alarm in zip(trials, alarms, strict=True):
            if trial.success and alarm <= 0:
                return trial
            beam.append((trial.score - example.start.score - 2 * max(alarm, 0), trial))
        beam = sorted(beam, key=lambda entry: -entry[0])[:_BEAM]
    return beam[0][1]._replace(success=False)


def _fits(example: Example, trial: Trial, edit: Edit) -> bool:
    return len(trial.edits) < example.max_edits and not any(overlap(edit, made) for made in trial.edits)


def _build(model: Model, settings: Settings) -> Search:
    detector = settings.detector
    if detector is None:
        raise InputError("the adaptive recipe needs the detector to get past: give --detector or detector=")
    if isinstance(detector, str | os.PathLike):
        detector = load(detector, model=model, device=settings.device)
    return partial(search, synonyms=Synonyms.from_settings(settings), verdicts=detector.decision_function)


RECIPES = [Recipe("adaptive", "Synonyms and typos that also get past a given detector", _build, 0.25)]
