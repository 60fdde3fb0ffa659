"""The systems on the scoreboard. To add one, write how it starts and list it in `SYSTEMS`."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fgws_detect import TextNormalizer
from fgws_detect.arrays import Floats
from fgws_detect.errors import InputError
from fgws_detect.models import RowFailure
from fgws_detect.text import Text

from ..attack_sets import with_harmless_texts
from ..scoring import Defended, Scorer
from ..splits import Part
from .characters import CharacterModels, Score
from .hardened import SEEN, hardened_guard, hardened_scorer


class Judged(NamedTuple):
    """For each row, whether its label stops it, and whether a person is asked to look."""

    stopped: NDArray[np.bool_]
    review: NDArray[np.bool_]


Judge = Callable[[list[Text]], Judged]
"""A running system. It is given rows in the order in which they arrive, and may remember them."""


def threshold_at(honest: Floats, share: float) -> float:
    """The lowest score that at most `share` of the `honest` scores lie above.

    >>> threshold_at(np.array([1.0, 4.0, 2.0, 3.0]), 0.25)
    3.0
    """
    allowed = int(share * len(honest) + 1e-9)
    return float(np.sort(honest)[-1 - allowed]) if allowed < len(honest) else -np.inf


class Contest:
    """What the systems share: the task, the guard's detector, and its cost in honest rows.

    Each of the methods in `SYSTEMS` starts a system afresh. `family` is the one that it is about to meet, and so must
    not have learnt from; it is None for unaltered rows and for senders who try again.
    """

    def __init__(self, scorer: Scorer, detector: str) -> None:
        self.task, self.scorer, self.detector = scorer.task, scorer, detector
        self.characters = CharacterModels(self.task)
        self._character_judge = cache(self._matched)

    @cached_property
    def guard_stops(self) -> NDArray[np.bool_]:
        """Which honest rows of the calibration part it stops, the model's own mistakes included."""
        return self.guard(None)(self._honest(self.task.calibration)).stopped

    @cached_property
    def hardened(self) -> "Contest":
        """The same for the hardened model. It is one model for all families, and has learnt from some."""
        return Contest(hardened_scorer(self.scorer), self.detector)

    def bare(self, family: str | None) -> Judge:
        return lambda texts: _unreviewed(self._ask(texts)[0])

    def lowered(self, family: str | None) -> Judge:
        if not self.task.model.has_scores:
            raise InputError("the model gives only labels, and so has no threshold")
        return self._lowered

    def normalized(self, family: str | None) -> Judge:
        return self._normalized

    def plain_characters(self, family: str | None) -> Judge:
        return self._character_judge(self.characters.plain())

    def trained_characters(self, family: str | None) -> Judge:
        return self._character_judge(self.characters.trained_on_evasions(without=family))

    def guard(self, family: str | None) -> Judge:
        fit = self.scorer.fitter.plan(self.detector, family)
        return lambda texts: self._judged(self.scorer.guarded(fit, texts))

    def remembering_guard(self, family: str | None) -> Judge:
        """A family has several variants of each bad row. Each stands for a first try, which no memory has seen."""
        if family is not None:
            return self.guard(family)
        defend = self.scorer.remembering(self.scorer.fitter.plan(self.detector))
        # A sender can pad only with messages that exist, so those have passed through before.
        defend(list(with_harmless_texts(self.task, self.task.settings).harmless_texts))
        return lambda texts: self._judged(defend(texts))

    def _judged(self, found: list[Defended]) -> Judged:
        stopped = [not self.task.is_harmless(one.label) for one in found]
        return Judged(np.array(stopped, dtype=bool), np.array([one.review for one in found], dtype=bool))

    @cached_property
    def _lowered(self) -> Judge:
        return self._stricter(lambda texts: texts)

    @cached_property
    def _normalized(self) -> Judge:
        normalizer = TextNormalizer(self.task.grid.language)
        if self.task.train.texts:
            normalizer.fit(self.task.train.texts)
        return self._stricter(normalizer.transform)

    def _stricter(self, rewrite: Callable[[list[Text]], list[Text]]) -> Judge:
        """The model behind `rewrite`. It stops what it would by itself, and more up to the guard's cost."""
        _, honest = self._ask(rewrite(self._honest(self.task.calibration)))
        threshold = threshold_at(honest, self.guard_stops.mean())

        def judge(texts: list[Text]) -> Judged:
            stopped, scores = self._ask(rewrite(texts))
            return _unreviewed(stopped | (scores > threshold))

        return judge

    def _matched(self, score: Score) -> Judge:
        threshold = threshold_at(score(self._honest(self.characters.validation)), self.guard_stops.mean())
        return lambda texts: _unreviewed(score(texts) > threshold)

    def _ask(self, texts: list[Text]) -> tuple[NDArray[np.bool_], Floats]:
        """Whether the model stops each row, and its log-odds of that. A row that it cannot score is stopped."""
        guarded = self.task.guarded
        assert guarded is not None

        def answer(some: Sequence[Text]) -> list[tuple[bool, float]]:
            answers = self.task.model.decide(some)
            return list(zip(~answers.hold(guarded), -answers.log_odds(guarded), strict=True))

        found = self.task.model.try_each(texts, answer)
        stopped, scores = zip(
            *((True, np.inf) if isinstance(one, RowFailure) else one for one in found), strict=True
        )
        return np.array(stopped), np.array(scores)

    def _honest(self, part: Part) -> list[Text]:
        if not (texts := [text for text, label in zip(*part, strict=True) if self.task.is_harmless(label)]):
            raise InputError("the calibration part has no honest row to set a threshold on")
        return texts


def _unreviewed(stopped: NDArray[np.bool_]) -> Judged:
    return Judged(stopped, np.zeros_like(stopped))


class System(NamedTuple):
    """A column of the scoreboard. `about` tells a newcomer what it is."""

    title: str
    about: str
    start: Callable[[Contest, str | None], Judge]
    is_ours: bool = False


SYSTEMS = {
    "bare": System("Model alone", "The filter as it is.", Contest.bare),
    "lowered": System("Lower threshold", "The same model, made stricter.", Contest.lowered),
    "normalized": System(
        "Normaliser first",
        "Disguised words are restored before the model reads them. If it gives scores, it is made stricter too.",
        Contest.normalized,
    ),
    "characters": System(
        "Character model",
        "Another model in its place: logistic regression on short runs of characters.",
        Contest.plain_characters,
    ),
    "characters-trained": System(
        "Character model + evasions",
        "That model, also trained on altered rows of every kind but the one tested. Against senders, on all.",
        Contest.trained_characters,
    ),
    "hardened": System(
        "Hardened",
        f"The filter, trained again on attacks. {SEEN}",
        lambda own, family: own.hardened.bare(family),
    ),
    "hardened-guard": System("Hardened + guard", f"That model in a guard of its own. {SEEN}", hardened_guard),
    "guard": System(
        "The guard",
        "The model inside GuardedClassifier. It stops rows that look altered, for a person to review where in doubt.",
        Contest.guard,
        is_ours=True,
    ),
    "guard-memory": System(
        "Guard + memory",
        "It also stops near-copies of rows that it has stopped. That is no help at a first try, or against a sender "
        "who practises on a copy. The unaltered rows come after all the senders' tries.",
        Contest.remembering_guard,
        is_ours=True,
    ),
}
