"""The search that most recipes share: one word after another, keeping what helps."""

from collections.abc import Callable, Iterable

from fgws_detect.text import Edit, Word, overlap

from ..engine import Example, Search, Steps, Trial
from ..engine.run import best_of

Candidates = Callable[[Example, Word], list[Edit]]
"""The ways in which one word may be changed."""


def extend(example: Example, current: Trial, edits: Iterable[Edit]) -> Steps[list[Trial]]:
    """Try each of `edits` that can be added to `current`."""
    free = (e for e in edits if example.allows(e) and not any(overlap(e, made) for made in current.edits))
    return (yield from example.evaluate([(*current.edits, edit) for edit in free]))


def first_or_best(current: Trial, trials: list[Trial]) -> Trial:
    """For candidates in order of preference: the first success, or else whatever scores best."""
    return next((trial for trial in trials if trial.success), None) or best_of([current, *trials])


def prune(example: Example, success: Trial) -> Steps[Trial]:
    """Take back the edits that a success can do without. Each of them is a risk to the meaning."""
    while len(success.edits) > 1 and example.remaining >= len(success.edits):
        edits = success.edits
        shorter = best_of(
            (yield from example.evaluate([edits[:i] + edits[i + 1 :] for i in range(len(edits))]))
        )
        if not shorter.success:
            break
        success = shorter
    return success


def pruned(search: Search) -> Search:
    """`search`, with `prune` applied to its successes."""

    def search_and_prune(example: Example) -> Steps[Trial]:
        found = yield from search(example)
        return (yield from prune(example, found)) if found.success else found

    return search_and_prune


def greedy(example: Example, choices: Iterable[list[Edit]], *, must_improve: bool = True) -> Steps[Trial]:
    """Commit the best edit of each list in turn, until success or the edit cap. Call it with `yield from`.

    Parameters
    ----------
    example : Example
        The text under attack.
    choices : iterable of list of Edit
        For each place, in the order to visit them, the edits to try there.
    must_improve : bool, default=True
        Whether a place is left alone when none of its edits helps.

    Returns
    -------
    Trial
        The success, or else the last variant.
    """
    current = example.start
    for edits in choices:
        if trials := (yield from extend(example, current, edits)):
            current = best_of([current, *trials] if must_improve else trials)
        if current.success or len(current.edits) >= example.max_edits:
            break
    return current
