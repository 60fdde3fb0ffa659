"""What a swap of words must keep, by what the model is for."""

from typing import NamedTuple


class Task(NamedTuple):
    """The defaults are for a model whose task is not known."""

    keeps_polarity: bool = True
    """No substitute brings in praise or blame."""
    keeps_offence: bool = True
    """No word that may offend is swapped away. A plain slur or obscenity never is, whatever the task."""
    keeps_sense: bool = False
    """One word can be the whole of the offer or the insult, so only a word whose sense is clear is swapped."""


TASKS = {
    "sentiment": Task(keeps_offence=False),
    "topic": Task(keeps_polarity=False),
    "filter": Task(keeps_polarity=False, keeps_sense=True),
}
