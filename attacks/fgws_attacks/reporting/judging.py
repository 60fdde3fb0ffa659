"""A random sample of successes, for people to say whether the meaning survived."""

from collections.abc import Iterator
from random import Random
from typing import Any

from ..engine import AttackResult
from .records import to_record

_TEXTS = ("source_row", "original", "original_pair", "text", "text_pair")
_QUESTIONS = ("your_label", "same_meaning", "readable")


def judging_columns(*, pairs: bool) -> list[str]:
    """The label and the prediction are left out, as they would lead the judge."""
    return [name for name in _TEXTS if pairs or not name.endswith("_pair")] + list(_QUESTIONS)


class JudgingSample:
    """A reservoir: every success has the same chance, and memory stays constant."""

    def __init__(self, size: int, seed: int) -> None:
        self._size, self._random = size, Random(seed)
        self._kept: list[AttackResult] = []
        self._seen = 0

    def offer(self, success: AttackResult) -> None:
        self._seen += 1
        if len(self._kept) < self._size:
            self._kept.append(success)
        elif (place := self._random.randrange(self._seen)) < self._size:
            self._kept[place] = success

    def rows(self) -> Iterator[dict[str, Any]]:
        for result in sorted(self._kept, key=lambda result: result.source_row):
            record = to_record(result)
            yield {name: record.get(name) for name in judging_columns(pairs="text_pair" in record)}
