"""A bad passage inside harmless text. Mixed evidence is normal in other tasks, so this is for guarded classes."""

import re

import numpy as np

from fgws_detect.models.answers import Floats
from fgws_detect.text import Edit, Edits, Text, fields
from fgws_detect.text.stretches import only, passage

from ..evidence import Evidence
from ..signals.base import Features
from .base import Check

_STRONG = 1.5  # in standard deviations of the class scores
_LENGTH_POWER = 0.25  # any long text has a few strong words
_TOLL = 0.7  # taken off each word, so that a payload does not run on through words that say next to nothing
_SENTENCE_END = re.compile(r"[.!?…]+\s+|[。！？\n]+")
_LONGEST_SENTENCE = 200


class Padding(Check):
    """The worst run of words by naive Bayes and by the model, and the worst words wherever they stand.

    Harmless text around a payload takes nothing from any of the three, and length alone adds little.
    """

    name, reason = "padding", "padding"
    weight = 1.0  # of all the evasions, padding stands out least

    @classmethod
    def applies(cls, evidence: Evidence) -> bool:
        return bool(evidence.domain.guarded.any() and not evidence.domain.guarded.all())

    def measure(self, evidence: Evidence) -> Features:
        batch, (by_counts, by_model) = evidence.batch, _harms(evidence)
        return {
            "run": batch.best_run_sums(by_counts),
            "model_run": batch.best_run_sums(by_model),
            "strong_words": _strong_words(evidence, by_model),
        }

    def spans(self, evidence: Evidence, row: int) -> Edits:
        """The sentences of the worst run or, if the model stops only that, the run alone."""
        text, run = evidence.texts[row], evidence.batch.best_run(np.add(*_harms(evidence)) - _TOLL, row)
        words = passage(text, evidence.all_words(row)[run])
        sentences = tuple(_sentences(text, span) for span in words)
        answers = evidence.queries.ask([(row, only(text, spans)) for spans in (words, sentences)])
        words_pass, sentences_pass = answers.hold(int(evidence.predicted[row]))
        return words if sentences_pass and not words_pass else sentences


class LightPadding(Padding):
    """Whoever can try the filter adds no more than it takes, and leaves the model unsure."""

    name = "light_padding"
    weight = -0.4

    def measure(self, evidence: Evidence) -> Features:
        doubt = -np.arcsinh(evidence.answers.log_odds(evidence.predicted))
        return {"doubt": doubt, "strong_words": _strong_words(evidence, _harms(evidence)[1])}


def _strong_words(evidence: Evidence, harms: Floats) -> Floats:
    """Each word counts once in a text, and all those that have no class score count as one."""
    batch, is_first = evidence.batch, np.zeros(len(harms))
    is_first[
        np.unique(batch.owners << 32 | evidence.entries["class_scores_row"] + 1, return_index=True)[1]
    ] = 1
    strong = batch.total(np.maximum(harms - _STRONG, 0) * is_first)
    return np.asarray(strong / (3 + batch.total(is_first)) ** _LENGTH_POWER)


def _harms(evidence: Evidence) -> tuple[Floats, Floats]:
    """For each word, how much more it speaks for a harmful outcome than for the one that holds."""
    batch, vocabulary = evidence.batch, evidence.domain.vocabulary
    outcomes, width = evidence.predicted[batch.owners], len(evidence.domain.guarded)
    if evidence.model.multi_label:
        harmful = ((outcomes + width // 2) % width)[:, None]
    else:
        harmful = np.flatnonzero(~evidence.domain.guarded)[None]

    def harm(scores: Floats, rows: np.ndarray) -> Floats:
        return np.asarray(scores[rows[:, None], harmful].max(axis=1) - scores[rows, outcomes])

    by_model = harm(vocabulary.class_scores_from_median, evidence.entries["class_scores_row"]) / 2
    return harm(vocabulary.surrogate.padded_ratios, evidence.entries["surrogate_row"]), by_model


def _sentences(text: Text, span: Edit) -> Edit:
    side = fields(text)[span.field]
    earliest, latest = max(0, span.start - _LONGEST_SENTENCE), span.end + _LONGEST_SENTENCE
    before = [end.end() for end in _SENTENCE_END.finditer(side, earliest, span.start)]
    after = _SENTENCE_END.search(side, span.end, latest)
    start = before[-1] if before else span.start if earliest else 0
    end = after.end() if after else span.end if latest < len(side) else len(side)
    kept = side[start:end].rstrip()
    return Edit(start, start + len(kept), kept, span.field)
