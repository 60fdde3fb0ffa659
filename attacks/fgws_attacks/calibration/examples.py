"""Sorting clean texts and their attacks into those to fit on and those to test on."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fgws_detect.text import Text

from ..engine import AttackResult
from .known import KnownAttack
from .split import Parts
from .suite import Stage

_KNOWN = "known attacks"


@dataclass
class Collected:
    texts: list[Text] = field(default_factory=list)
    attacked: list[bool] = field(default_factory=list)
    groups: list[Hashable] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)
    by_attack: dict[str, list[Text]] = field(default_factory=dict)

    @property
    def clean(self) -> list[Text]:
        return [text for text, attacked in zip(self.texts, self.attacked, strict=True) if not attacked]

    def add(
        self, group: Hashable, original: Text | None, label: Any, attacks: Sequence[tuple[str, Text]]
    ) -> None:
        for name, attacked in attacks:
            self.by_attack.setdefault(name, []).append(attacked)
        # An attack pushed on often ends where the plain one did.
        for text in dict.fromkeys([original, *(text for _, text in attacks)]):
            if text is not None:
                self.texts.append(text)
                self.attacked.append(text != original)
                self.groups.append(group)
                self.labels.append(label)


def collect(
    parts: Parts,
    clean: list[Text],
    labels: list[Any],
    results: Mapping[int, list[AttackResult]],
    suite: Sequence[Stage],
    known: Sequence[KnownAttack],
) -> tuple[Collected, Collected]:
    fit, test = Collected(), Collected(by_attack={stage.name: [] for stage in suite})
    for part, rows in ((fit, parts.fit), (test, parts.test)):
        for row in rows:
            # One that crossed the boundary and fell short of high confidence is still an attack to learn from.
            attacks = [
                (stage.name, result.text)
                for stage, result in zip(suite, results.get(row, ()), strict=False)
                if result.outcome == "success"
                or (part is fit and result.edits and result.prediction != result.label)
            ]
            part.add(row, clean[row], labels[row], attacks)
    by_original: dict[Text, list[KnownAttack]] = {}
    for attack in known:
        by_original.setdefault(attack.original or attack.text, []).append(attack)
    for position, (key, same) in enumerate(by_original.items()):
        if (
            position % 4 == 3
        ):  # their originals are not the user's traffic, so they say nothing of false alarms
            test.add(key, None, None, [(_KNOWN, attack.text) for attack in same])
        else:
            fit.add(key, same[0].original, None, [(_KNOWN, attack.text) for attack in same])
    return fit, test
