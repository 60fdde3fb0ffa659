"""The learned check's inputs. Another package adds one with an entry point in the group `fgws.signals`."""

from collections.abc import Sequence
from importlib.metadata import entry_points

from fgws_detect.errors import InputError

from .base import AnySignal, Signal, VariantSignal
from .free import Corrections, Margin, Rarity, SurrogateAgreement, SuspectWords
from .opening import Opening, WithoutOpening
from .variants import FGWSRewrite, Masked, Restored

__all__ = ["AnySignal", "Signal", "VariantSignal", "get_signal", "get_signals"]

SIGNALS: tuple[AnySignal, ...] = (
    *(Margin(), SurrogateAgreement(), SuspectWords(), Rarity(), Corrections(), Opening()),
    *(Restored(), Masked(), FGWSRewrite(), WithoutOpening()),
)
"""An older version stays here, before the newer, for as long as a released format names it."""


def get_signal(name: str, version: int | None = None) -> AnySignal:
    """A built-in signal or a plug-in: of that version if there is one, and otherwise the newest."""
    if named := [signal for signal in SIGNALS if signal.name == name]:
        return next((signal for signal in named if signal.version == version), named[-1])
    plugins = entry_points(group="fgws.signals")
    if name not in plugins.names:
        known = dict.fromkeys([*(signal.name for signal in SIGNALS), *plugins.names])
        raise InputError(f"unknown signal {name!r}; choose from {', '.join(known)}")
    signal: AnySignal = plugins[name].load()()
    return signal


def get_signals(chosen: Sequence[str | AnySignal] | None) -> list[AnySignal]:
    """By default, the newest version of each built-in one."""
    names = list(dict.fromkeys(signal.name for signal in SIGNALS)) if chosen is None else chosen
    signals = [signal if isinstance(signal, AnySignal) else get_signal(signal) for signal in names]
    if not any(isinstance(signal, Signal) for signal in signals):
        raise InputError("signals must include one that costs no query, such as margin")
    return signals
