"""The two kinds of signal. Another package adds one with an entry point in the group `fgws.signals`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points

from fgws_detect.detectors.substitutes import Substitutes
from fgws_detect.errors import InputError
from fgws_detect.evidence.batch import Batch
from fgws_detect.evidence.suspicion import Suspicion
from fgws_detect.models.base import Floats
from fgws_detect.text import Edits


@dataclass(frozen=True)
class Evidence:
    batch: Batch
    suspicion: Suspicion
    substitutes: Substitutes
    delta: float
    unknown: str
    """What hides a word from the model."""


class FreeSignal(ABC):
    """Costs no query."""

    name: str

    @abstractmethod
    def features(self, evidence: Evidence) -> Floats:
        """A row for each text. The first column is higher for more suspicious text, and must be of use alone."""


class VariantSignal(ABC):
    """Costs a query: its features are the predicted class's log-odds on a variant, and how far they fell."""

    name: str
    repairs = False
    """Whether the variant is fit to be given back as the repaired text."""

    @abstractmethod
    def edits(self, evidence: Evidence, row: int) -> Edits: ...


Signal = FreeSignal | VariantSignal


def get_signals(chosen: Sequence[str | Signal] | None) -> list[Signal]:
    from .builtin import BUILTIN

    known = {signal.name: signal for signal in BUILTIN}
    if chosen is None:
        return list(BUILTIN)
    plugins = entry_points(group="fgws.signals")
    signals: list[Signal] = []
    for signal in chosen:
        if isinstance(signal, Signal):
            signals.append(signal)
        elif signal in known or signal in plugins.names:
            signals.append(known.get(signal) or plugins[signal].load()())
        else:
            raise InputError(f"unknown signal {signal!r}; choose from {', '.join([*known, *plugins.names])}")
    if not any(isinstance(signal, FreeSignal) for signal in signals):
        raise InputError("signals must include one that costs no query, such as margin")
    return signals
