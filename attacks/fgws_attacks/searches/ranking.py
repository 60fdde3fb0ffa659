"""Which words matter most to the model."""

import math
from collections.abc import Sequence

from fgws_detect.text import Edit, Word

from ..engine import Example, Steps


def importance(
    example: Example, words: Sequence[Word], *, cover: str | None = None
) -> Steps[dict[Word, float]]:
    """How much the goal gains when each word is hidden. Call it with `yield from`.

    This spends at most a third of the remaining budget. If the words are too many for that, runs of them are
    hidden together first, and only the words of the most important runs are ranked.

    Parameters
    ----------
    example : Example
        The text under attack.
    words : sequence of Word
        Those to rank, such as `example.content_words`.
    cover : str, optional
        What a hidden word becomes. By default, what the model takes for an unknown word.

    Returns
    -------
    dict of Word to float
        The gain in log-odds, the most important word first.
    """
    cover = example.unknown if cover is None else cover
    allowance = max(2, example.remaining // 3)
    if len(words) > allowance:
        size = math.ceil(len(words) / (allowance // 2))
        runs = [words[start : start + size] for start in range(0, len(words), size)]
        ranked = yield from _rank(example, runs, cover)
        words = sorted([word for run, _ in ranked for word in run][: allowance // 2])
    ranked = yield from _rank(example, [[word] for word in words], cover)
    return {run[0]: gain for run, gain in ranked}


def _rank(
    example: Example, runs: list[Sequence[Word]], cover: str
) -> Steps[list[tuple[Sequence[Word], float]]]:
    trials = yield from example.probe(
        [tuple(Edit(w.start, w.end, cover, w.field) for w in run) for run in runs]
    )
    gains = [trial.score - example.start.score for trial in trials]
    return sorted(zip(runs, gains, strict=True), key=lambda item: -item[1])
