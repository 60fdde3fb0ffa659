"""Which rows are retries, and the group of each. A retry can be retried in turn, so the order counts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .chance import Chance
from .fingerprints import FIRST_CLASS, PASSED, STOPPED
from .ragged import best

_AS_TRY = 10  # so that keeping half of what was stopped counts for as much as being alike


class Rule(NamedTuple):
    """When a match counts as a retry: if its p-value under `chance` is at most `rate`."""

    chance: Chance
    rate: float


def settle(entries: np.ndarray, links: np.ndarray, first: int, serial: int, rule: Rule) -> None:
    """Fill in the serials, p-values and groups of new rows, the first of which has the position `first`.

    `links` are all those of these rows, and `serial` is that of the last row before them. A row that begins a group
    keeps its `group_began`.
    """
    entries["serial"] = serial + (entries["answer"] != PASSED).cumsum()
    links = links[np.lexsort((-links["old"], links["new"]))]
    is_try = _settle_retries(entries, links, first, rule)
    # A try belongs with what it tries again, and not with a row that has the same padding.
    merits = np.maximum(links["likeness"], _AS_TRY * links["retry"] * (0.1 + links["kept"]) ** 4 * is_try)
    closest = best(links["new"], merits, 1)
    links, entries["group"] = links[closest[merits[closest] > 0]], entries["id"]
    for name in ("group", "group_began"):
        values = entries[name].tolist()
        columns = links["new"] - first, links["old"] - first, links["entry"][name]
        for row, at, stored in zip(*(column.tolist() for column in columns), strict=True):
            values[row] = values[at] if at >= 0 else stored
        entries[name] = values


def _settle_retries(entries: np.ndarray, links: np.ndarray, first: int, rule: Rule) -> NDArray[np.bool_]:
    """Returns which links join a try to an earlier one. A try that was stopped anyway is no retry."""
    new, old, earlier = links["new"] - first, links["old"] - first, links["entry"]
    own, is_same = entries[new], np.isinf(links["likeness"])
    serials = np.where(old < 0, earlier["serial"], entries["serial"][np.maximum(old, 0)])
    same_sender = (own["sender"] == earlier["sender"]) & (own["sender"] > 0)
    chances = rule.chance.p_values(links["retry"], own["serial"] - serials, same_sender)
    # The same text gets the answer that it got before, and is no retry of anything else.
    is_close = (links["retry"] > 0) & (chances <= rule.rate) & ~np.isin(new, new[is_same])
    has_other_answer = np.where(
        own["answer"] < FIRST_CLASS,
        earlier["answer"] == STOPPED,
        (earlier["answer"] >= FIRST_CLASS) & (earlier["answer"] != own["answer"]),
    )

    p_values, is_try = [1.0] * len(entries), np.zeros(len(links), bool)
    (chosen,) = (is_close | is_same).nonzero()
    columns = np.arange(len(links)), new, old, earlier["p_value"], chances, is_same, has_other_answer
    for link, row, at, stored, chance, same, is_other in zip(
        *(one[chosen].tolist() for one in columns), strict=True
    ):
        its_p_value = p_values[at] if at >= 0 else stored
        if same:
            p_values[row] = min(p_values[row], its_p_value)
        elif is_other or its_p_value < 1:
            p_values[row], is_try[link] = min(p_values[row], chance), True
    entries["p_value"] = np.where(entries["answer"] == STOPPED, 1, p_values)
    return is_try
