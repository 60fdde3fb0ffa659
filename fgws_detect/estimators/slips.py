"""Telling an honest slip from a disguise. A label that rests on a slip is for a person to confirm."""

from collections.abc import Sequence

import numpy as np
import regex

from fgws_detect.inspection import Suspect
from fgws_detect.models import Answers, Model
from fgws_detect.text import Text, apply_edits

_WORD = regex.compile(r"[\p{L}\p{M}]*[ '’-]?[\p{L}\p{M}]*")
_SCRIPTS = tuple(
    regex.compile(rf"\p{{scx={name}}}") for name in ("Latin", "Cyrillic", "Greek", "Han", "Arabic", "Hebrew")
)
_MOST_WEIGHED = 12  # changes of one row, at a query each
_MATTERS = 0.25  # of the effect of the change that moves the model most


def is_slip(change: Suspect) -> bool:
    """Whether a writer could have meant nothing by it: a misspelling, an abbreviation, a misplaced space.

    Digits and signs for letters, letters of another script and invisible characters are no slips.

    Examples
    --------
    >>> [is_slip(Suspect(0, 5, word, "prize", kind="restoration")) for word in ("prise", "pr1ze")]
    [True, False]
    """
    return (
        change.kind == "restoration"
        and bool(_WORD.fullmatch(change.word))
        and all(script.search(change.replacement) for script in _SCRIPTS if script.search(change.word))
    )


def telling_changes(model: Model, text: Text, answer: Answers, changes: Sequence[Suspect]) -> list[Suspect]:
    """Those of the `changes` that, each made alone, move the model away from its `answer` to `text`.

    If none does, as with a model that gives only labels, all of them count.
    """
    if len(weighed := changes[:_MOST_WEIGHED]) > 1:
        outcome = int(answer.predicted[0])
        after = model.ask([apply_edits(text, [change.edit]) for change in weighed])
        falls = answer.log_odds(outcome) - after.log_odds(outcome)
        if falls.max() > model.tolerance:
            return [weighed[at] for at in np.flatnonzero(falls >= _MATTERS * falls.max()).tolist()]
    return list(changes)
