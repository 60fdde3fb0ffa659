"""Changed words, as the calibration attacks showed them: a cascade of two stages over the signals."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_sample_weight

from fgws_detect.arrays import Floats, Indices
from fgws_detect.detectors.splitting import Examples

from ..evidence import Evidence
from ..mlp import MLP
from ..prior import prior, trust
from ..signals import SIGNALS, AnySignal, Signal, VariantSignal, get_signal
from ..signals.base import Features, joined
from ..signals.surprise import surprise_features
from .base import Check

_FEWEST_ATTACKS = 20
_FOLDS, _PENALTY = 3, 1.0
_PASSED_ON = 0.2
"""The share of the clean texts that could be flagged which goes on to the second stage. More catches no more."""
_OF_SURPRISE = {"surprise.rivals": 0.7, "surprise.excess": 0.7}
_OF_DOUBT = {"margin.doubt": 0.9, "second_opinion.regression": 0.3, "second_opinion.bayes": 0.3}
"""What a standard deviation of each adds to the shipped networks' log-odds. Those have learned the habits of some
attacks, and these features rise under any."""
_SURE, _SELDOM_TO_OFTEN = 2.2, (0.1, 0.3)  # the log-odds of 90%; shares of the clean texts


@dataclass(frozen=True)
class FisherSum:
    """Format 1's stage for no attacks: Fisher's sum of the p-values that clean text gives some features."""

    clean: Floats
    """A sorted row for the first feature of each signal."""

    def log_odds(self, features: Features) -> Floats:
        total: Any = 0.0
        for name, clean in zip(_leading(features), self.clean, strict=True):
            # Interpolated, so that rounding cannot move a value across a tie; and still rising beyond the sample.
            values, firsts = np.unique(clean, return_index=True)
            surprise = np.r_[
                -np.log((1 + len(clean) - firsts) / (1 + len(clean))), np.log(1 + len(clean)) + 3
            ]
            total += np.interp(features[name], np.r_[values, values[-1] + 3 * (clean.std() + 0.1)], surprise)
        return np.asarray(total)


class Learned(Check):
    """The first stage sees the free signals. Only a text that it scores above `gate` costs more queries.

    Both stages are part of the one score that the threshold is set on, so the false-alarm rate holds.
    """

    name = "learned"
    grows_with_length = True
    first: MLP | FisherSum
    second: MLP | FisherSum
    gate: float

    def __init__(self, signals: list[AnySignal]) -> None:
        self.signals = signals

    def measure(self, evidence: Evidence) -> Features:
        free = self.free_features(evidence)
        scores = self.first.log_odds(free)
        if len(rows := np.flatnonzero(scores > self.gate)):
            features = {name: column[rows] for name, column in free.items()} | self.paid_features(
                evidence, rows
            )
            scores[rows] = self._above_gate(self.second.log_odds(features))
        return {"cascade": scores}

    def _above_gate(self, log_odds: Floats) -> Floats:
        """Second-stage scores are shifted to lie above all first-stage scores."""
        return np.asarray(self.gate + np.logaddexp(0, log_odds - self.gate))

    def inputs(self, evidence: Evidence) -> Features:
        return self.free_features(evidence) | self.paid_features(evidence, np.arange(len(evidence.texts)))

    def free_features(self, evidence: Evidence) -> Features:
        return {
            f"{signal.name}.{name}": column
            for signal in self.signals
            if isinstance(signal, Signal)
            for name, column in signal.measure(evidence).items()
        }

    def paid_features(self, evidence: Evidence, rows: Indices) -> Features:
        signals = [signal for signal in self.signals if isinstance(signal, VariantSignal)]
        surprise = surprise_features(evidence, rows)  # first, as it has all the rows read in one batch
        variants = [
            one
            for signal in signals
            for one in zip(rows.tolist(), signal.all_edits(evidence, rows), strict=True)
        ]
        answers, predicted = evidence.queries.ask(variants), evidence.predicted[rows]
        before = evidence.answers[rows].log_odds(predicted)
        after = answers.log_odds(np.tile(predicted, len(signals))).reshape(len(signals), len(rows))
        features = {}
        for signal, own in zip(signals, after, strict=True):
            features[f"{signal.name}.fall"] = np.arcsinh(before) - np.arcsinh(own)
            features[f"{signal.name}.log_odds"] = own.clip(-20, 20)
        return features | surprise

    def fit(
        self, parts: Sequence[Evidence], examples: Examples, honest: NDArray[np.bool_], seed: int
    ) -> Features:
        free = joined(list(map(self.free_features, parts)))
        both = free | joined([self.paid_features(part, np.arange(len(part.texts))) for part in parts])
        (self.first, first), (self.second, second) = (
            _fit_stage(name, features, examples, seed)
            for name, features in (("first", free), ("second", both))
        )
        clean = ~examples.attacked
        guarded = clean & np.concatenate([part.is_guarded for part in parts])
        self.gate = float(np.quantile(first[guarded if guarded.any() else clean], 1 - _PASSED_ON))
        return {"cascade": np.where(first > self.gate, self._above_gate(second), first)}

    def state(self) -> dict[str, Any]:
        """It has the version of a built-in signal, and any other signal itself."""
        built_in = tuple(map(type, SIGNALS))
        return {
            "signals": {one.name: one.version if type(one) in built_in else one for one in self.signals},
            "first": asdict(self.first),
            "second": asdict(self.second),
            "gate": self.gate,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        signals = state["signals"].items()
        check = cls([get_signal(name, one) if isinstance(one, int) else one for name, one in signals])
        stage = FisherSum if "clean" in state["first"] else MLP
        check.first, check.second, check.gate = (
            stage(**state["first"]),
            stage(**state["second"]),
            state["gate"],
        )
        return check


def _leading(features: Features) -> list[str]:
    """Of features called "signal.feature", the first of each signal."""
    return [next(names) for _, names in groupby(features, key=lambda name: name.rpartition(".")[0])]


def _untrained_weights(features: Features, clean: NDArray[np.bool_]) -> dict[str, float]:
    """Doubt counts only for a model that seldom has any. With another, an attack soon looks as sure as clean text."""
    log_odds = features.get("margin.log_odds", np.zeros(len(clean)))[clean]
    share = float(np.interp((log_odds < _SURE).mean(), _SELDOM_TO_OFTEN, (1, 0)))
    return _OF_SURPRISE | {name: share * weight for name, weight in _OF_DOUBT.items() if share}


def _fit_stage(name: str, features: Features, examples: Examples, seed: int) -> tuple[MLP, Floats]:
    """Also the log-odds of each example by a network that never saw it, which set the gate and the check's scale."""
    attacked = examples.attacked
    start = prior(name, features, ~attacked, _leading(features), _untrained_weights(features, ~attacked))
    if attacked.sum() < _FEWEST_ATTACKS:
        return start, start.log_odds(features)
    trusted = trust(len(np.unique(examples.groups[attacked])))

    def fit(rows: NDArray[np.bool_], members: int) -> MLP:
        own = {feature: column[rows] for feature, column in features.items()}
        weights = compute_sample_weight("balanced", attacked[rows])
        return start.refitted(
            own, attacked[rows], weights, trust=trusted, penalty=_PENALTY, members=members, seed=seed
        )

    mlp = fit(np.ones_like(attacked), 2)
    unseen = mlp.log_odds(features)
    for held in (examples.groups % _FOLDS == fold for fold in range(_FOLDS)):
        if len(set(attacked[~held])) == 2:
            unseen[held] = fit(~held, 1).log_odds(features)[held]
    return mlp, unseen
