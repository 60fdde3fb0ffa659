"""A filter of the `filters` suite, whose cached detector the study shares."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from fgws_detect import GuardedClassifier, Memory
from fgws_detect.files import open_writer

from ...config import read_config, suite_path
from ...context import Context
from ...fitting import Fitter
from ...scoring import Scorer
from ...task import Task

_LONG_ROWS = {"email_spam": 3}  # so many times fewer of them are used


class Sizes(NamedTuple):
    """In rows, for each filter."""

    senders: int = 60
    adaptive: int = 30
    framed: int = 120
    remembered: int = 100_000
    fpr: float = 0.01


class Filter:
    def __init__(self, context: Context, data: str, sizes: Sizes) -> None:
        fewer = _LONG_ROWS.get(data, 1)
        self.sizes = sizes._replace(senders=sizes.senders // fewer, framed=sizes.framed // fewer)
        changes = {"fpr": sizes.fpr, "rows": {"retry": self.sizes.senders}}
        self.task = Task(
            context, read_config(suite_path("filters"))[0].model_copy(update=changes), data, "tfidf"
        )
        self.scorer = Scorer(Fitter(self.task))
        self.fit = self.scorer.fitter.plan("combined")
        self.detector = self.scorer.fitter.detector(self.fit)
        self._outputs: list[dict[str, Any]] = []

    def guard(self, memory: Memory | None) -> GuardedClassifier:
        return GuardedClassifier(detector=self.detector, memory=memory)

    def stops(self, texts: list[str], memory: Memory | None = None) -> list[bool]:
        return [not self.task.is_harmless(one.label) for one in self.guard(memory).inspect(texts)]

    def keep(self, kind: str, rows: Iterable[tuple[Any, Any]]) -> None:
        """Each row is a text, and the one that explains it or None."""
        self._outputs += ({"kind": kind, "text": text, "beside": beside} for text, beside in rows)

    def write_outputs(self) -> None:
        path = self.task.context.cache / "memory-outputs" / f"{self.task.data}.jsonl"
        with open_writer(path, columns=["kind", "text", "beside"]) as writer:
            writer.write(self._outputs)
