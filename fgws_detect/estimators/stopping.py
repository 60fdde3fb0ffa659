"""The answer for a row that a guard stops until a person has seen it."""

import numpy as np
from numpy.typing import NDArray

from fgws_detect.models import Answers


def replaced(answers: Answers, rows: NDArray[np.bool_] | list[int], new: Answers) -> Answers:
    """`answers`, with the rows of `new` in the places of these `rows`."""
    places = np.arange(len(answers))
    places[rows] = len(answers) + np.arange(len(new))
    return Answers.join([answers, new])[places]


def stopped(
    bare: Answers, repaired: Answers, guarded: NDArray[np.bool_], flagged: NDArray[np.bool_]
) -> Answers:
    """For each row, an answer that is no `guarded` outcome, by its decision and by its probabilities alike.

    `bare` are the model's answers to the rows as they came, and `repaired` those to their payloads or repairs.
    """
    if bare.multi_label:
        return _with_guarded_label(bare, repaired, guarded, flagged)
    use_repair = np.asarray((bare.holds & guarded).any(axis=1) & ~(repaired.holds & guarded).any(axis=1))
    own = replaced(bare, use_repair, repaired[use_repair])
    scores = np.where(guarded, -np.inf, own.scores)
    passes = (own.holds & guarded).any(axis=1, keepdims=True)
    holds = np.where(passes, Answers.likeliest(scores).holds, own.holds)
    # A model with a low threshold stops rows for which a guarded class is still the likeliest.
    favours_guarded = own.log_probs[:, guarded].max(axis=1) >= own.log_probs[:, ~guarded].max(axis=1)
    others = np.where(guarded, -np.inf, own.log_probs)
    others -= np.logaddexp.reduce(others, axis=1, keepdims=True)
    return Answers(np.where(passes | favours_guarded[:, None], others, own.log_probs), scores, holds)


def _with_guarded_label(
    bare: Answers, repaired: Answers, guarded: NDArray[np.bool_], flagged: NDArray[np.bool_]
) -> Answers:
    """Adds the guarded labels that the repair has. If it has none, adds the likeliest that the row lacks."""
    count = len(guarded) // 2
    given, lacking = bare.holds[:, count:], bare.holds[:, :count] & guarded[:count]
    added = lacking & repaired.holds[:, count:]
    passes = ~(given & guarded[:count]).any(axis=1)
    likeliest = Answers.likeliest(np.where(lacking, repaired.scores[:, count:], -np.inf)).holds & lacking
    added |= likeliest & ((flagged | passes) & ~added.any(axis=1))[:, None]
    is_likely = np.tile(repaired.log_probs[:, count:] > np.log(0.5), 2)
    certain = np.repeat([-np.inf, 0.0], count)
    log_probs = np.where(np.tile(added, 2), np.where(is_likely, repaired.log_probs, certain), bare.log_probs)
    return Answers(log_probs, log_probs, np.hstack([~(given | added), given | added]), True)
