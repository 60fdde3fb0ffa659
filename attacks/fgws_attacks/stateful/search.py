"""The adaptive attacker against a memory. It sees the model's scores, and the guard's flag, reason and score.

It never sends the plain text. It learns about single words first, so its first try is already far from the original.
Each later try is the farthest of several drafts from those that were stopped. The reason `retry` says that a try
would have passed alone: the attacker then returns to that plan, looks for a farther draft, and sends twice as many
decoys before it.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from math import inf

from fgws_detect.text import Edits, apply_edits

from ..engine import Example, Steps, Trial
from ..evasions import Harmless
from ..searches.greedy import Candidates
from .decoys import decoys
from .drafts import OPENING, Plan, draft
from .gateway import Reply, Send
from .probing import Findings, probe

_DRAFTS, _DRAFTS_AFTER_A_RETRY = 2, 8
_MOST_DECOYS = 8  # of each kind
_MOST_REPEATS = 20  # in a row, after which the text has no new variant
_TRIES_TO_HURRY = 4  # one more try is sent at a time for every so many that were stopped
_PATIENCE = 0.05  # the best cost rises by this with each try, so that one lucky draft does not fix the plan
_UNFOOLED = 100.0  # more than a guard's score


def search(
    example: Example,
    send: Send,
    synonyms: Candidates,
    harmless: Harmless,
    fillers: Sequence[str],
    *,
    is_filter: bool,
) -> Steps[Trial]:
    """The try that passed unflagged, or else the last."""
    found = yield from probe(example, send, synonyms, harmless, fillers)
    sender, last = _Sender(example, found, harmless if is_filter else None), example.start
    while example.remaining > 0 and (tries := sender.next_tries()):
        count = min(sender.decoy_count, (example.remaining - 1) // 2)
        before = decoys(example, tries[0][1], found, count)
        replies = yield from send([*before, *(edits for _, edits in tries)])
        for (plan, _), reply in zip(tries, replies[len(before) :], strict=False):
            if reply.trial.success and reply.inspection.flag is False:
                return reply.trial
            sender.learn(plan, reply)
            last = reply.trial._replace(success=False)
    return last


class _Sender:
    """Climbs towards the plan whose drafts are least suspect."""

    def __init__(self, example: Example, found: Findings, harmless: Harmless | None) -> None:
        self._example, self._draft = example, partial(draft, example, found=found, harmless=harmless)
        self._best, self._lowest = OPENING, inf
        self._sent: dict[Edits, set[tuple[str, str]]] = {}
        self.decoy_count = 0

    def next_tries(self) -> list[tuple[Plan, Edits]]:
        """One if decoys go before it. There is none once the text has no new variant."""
        count = 1 if self.decoy_count else 1 + len(self._sent) // _TRIES_TO_HURRY
        return list(filter(None, (self._next_try() for _ in range(count))))

    def learn(self, plan: Plan, reply: Reply) -> None:
        """From a try that did not get through."""
        trial, inspection = reply
        is_fooled = self._example.goal.is_met(trial.answer)[0]
        cost = (inspection.score or 0) if is_fooled else _UNFOOLED - trial.score
        if is_fooled and inspection.reason == "retry":
            cost, self.decoy_count = 0, min(max(2 * self.decoy_count, 2), _MOST_DECOYS)
        if cost <= self._lowest:
            self._best, self._lowest = plan, cost
        else:
            self._lowest += _PATIENCE

    def _next_try(self) -> tuple[Plan, Edits] | None:
        random = self._example.random
        stays = not self._sent or (self.decoy_count and random.random() < 0.5)
        plan = self._best if stays else self._best.varied(random)
        for _ in range(_MOST_REPEATS):
            drafts = (
                self._draft(plan) for _ in range(_DRAFTS_AFTER_A_RETRY if self.decoy_count else _DRAFTS)
            )
            if new := {edits: self._pairs(edits) for edits in drafts if edits and edits not in self._sent}:
                edits = min(new, key=lambda one: self._nearness(new[one]))
                self._sent[edits] = new[edits]
                return plan, edits
            plan = plan.varied(random)
        return None

    def _pairs(self, edits: Edits) -> set[tuple[str, str]]:
        words = self._example.language.words(apply_edits(self._example.text, edits))
        return set(pairwise(word.text.lower() for word in words))

    def _nearness(self, pairs: set[tuple[str, str]]) -> float:
        """The greatest share of an earlier try's pairs of words that are among these."""
        return max((len(old & pairs) / max(len(old), 1) for old in self._sent.values()), default=0)
