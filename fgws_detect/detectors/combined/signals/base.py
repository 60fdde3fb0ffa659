"""The two kinds of signal."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from fgws_detect.arrays import Floats, Indices
from fgws_detect.text import Edits

from ..evidence import Evidence

Features = dict[str, Floats]
"""Named columns, each with a value for each text."""


class Signal(ABC):
    """Features for the learned check that cost no query.

    Attributes
    ----------
    name : str
        What `AdversarialDetector(signals=...)` and a saved detector call it.
    version : int
        Saved weights fit a signal's exact features, so a change to them needs a new version.
    """

    name: str
    version = 1

    @abstractmethod
    def measure(self, evidence: Evidence) -> Features:
        """The first feature is higher for more suspicious text, and must be of use alone."""


class VariantSignal(ABC):
    """Costs a query: its features are the model's log-odds on a variant of the text, and how far they fell.

    Attributes
    ----------
    name, version
        As for `Signal`.
    repairs : bool
        Whether the variant is fit to be given back as the repaired text.
    """

    name: str
    version = 1
    repairs = False

    @abstractmethod
    def edits(self, evidence: Evidence, row: int) -> Edits:
        """The edits that make the variant of `evidence.texts[row]`. No edit costs no query."""

    def all_edits(self, evidence: Evidence, rows: Indices) -> list[Edits]:
        """Those of each of some rows, which are in order."""
        return [self.edits(evidence, row) for row in rows.tolist()]


class BatchSignal(VariantSignal):
    """One that makes the edits of many rows at once."""

    def edits(self, evidence: Evidence, row: int) -> Edits:
        return self.all_edits(evidence, np.array([row]))[0]

    @abstractmethod
    def all_edits(self, evidence: Evidence, rows: Indices) -> list[Edits]: ...


AnySignal = Signal | VariantSignal


def joined(parts: Sequence[Features]) -> Features:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
