"""The checks for a bad passage inside harmless text. Mixed evidence is normal in other tasks, so they need a guard."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import compress
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats
from fgws_detect.detectors.splitting import Examples
from fgws_detect.text import Edit, Edits, Text, fields
from fgws_detect.text.batch import best_run
from fgws_detect.text.stretches import only

from ..evidence import Evidence
from ..signals.base import Features, joined
from .base import Check
from .harms import fit_growth, restored_harms, sizes_of, written_harms

_SHORT_ROW = 0.7  # the factor on the runs of a row of the usual size, which has little room for padding
_STOPPED_PART = 1.6  # the factor for a row with a part that the model stops alone
_PENALTY = 0.2  # taken off each word in the search for a payload's bounds
_SENTENCE_END = re.compile(r"[.!?…]+\s+|[。！？\n\f]+")
_LONGEST_SENTENCE = 200
_WINDOW = 2  # a window's width, in rows of the usual size
_FAR = 2.0  # above the usual size, which is a logarithm: about eight rows joined
_MOST_PMI = 4.0  # so that no one pair of words decides
_SHORT_TEXT = 20  # words added to every length
_MISFIT_SCALE = 5.0  # brings it to the size of a run


class _Runs(NamedTuple):
    worst: Features
    """For each kind of run, each text's highest."""
    sizes: Floats
    stopped_parts: dict[int, Edits]
    """By row: the fenced block, JSON string or hidden passage with the worst run, if the model stops it alone."""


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
    """The mean size of the honest rows, and the mean run of their worst tenth."""
    growth: dict[str, float] = field(default_factory=dict)
    """For each kind of run, by how much the worst one rises with each unit of size."""
    far_growth: dict[str, float] = field(default_factory=dict)
    """Beyond `_FAR`. It is at least twice `growth`, but for a row in which the model stops a window."""

    @classmethod
    def applies(cls, evidence: Evidence) -> bool:
        return evidence.domain.is_filter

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
        return evidence.shared(_stopped_windows, self.usual_size, self.usual_run) if self.growth else {}

    def fit(
        self, parts: Sequence[Evidence], examples: Examples, honest: NDArray[np.bool_], seed: int
    ) -> Features:
        """The scale is that of runs without the factor for short rows, as it has to serve the longer ones."""
        harms = [restored_harms(part, part.guarded_corrections) for part in parts]
        rows = [(own, row) for own in harms for row in range(len(own.batch.texts))]
        if honest.any():
            fitted = fit_growth(list(compress(rows, honest)), seed)
            self.usual_size, self.usual_run, self.growth, self.far_growth = fitted
        return joined([self._features(part, 1.0) for part in parts])

    def spans(self, evidence: Evidence, row: int) -> Edits:
        """The first that the model stops alone: the sentences of the worst run, the run, or what holds it."""
        runs, text = evidence.shared(_runs), evidence.texts[row]
        words = evidence.batch.passage(row, _worst_run(evidence, row, self.kinds == ("scattered_run",)), text)
        options = [tuple(_sentences(text, span) for span in words), words]
        options += filter(None, (runs.stopped_parts.get(row), self._stopped_windows(evidence).get(row)))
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
    """A sender who can try the filter adds just enough padding to pass, which leaves the model unsure."""

    name, version = "light_padding", 2
    weight = -0.8

    def _features(self, evidence: Evidence, factor: Floats | float) -> Features:
        doubt = -np.arcsinh(evidence.answers.log_odds(evidence.predicted))
        return {"doubt": doubt} | super()._features(evidence, factor)


class WordSalad(ScatteredPadding):
    """A scattered run, in a text whose neighbouring words meet less often than chance would have it.

    Harmless words that were picked one by one, for what they do to the model, do not go together as a writer's do.
    """

    name = "word_salad"

    def _features(self, evidence: Evidence, factor: Floats | float) -> Features:
        batch, words = evidence.batch, evidence.entries["rated"]
        is_prose = evidence.entries["length"] > 0
        is_pair = (batch.owners[:-1] == batch.owners[1:]) & is_prose[:-1] & is_prose[1:]
        pmi = np.add(*evidence.domain.vocabulary.pmi.between(words[:-1], words[1:]))
        total = np.bincount(batch.owners[:-1], pmi.clip(-_MOST_PMI, _MOST_PMI) * is_pair, len(batch.texts))
        return {"misfit": -_MISFIT_SCALE * total / (batch.sizes + _SHORT_TEXT)} | super()._features(
            evidence, factor
        )


class StoredPadding(Padding):
    """That of format 2, which takes no account of a text's length. No new detector has it, or its subclass."""

    version = 1

    def measure(self, evidence: Evidence) -> Features:
        by_counts, by_model = map(evidence.batch.best_run_sums, evidence.shared(written_harms)[1:3])
        return {"run": by_counts, "model_run": by_model, "strong_words": _strong_words(evidence)}


class StoredLightPadding(StoredPadding):
    name = "light_padding"

    def measure(self, evidence: Evidence) -> Features:
        doubt = -np.arcsinh(evidence.answers.log_odds(evidence.predicted))
        return {"doubt": doubt, "strong_words": _strong_words(evidence)}


def _strong_words(evidence: Evidence) -> Floats:
    """Each word counts once in a text, and all those that have no class score count as one."""
    batch, is_first = evidence.batch, np.zeros(len(evidence.entries))
    keys = batch.owners << 32 | evidence.entries["class_scores_row"] + 1
    is_first[np.unique(keys, return_index=True)[1]] = 1
    strong = batch.total(np.maximum(evidence.shared(written_harms).by_model - 1.5, 0) * is_first)
    return np.asarray(strong / (3 + batch.total(is_first)) ** 0.25)


def _token_values(evidence: Evidence) -> dict[str, Floats]:
    return restored_harms(evidence, evidence.guarded_corrections).values()


def _runs(evidence: Evidence) -> _Runs:
    batch, values = evidence.batch, evidence.shared(_token_values)
    marked = (row for row in evidence.pages.by_row if evidence.is_guarded[row])
    parts = _stopped(evidence, {row: part for row in marked if (part := _worst_part(evidence, row))})
    sizes = sizes_of(batch)
    sizes[list(parts)] = sizes_of(
        evidence.domain.language.batch([part.replacement for (part,) in parts.values()])
    )
    return _Runs({kind: batch.best_run_sums(own) for kind, own in values.items()}, sizes, parts)


def _stopped_windows(evidence: Evidence, usual_size: float, usual_run: float) -> dict[int, Edits]:
    """By row, for the long ones: a window of two usual rows around the worst run, if the model stops it alone.

    The model stops the bare run of many an honest text, but seldom so long a stretch of one.
    """
    runs, windows = evidence.shared(_runs), {}
    width = int(_WINDOW * np.expm1(usual_size))
    is_long = runs.sizes > usual_size + np.log(_WINDOW)
    for row in np.flatnonzero(is_long & evidence.is_guarded & (runs.worst["run"] > usual_run)).tolist():
        run, size = _worst_run(evidence, row), evidence.batch.sizes[row]
        spare = max(width - len(range(size)[run]), 0)
        start = max(min((run.start or 0) - spare // 2, size - width), 0)
        window = slice(start, max(start + width, run.stop))
        windows[row] = evidence.batch.passage(row, window, evidence.texts[row])
    return _stopped(evidence, windows)


def _stopped(evidence: Evidence, passages: dict[int, Edits]) -> dict[int, Edits]:
    """Those that the model stops without the rest of their row."""
    answers = evidence.queries.ask((row, only(evidence.texts[row], own)) for row, own in passages.items())
    return dict(compress(passages.items(), ~answers.hold(evidence.predicted[list(passages)])))


def _worst_run(evidence: Evidence, row: int, is_scattered: bool = False) -> slice:
    values, own = evidence.shared(_token_values), evidence.batch.of(row)
    dense = values["run"][own] + values["model_run"][own] - _PENALTY
    return best_run(values["scattered_run"][own] if is_scattered else dense)


def _worst_part(evidence: Evidence, row: int) -> Edits:
    """The part of a row with markup that has most of the worst run. Empty if the row has only one part."""
    pages = evidence.pages.by_row[row]
    parts = [
        Edit(start, end, page.text[start:end], at)
        for at, page in enumerate(pages)
        for start, end in page.parts()
    ]
    if len(parts) <= len(pages):
        return ()
    if not (words := evidence.batch.passage(row, _worst_run(evidence, row), evidence.texts[row])):
        return ()
    start, end, _, side = words[0]
    return (max(parts, key=lambda part: (part.field == side, min(part.end, end) - max(part.start, start))),)


def _sentences(text: Text, span: Edit) -> Edit:
    side = fields(text)[span.field]
    earliest, latest = max(0, span.start - _LONGEST_SENTENCE), span.end + _LONGEST_SENTENCE
    before = [end.end() for end in _SENTENCE_END.finditer(side, earliest, span.start)]
    after = _SENTENCE_END.search(side, span.end, latest)
    start = before[-1] if before else span.start if earliest else 0
    end = after.end() if after else span.end if latest < len(side) else len(side)
    kept = side[start:end].rstrip()
    return Edit(start, start + len(kept), kept, span.field)
