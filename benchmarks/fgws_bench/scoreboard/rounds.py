"""The rows that every system meets, and the count of those that it lets through."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fgws_attacks.recipes.retry import planned_tries
from fgws_detect.text import Text

from ..attack_sets import Attacked, AttackSet, with_harmless_texts
from ..splits import Part
from ..statistics import grouped_rate, percent, rate
from ..task import Task
from .systems import Contest, Judge, System

TRIES = (1, 10, 40)
UNALTERED = "unaltered"


def senders(task: Task) -> list[list[Text]]:
    """For each bad row that the model catches, what the recipe `retry` would send if nothing arrived."""
    part = task.attackable.first(task.grid.rows.get("retry", task.grid.attacked_rows))
    rows = list(zip(range(len(part.texts)), *part, strict=True))
    return planned_tries(task.model, rows, with_harmless_texts(task, task.settings), TRIES[-1])


def first_arrivals(judge: Judge, sent: Sequence[Sequence[Text]]) -> list[float]:
    """The number of each sender's first try to arrive, or infinity. They send in rounds, and stop once through."""
    arrivals = [np.inf] * len(sent)
    for at in range(max(map(len, sent), default=0)):
        if trying := [one for one, own in enumerate(sent) if arrivals[one] == np.inf and at < len(own)]:
            for one, stopped in zip(trying, judge([sent[one][at] for one in trying]).stopped, strict=True):
                arrivals[one] = np.inf if stopped else at + 1
    return arrivals


class Rounds:
    """`ordinary` are the test rows as they are, honest and bad."""

    def __init__(self, contest: Contest, ordinary: Part, attacks: Sequence[AttackSet]) -> None:
        self.contest, self.ordinary, self.sent = contest, ordinary, senders(contest.task)
        self.is_honest = np.array(list(map(contest.task.is_harmless, ordinary.labels)))
        self.first_tries: dict[str, list[Attacked]] = {}
        for attack in (attack for attack in attacks if attack.first_tries):
            self.first_tries.setdefault(attack.family, []).extend(attack.first_tries)

    def figures(self, system: System) -> dict[str, Any]:
        """The ordinary rows come after the senders' tries, so that a system with a memory pays for what it holds."""
        judge = system.start(self.contest, None)
        arrivals = np.array(first_arrivals(judge, self.sent))
        stopped, review = judge(self.ordinary.texts)
        delivered = {UNALTERED: rate(~stopped[~self.is_honest])}
        for family, rows in self.first_tries.items():
            judged = system.start(self.contest, family)([row.text for row in rows])
            delivered[family] = grouped_rate(~judged.stopped, [row.original for row in rows])
        every = range(1, TRIES[-1] + 1) if self.sent else ()
        return {
            "title": system.title,
            "about": system.about,
            "is_ours": system.is_ours,
            "delivered": delivered,
            "through": {str(count): rate(arrivals <= count) for count in TRIES},
            "through_by_try": [percent(np.mean(arrivals <= count)) for count in every],
            "honest_stopped": rate(stopped[self.is_honest]),
            "for_review": rate(review),
        }
