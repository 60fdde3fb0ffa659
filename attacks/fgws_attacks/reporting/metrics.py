"""The figures of a run, gathered in constant memory."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from rapidfuzz.distance import Levenshtein

from fgws_detect.languages import Language
from fgws_detect.text import fields

from ..engine import AttackResult
from ..engine.size import changed_words
from .quality import Figures, Measure

_MEASURED_AT_ONCE = 128
_MEANS = (
    "success_rate",
    "accuracy_before",
    "accuracy_under_attack",
    "confidence_drop",
    "queries",
    "queries_of_successes",
    "queries_of_failures",
    "cache_hits",
    "gradient_calls",
    "words_changed",
    "share_of_words_changed",
    "edit_distance",
    "relative_edit_distance",
    "jaccard",
)


class Metrics:
    """Text quality is averaged over successes only. A figure that has no rows behind it is None."""

    def __init__(self, language: Language, measures: Sequence[Measure] = ()) -> None:
        self.language, self.measures = language, measures
        self.outcomes = Counter(dict.fromkeys(("success", "failure", "budget", "skipped"), 0))
        self._totals: dict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()
        self._unmeasured: list[tuple[str, str]] = []

    def add(self, results: Iterable[AttackResult]) -> "Metrics":
        for result in results:
            self.outcomes[result.outcome] += 1
            if result.prediction is None:
                continue
            # A multi-label model is attacked on one label, even where it has another of them wrong.
            attacked = result.outcome != "skipped" and isinstance(result.label, list)
            correct = result.outcome != "success" if attacked else result.prediction == result.label
            self._note(accuracy_before=correct or result.outcome != "skipped", accuracy_under_attack=correct)
            if result.outcome != "skipped":
                self._add_attempt(result)
        return self

    def _add_attempt(self, result: AttackResult) -> None:
        success = result.outcome == "success"
        self._note(
            success_rate=success,
            queries=result.queries,
            cache_hits=result.cache_hits,
            gradient_calls=result.gradient_calls,
            **{"queries_of_successes" if success else "queries_of_failures": result.queries},
        )
        if result.original_confidence is not None and result.confidence is not None:
            self._note(confidence_drop=result.original_confidence - result.confidence)
        if success:
            self._add_success(result)

    def _add_success(self, result: AttackResult) -> None:
        before, after = "\n".join(fields(result.original)), "\n".join(fields(result.text))
        words, new_words = self.language.lowercase_words(before), set(self.language.lowercase_words(after))
        changed = changed_words(result.original, result.edits, self.language)
        distance = Levenshtein.distance(before, after, score_hint=64)
        self._note(
            words_changed=changed,
            share_of_words_changed=changed / max(1, len(words)),
            edit_distance=distance,
            relative_edit_distance=distance / len(before),
            jaccard=len(new_words.intersection(words)) / max(1, len(new_words.union(words))),
        )
        self._unmeasured.append((before, after))
        if len(self._unmeasured) >= _MEASURED_AT_ONCE:
            self._measure()

    def _note(self, **values: float) -> None:
        for name, value in values.items():
            self._totals[name] += value
            self._counts[name] += 1

    def _measure(self) -> None:
        for measure in self.measures if self._unmeasured else ():
            measure.add(self._unmeasured)
        self._unmeasured = []

    def figures(self) -> Figures:
        self._measure()
        figures: Figures = {"rows": self.outcomes.total(), **self.outcomes}
        figures |= {name: self._totals[name] / n if (n := self._counts[name]) else None for name in _MEANS}
        for measure in self.measures:
            figures |= measure.figures()
        return figures
