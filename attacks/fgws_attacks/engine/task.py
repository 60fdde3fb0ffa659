"""What a swap of words must keep, by what the model is for."""

from typing import NamedTuple

import numpy as np

from fgws_detect.detectors.filters import passed_by_filter
from fgws_detect.models import Model
from fgws_detect.models.task import infer_task
from fgws_detect.text import Text


class SwapRules(NamedTuple):
    """The defaults are for a model whose task is not known."""

    keeps_polarity: bool = True
    """No substitute brings in praise or blame."""
    keeps_offence: bool = True
    """No word that may offend is swapped away. A plain slur or obscenity never is, whatever the task."""
    keeps_sense: bool = False
    """One word can be the whole of the offer or the insult, so only a word whose sense is clear is swapped."""


RULES_BY_TASK = {
    "sentiment": SwapRules(keeps_offence=False),
    "topic": SwapRules(keeps_polarity=False),
    "filter": SwapRules(keeps_polarity=False, keeps_sense=True),
    "other": SwapRules(),
}


def task_name(model: Model, like: Text, language: str) -> str:
    """A key of `RULES_BY_TASK`. A filter's rules leave few substitutes, so only an evident filter gets them."""
    name = infer_task(model, like, language=language)
    no_traffic = np.empty(0, dtype=np.intp)
    return name if name != "filter" or passed_by_filter(model, like, language, no_traffic).any() else "other"
