"""The signals that cost no query beyond the first, but for one on a row with code."""

import numpy as np

from fgws_detect.text import Edit

from ..evidence import Evidence
from .base import Features, Signal

_LOWEST = -9.0


class Margin(Signal):
    """Attacks that stop at the boundary leave the model unsure. Doubt that comes from a row's code is no evidence."""

    name = "margin"

    def measure(self, evidence: Evidence) -> Features:
        log_odds = evidence.answers.log_odds(evidence.predicted)
        if rows := list(evidence.code):
            prose = evidence.queries.ask(
                (row, tuple(Edit(start, end, " ", at) for start, end, _, at in code))
                for row, code in evidence.code.items()
            )
            log_odds[rows] = np.maximum(log_odds[rows], prose.log_odds(evidence.predicted[rows]))
        return {"doubt": -np.arcsinh(log_odds), "log_odds": np.minimum(log_odds, 20)}


class SurrogateAgreement(Signal):
    """Whether simpler classifiers, and the words that are above suspicion, agree with the model."""

    name = "second_opinion"

    def measure(self, evidence: Evidence) -> Features:
        surrogate = evidence.domain.vocabulary.surrogate
        regression, bayes = surrogate.ask(evidence.visible, evidence.visible_entries["rated"]["hash"])
        words, trust = evidence.word_features, 1 - evidence.word_chances
        return {
            "regression": -regression.log_odds(evidence.predicted),
            "bayes": -bayes.log_odds(evidence.predicted),
            "class_score": evidence.scaled_total(words["class_score"]),
            "ratio": evidence.scaled_total(words["ratio"]),
            "trusted_class_score": evidence.scaled_total(trust * words["class_score"]),
            "trusted_ratio": evidence.scaled_total(trust * words["ratio"]),
        }


class SuspectWords(Signal):
    """How suspect the worst words are, how many are suspect, and how much they helped the predicted class."""

    name = "suspects"

    def measure(self, evidence: Evidence) -> Features:
        words, chances, expected = evidence.word_features, evidence.word_chances, evidence.expected_changes
        first, second, third = evidence.highest(evidence.word_log_odds, 3, _LOWEST)
        spotted_first, spotted_second = (
            evidence.highest(words["spotted"], 2, _LOWEST)
            if evidence.domain.spotter
            else np.where(np.arange(2)[:, None] < evidence.sizes, 0, _LOWEST)  # the same, where all are 0
        )
        return {
            "share": np.log(expected / np.maximum(evidence.sizes, 1) + 1e-3),
            "count": np.log(expected + 0.01),
            "first": first,
            "second": second,
            "third": third,
            "spotted_first": spotted_first,
            "spotted_second": spotted_second,
            "class_score_gain": evidence.scaled_total(words["class_score_gain"]),
            "ratio_gain": evidence.scaled_total(words["ratio_gain"]),
            "likely_class_score_gain": evidence.scaled_total(chances * words["class_score_gain"]),
            "likely_ratio_gain": evidence.scaled_total(chances * words["ratio_gain"]),
        }


class Rarity(Signal):
    """The shares of unseen words and of non-words, the mean frequency, and the length."""

    name = "rarity"

    def measure(self, evidence: Evidence) -> Features:
        words, sizes = evidence.word_features, np.maximum(evidence.sizes, 1)
        return {
            "unseen": evidence.total(1 - words["seen"]) / sizes,
            "non_words": evidence.total(1 - words["in_dictionary"]) / sizes,
            "zipf": evidence.total(words["zipf"]) / sizes,
            "length": np.log(sizes),
        }


class Corrections(Signal):
    """How many words the normaliser would change."""

    name = "corrections"

    def measure(self, evidence: Evidence) -> Features:
        return {"count": np.log1p(list(map(len, evidence.corrections)))}
