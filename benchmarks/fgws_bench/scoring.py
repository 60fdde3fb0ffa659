"""What a detector, and a guard built on it, say of a set of texts. Each answer is worked out once."""

import copy
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, NamedTuple

from fgws_detect import GuardedClassifier, Memory
from fgws_detect.cli.terminal import progress
from fgws_detect.detectors.base import Detector
from fgws_detect.errors import InputError
from fgws_detect.estimators.verdicts import Verdict
from fgws_detect.inspection import Inspection, Suspect
from fgws_detect.text import Text

from .caching import CachedModel, uncached
from .detectors import DETECTORS, is_saved
from .fitting import Fit, Fitter
from .store import digest

RATES = (0.001, 0.01, 0.05, 0.1)
_TIMED = 32


@dataclass(frozen=True)
class Scored:
    """A detector's records. `queries` and `milliseconds` are means over the texts."""

    records: list[Inspection]
    queries: float
    milliseconds: float
    rates: list[float]
    """Those of `RATES` for which the threshold's sample is large enough."""

    @property
    def scores(self) -> list[Any]:
        return [record.score for record in self.records]

    @property
    def flags(self) -> list[bool]:
        return [bool(record.flag) for record in self.records]

    def flags_at(self, fpr: float) -> list[bool]:
        """The flags that another false-alarm rate would give."""
        return [(record.p_value or 1) <= fpr for record in self.records]


class Defended(NamedTuple):
    """What becomes of a row behind a defence."""

    label: Any
    review: bool
    text: Text


class Scorer:
    """Scores texts with the detectors of a `Fitter`."""

    def __init__(self, fitter: Fitter) -> None:
        self.fitter, self.task = fitter, fitter.task

    def scored(self, fit: Fit, texts: Sequence[Text], *, timed: bool = False) -> Scored:
        """With `timed`, a cached model works the first few answers out afresh."""

        def score() -> dict[str, Any]:
            detector = self.fitter.detector(fit)
            with progress(f"{self.task.data}: {fit.name}"):
                return _score(detector, texts, timed=timed)

        key = f"scored/{fit.name}/{digest(self.fitter.key(fit), texts)}"
        kept = self.task.store.kept(key, score) if _is_cacheable(fit) else score()
        records = [
            Inspection(**row | {"text": text, "suspects": tuple(Suspect(**one) for one in row["suspects"])})
            for row, text in zip(kept["records"], texts, strict=True)
        ]
        return Scored(**kept | {"records": records})

    def guarded(self, fit: Fit, texts: Sequence[Text], **options: Any) -> list[Defended]:
        """The verdicts of a `GuardedClassifier` with these `options`. The label is the one that `predict` gives."""
        same, store = digest(self.fitter.key(fit), options), self.task.store
        keys = [f"guarded/{fit.name}/{digest(same, repr(text))}" for text in texts]
        known = store.find(keys) if _is_cacheable(fit) else {}
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            guard = GuardedClassifier(detector=self.fitter.detector(fit), **options)
            with progress(f"{self.task.data}: {fit.name}"):
                found = guard.inspect(list(new.values()))
            known |= zip(new, map(_defended, found), strict=True)
            store.put({key: known[key] for key in new})
        return [Defended(*known[key]) for key in keys]

    def remembering(self, fit: Fit) -> Callable[[list[Text]], list[Defended]]:
        """As `guarded`, for a guard that starts with an empty memory. Its verdicts depend on the earlier calls."""
        guard = GuardedClassifier(detector=self.fitter.detector(fit), memory=Memory())
        key, unseen = self.fitter.key(fit), list[Text]()

        def catch_up(count: int) -> list[Defended]:
            with progress(f"{self.task.data}: {fit.name} with a memory"):
                found = guard.inspect(unseen)[len(unseen) - count :]
            unseen.clear()
            return list(map(_defended, found))

        def defend(texts: list[Text]) -> list[Defended]:
            nonlocal key
            key = digest(key, repr(texts))
            unseen.extend(texts)  # the memory meets them only once an answer is not in the store
            judge = partial(catch_up, len(texts))
            kept = self.task.store.kept(f"remembering/{key}", judge) if _is_cacheable(fit) else judge()
            return [Defended(*row) for row in kept]

        return defend


def _defended(verdict: Verdict) -> Defended:
    return Defended(verdict.label, verdict.verdict == "review", verdict.text)


def _is_cacheable(fit: Fit) -> bool:
    """The code of a user's own detector may have changed since the last run."""
    return fit.name in DETECTORS or is_saved(fit.name)


def _score(detector: Detector, texts: Sequence[Text], *, timed: bool) -> dict[str, Any]:
    model = detector.model_
    rates = _supported_rates(detector, texts[-1])  # also loads the word lists, before the clock starts
    count = (_TIMED if timed else 0) if isinstance(model, CachedModel) else len(texts)
    before, started = model.queries, time.perf_counter()
    with uncached(model):
        records = detector.inspect(texts[:count])
    milliseconds = 1000 * (time.perf_counter() - started) / max(1, len(records))
    records += detector.inspect(texts[count:])
    if error := next(filter(None, (record.error for record in records)), None):
        raise InputError(error)
    return asdict(
        Scored(records, round((model.queries - before) / len(texts), 2), round(milliseconds, 2), rates)
    )


def _supported_rates(detector: Detector, text: Text) -> list[float]:
    supported, twin = [], copy.copy(detector)
    for rate in RATES:
        twin.fpr = dict.fromkeys(detector.fpr, rate) if isinstance(detector.fpr, dict) else rate
        with suppress(InputError):
            twin.predict([text])
            supported.append(rate)
    return supported
