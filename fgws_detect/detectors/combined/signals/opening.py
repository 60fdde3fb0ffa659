"""Universal triggers change no word, so no word looks changed. They stand before the text and overrule it."""

from random import Random

import numpy as np

from fgws_detect.arrays import Indices
from fgws_detect.detectors.combined.word_features import OPENING_WORDS
from fgws_detect.models import Model
from fgws_detect.text import Edit, Edits, Text, apply_edits, fields
from fgws_detect.vocabulary.class_scores import ClassScores

from ..evidence import Evidence
from .base import BatchSignal, Features, Signal

_STRONGEST = 0.05  # the share of the words that imitated triggers draw their force from
_FORCEFUL = 1.0  # in standard deviations of the class scores


class Opening(Signal):
    """How much more the first words speak for the predicted class than the rest, and how poorly they go together."""

    name = "opening"

    def measure(self, evidence: Evidence) -> Features:
        words = evidence.word_features
        first, rest = words["opening"], 1 - words["opening"]
        force = evidence.total(first * words["class_score"])
        rest_class_score = evidence.scaled_total(rest * words["class_score"])
        return {
            "contrast": np.minimum(force, -rest_class_score),
            "class_score": force,
            "content_words": evidence.total(first),
            "domain_pmi": evidence.total(first * words["right_domain_pmi"]),
            "general_pmi": evidence.total(first * words["right_general_pmi"]),
            "rate": evidence.total(first * words["rate"]),
            "rest_class_score": rest_class_score,
            "rest_ratio": evidence.scaled_total(rest * words["ratio"]),
        }


class WithoutOpening(BatchSignal):
    """The first words left out, if two of them are content words and together they favour the predicted class."""

    name, repairs = "without_opening", True

    def all_edits(self, evidence: Evidence, rows: Indices) -> list[Edits]:
        words = evidence.word_features
        counts = evidence.total(words["opening"])[rows].astype(np.intp)
        is_forceful = evidence.total(words["opening"] * words["class_score"])[rows] >= _FORCEFUL
        is_left_out = is_forceful & (counts >= 2) & (counts < evidence.sizes[rows])
        ends = iter(evidence.spans[(evidence.starts[rows] + counts - 1)[is_left_out], 1].tolist())
        return [(Edit(0, next(ends), ""),) if own else () for own in is_left_out.tolist()]


def imitated_triggers(model: Model, scores: ClassScores, clean: list[Text], seed: int) -> dict[int, Text]:
    """By row, those of `clean` that get another label once forceful and random words are put before them."""
    if not scores.words:
        return {}
    random, before = Random(seed), model.ask(clean)
    forceful = np.argsort(-scores.values, axis=0)[: int(_STRONGEST * len(scores.words)) + 1].T.tolist()
    texts: list[Text] = []
    for text, rival in zip(clean, before.rivals(before.predicted), strict=True):
        count = random.randint(1, OPENING_WORDS)
        words = [scores.words[i] for i in random.choices(forceful[rival], k=count)]
        words += random.choices(scores.words, k=OPENING_WORDS - count)
        opening = (" " if " " in fields(text)[0] else "").join([*random.sample(words, len(words)), ""])
        texts.append(apply_edits(text, [Edit(0, 0, opening)]))
    flipped = ~model.ask(texts).hold(before.predicted)
    return {row: texts[row] for row in np.flatnonzero(flipped).tolist()}
