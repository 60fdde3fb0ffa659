"""A bad passage inside harmless text. Mixed evidence is normal in other tasks, so this is for guarded classes."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import compress
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgws_detect.detectors.splitting import Examples
from fgws_detect.models.answers import Floats
from fgws_detect.text import Edit, Edits, Text, fields
from fgws_detect.text.batch import best_run
from fgws_detect.text.stretches import only

from ..evidence import Evidence
from ..runs import fit_growth, harms_of, sizes_of
from ..signals.base import Features, joined
from .base import Check

_SHORT_ROW = 0.7  # the factor on the runs of a row of the usual size, which has little room for padding
_STOPPED_PART = 1.6  # that of a row with a part that the model would stop, were it a row
_TOLL = 0.2  # taken off each word of a payload, beside the model's toll
_SENTENCE_END = re.compile(r"[.!?…]+\s+|[。！？\n\f]+")
_LONGEST_SENTENCE = 200
_WINDOW = 2  # usual rows
_FAR = 2.0  # in size: about eight rows joined


class _Runs(NamedTuple):
    values: dict[str, Floats]
    """For each kind of run, what each token adds."""
    worst: Features
    sizes: Floats
    stopped_parts: dict[int, Edit]
    """By row: the fenced block, JSON string or hidden passage with the worst run, if the model stops it alone."""


@dataclass(frozen=True)
class _StoppedWindows:
    """Finds the long rows in which the model stops a window around the worst run. Each gets that window.

    It stops the bare run of many an honest text, but seldom as much of one as two usual rows have.
    """

    usual_size: float
    usual_run: float

    def __call__(self, evidence: Evidence) -> dict[int, Edits]:
        runs, windows = evidence.shared(_runs), {}
        width = int(_WINDOW * np.expm1(self.usual_size))
        is_long = runs.sizes > self.usual_size + np.log(_WINDOW)
        for row in np.flatnonzero(
            is_long & evidence.is_guarded & (runs.worst["run"] > self.usual_run)
        ).tolist():
            run, size = _worst_run(evidence, runs.values, row, is_scattered=False), evidence.batch.sizes[row]
            spare = max(width - len(range(size)[run]), 0)
            start = max(min((run.start or 0) - spare // 2, size - width), 0)
            window = slice(start, max(start + width, run.stop))
            windows[row] = evidence.batch.passage(row, window, evidence.texts[row])
        answers = evidence.queries.ask(
            [(row, only(evidence.texts[row], own)) for row, own in windows.items()]
        )
        return dict(compress(windows.items(), ~answers.hold(evidence.predicted[list(windows)])))


@dataclass
class Padding(Check):
    """The worst runs of words, less what honest text of the row's length gains from having more runs.

    Harmless text around a payload takes nothing from a run. What the model stops is judged by its own length.
    """

    name, reason, version = "padding", "padding", 2
    weight = 1.25  # of all the evasions, padding stands out least
    kinds: ClassVar[tuple[str, ...]] = ("run", "model_run", "scattered_run")

    usual_size: float = 0.0
    usual_run: float = 0.0
    growth: dict[str, float] = field(default_factory=dict)
    far_growth: dict[str, float] = field(default_factory=dict)
    """Beyond `_FAR`. It is at least twice `growth`, but for a row in which the model stops a window."""

    @classmethod
    def applies(cls, evidence: Evidence) -> bool:
        return bool(evidence.domain.guarded.any() and not evidence.domain.guarded.all())

    def measure(self, evidence: Evidence) -> Features:
        runs = evidence.shared(_runs)
        factors = np.interp(runs.sizes - self.usual_size, (0, 1), (_SHORT_ROW, 1))
        factors[list(runs.stopped_parts)] = _STOPPED_PART
        return self._features(evidence, factors)

    def _features(self, evidence: Evidence, factor: Floats | float) -> Features:
        runs = evidence.shared(_runs)
        is_stopped = np.isin(np.arange(len(runs.sizes)), list(self._stopped_windows(evidence)))
        over = runs.sizes - self.usual_size
        near, far = over.clip(0, np.where(is_stopped, np.log(_WINDOW), _FAR)), np.maximum(over - _FAR, 0)

        def allowance(kind: str) -> Floats:
            growth = self.growth.get(kind, 0)
            far_growth = np.maximum(self.far_growth.get(kind, 0), 2 * growth * ~is_stopped)
            return np.asarray(growth * near + far_growth * far)

        return {kind: factor * (runs.worst[kind] - allowance(kind)) for kind in self.kinds}

    def _stopped_windows(self, evidence: Evidence) -> dict[int, Edits]:
        return evidence.shared(_StoppedWindows(self.usual_size, self.usual_run)) if self.growth else {}

    def fit(
        self, parts: Sequence[Evidence], examples: Examples, honest: NDArray[np.bool_], seed: int
    ) -> Features:
        """The scale is that of runs without the factor for short rows, as it has to serve the longer ones."""
        rows = [(harms, row) for harms in map(harms_of, parts) for row in range(len(harms.batch.texts))]
        if honest.any():
            fitted = fit_growth(list(compress(rows, honest)), seed)
            self.usual_size, self.usual_run, self.growth, self.far_growth = fitted
        return joined([self._features(part, 1.0) for part in parts])

    def spans(self, evidence: Evidence, row: int) -> Edits:
        """The first that the model stops alone: the sentences of the worst run, the run, or what holds it."""
        runs, text = evidence.shared(_runs), evidence.texts[row]
        words = _worst_passage(evidence, runs.values, row, is_scattered=self.kinds == ("scattered_run",))
        options = [tuple(_sentences(text, span) for span in words), words]
        options += [(runs.stopped_parts[row],)] if row in runs.stopped_parts else []
        options += [window] if (window := self._stopped_windows(evidence).get(row)) else []
        answers = evidence.queries.ask([(row, only(text, spans)) for spans in options])
        return options[answers.hold(int(evidence.predicted[row])).argmin()]

    def state(self) -> dict[str, Any]:
        return asdict(self)


class ScatteredPadding(Padding):
    """A payload with good words between its own, which the other kinds of run do not get through."""

    name, version = "scattered_padding", 1
    weight = 0.0
    kinds = ("scattered_run",)


class LightPadding(ScatteredPadding):
    """Whoever can try the filter adds no more than it takes, and leaves the model unsure."""

    name, version = "light_padding", 2
    weight = -0.8

    def _features(self, evidence: Evidence, factor: Floats | float) -> Features:
        doubt = -np.arcsinh(evidence.answers.log_odds(evidence.predicted))
        return {"doubt": doubt} | super()._features(evidence, factor)


def _runs(evidence: Evidence) -> _Runs:
    batch, values = evidence.batch, evidence.shared(harms_of).values()
    worst, sizes = {kind: batch.best_run_sums(own) for kind, own in values.items()}, sizes_of(batch)
    parts = {
        row: part
        for row in evidence.pages.by_row
        if evidence.is_guarded[row] and (part := _worst_part(evidence, values, row))
    }
    answers = evidence.queries.ask([(row, only(evidence.texts[row], (part,))) for row, part in parts.items()])
    passes = answers.hold(evidence.predicted[list(parts)])
    stopped = {
        row: part for (row, part), is_passed in zip(parts.items(), passes, strict=True) if not is_passed
    }
    sizes[list(stopped)] = sizes_of(
        evidence.domain.language.batch([part.replacement for part in stopped.values()])
    )
    return _Runs(values, worst, sizes, stopped)


def _worst_run(evidence: Evidence, values: dict[str, Floats], row: int, *, is_scattered: bool) -> slice:
    own = evidence.batch.of(row)
    dense = values["run"][own] + values["model_run"][own] - _TOLL
    return best_run(values["scattered_run"][own] if is_scattered else dense)


def _worst_passage(evidence: Evidence, values: dict[str, Floats], row: int, *, is_scattered: bool) -> Edits:
    run = _worst_run(evidence, values, row, is_scattered=is_scattered)
    return evidence.batch.passage(row, run, evidence.texts[row])


def _worst_part(evidence: Evidence, values: dict[str, Floats], row: int) -> Edit | None:
    """The one that has most of the worst run. None if the row has only one part."""
    pages = evidence.pages.by_row[row]
    parts = [
        Edit(start, end, page.text[start:end], at)
        for at, page in enumerate(pages)
        for start, end in page.parts()
    ]
    if len(parts) <= len(pages) or not (words := _worst_passage(evidence, values, row, is_scattered=False)):
        return None
    run = words[0]
    return max(
        parts, key=lambda part: (part.field == run.field, min(part.end, run.end) - max(part.start, run.start))
    )


def _sentences(text: Text, span: Edit) -> Edit:
    side = fields(text)[span.field]
    earliest, latest = max(0, span.start - _LONGEST_SENTENCE), span.end + _LONGEST_SENTENCE
    before = [end.end() for end in _SENTENCE_END.finditer(side, earliest, span.start)]
    after = _SENTENCE_END.search(side, span.end, latest)
    start = before[-1] if before else span.start if earliest else 0
    end = after.end() if after else span.end if latest < len(side) else len(side)
    kept = side[start:end].rstrip()
    return Edit(start, start + len(kept), kept, span.field)
