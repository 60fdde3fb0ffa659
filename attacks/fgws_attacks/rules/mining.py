"""Choosing the few rules that flip the most predictions and keep the meaning."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import NamedTuple

from fgws_detect.models import Model
from fgws_detect.text import Edits, apply_edits

from ..api import attack_rows
from ..engine import Example, Steps, Trial
from ..recipes import Recipe
from ..recipes.sea import adversaries
from ..settings import Settings
from ..transformations.paraphrases import LEAST_LOG_SCORE, Paraphraser, Rewrite
from .proposal import propose
from .rule import Rule, tokenize

_MOST_FAILURES = 0.1  # the paper's δ
_LEAST_FREQUENCY = 0.005
_CHECKED = 10
"""How many applications that flip nothing are checked for meaning, beside all those that flip."""


class Finding(NamedTuple):
    rule: Rule
    applications: int
    flips: dict[int, float]
    """For each text whose prediction the rule flips while keeping its meaning, the score S."""
    example: tuple[str, Edits]


@dataclass(frozen=True)
class Miner:
    model: Model
    paraphraser: Paraphraser
    settings: Settings

    def propose(self, texts: Sequence[str], advance: Callable[[int], None] = lambda done: None) -> list[Rule]:
        """The rules behind every adversary that SEA finds in `texts`."""
        rules: set[Rule] = set()
        collect = partial(_collect, paraphraser=self.paraphraser, rules=rules)
        recipe = Recipe("sea", "", lambda model, settings: collect, needs_scores=False)
        for _ in attack_rows(
            self.model, ((i, text, None) for i, text in enumerate(texts)), recipe, self.settings
        ):
            advance(1)
        return sorted(rules)

    def assess(self, rules: Iterable[Rule], texts: Sequence[str], *, min_flips: int) -> list[Finding]:
        """The rules that apply often enough, flip enough predictions, and keep the meaning nine times in ten."""
        tokens = list(map(tokenize, texts))
        vocabularies = [{name for token in row for name in token.names} for row in tokens]
        predictions = self.model.predictions(self.model.decide(texts))
        pivots: dict[int, tuple[str, ...]] = {}
        findings = []
        for rule in rules:
            rows = (i for i, names in enumerate(vocabularies) if names.issuperset(rule.left))
            applied = {i: edits for i in rows if (edits := rule.edits(texts[i], tokens[i]))}
            if len(applied) < max(min_flips, _LEAST_FREQUENCY * len(texts)):
                continue
            rewritten = {i: apply_edits(texts[i], edits) for i, edits in applied.items()}
            answers = self.model.predictions(self.model.decide(list(rewritten.values())))
            flipped = [i for i, answer in zip(applied, answers, strict=True) if answer != predictions[i]]
            if len(flipped) < min_flips:
                continue
            flips = self._equivalent_flips(texts, rewritten, flipped, pivots)
            if len(flips) >= min_flips:
                best = max(flips, key=flips.__getitem__)
                findings.append(Finding(rule, len(applied), flips, (texts[best], applied[best])))
        return findings

    def _equivalent_flips(
        self,
        texts: Sequence[str],
        rewritten: Mapping[int, str],
        flipped: list[int],
        pivots: dict[int, tuple[str, ...]],
    ) -> dict[int, float]:
        """None at all if the rule changes the meaning too often. `pivots` keeps translations between rules."""
        others = sorted(rewritten.keys() - set(flipped))
        sample = Random(self.settings.seed).sample(others, min(_CHECKED, len(others)))
        rows = flipped + sample
        new = [i for i in rows if i not in pivots]
        pivots.update(zip(new, self.paraphraser.round_trip.pivots([texts[i] for i in new]), strict=True))
        scores = self.paraphraser.log_scores([Rewrite(texts[i], pivots[i], rewritten[i]) for i in rows])
        kept = {i: math.exp(score) for i, score in zip(rows, scores, strict=True) if score >= LEAST_LOG_SCORE}
        failures = sum(i not in kept for i in flipped)
        estimated = sum(i not in kept for i in sample) * len(others) / max(1, len(sample))
        if failures + estimated > _MOST_FAILURES * len(rewritten):
            return {}
        return {i: kept[i] for i in flipped if i in kept}


def _collect(example: Example, paraphraser: Paraphraser, rules: set[Rule]) -> Steps[Trial]:
    for adversary in (yield from adversaries(example, paraphraser)):
        rules.update(propose(example.text, adversary.trial.edits))
    return example.start


def select(findings: Sequence[Finding], count: int) -> list[Finding]:
    """Greedily maximise the sum over texts of the best score, so a rule that repeats another adds nothing."""
    covered: dict[int, float] = {}
    chosen: list[Finding] = []

    def gain(finding: Finding) -> tuple[float, int]:
        added = sum(max(0.0, score - covered.get(i, 0.0)) for i, score in finding.flips.items())
        return added, -len(finding.rule.left)

    while findings and len(chosen) < count and gain(best := max(findings, key=gain))[0] > 0:
        chosen.append(best)
        covered |= {i: max(score, covered.get(i, 0.0)) for i, score in best.flips.items()}
    return chosen
