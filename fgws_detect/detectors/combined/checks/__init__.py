"""The checks, in a file for each kind of evasion. To add one, write its class and list it in `CHECKS`."""

from ..evidence import Evidence
from ..signals import AnySignal
from .base import Check
from .disguise import Disguise, DisguisedHarm
from .hidden import Hidden, Markup
from .learned import Learned
from .padding import LightPadding, Padding, ScatteredPadding, StoredLightPadding, StoredPadding, WordSalad
from .unreadable import MostlyUnreadable, OtherLanguage, Unfamiliar, Unreadable, UnreadablePassage
from .windows import Windows

__all__ = ["CHECKS", "Check", "Learned", "new_checks"]

CHECKS: tuple[type[Check], ...] = (
    Learned,
    Disguise,
    DisguisedHarm,
    Unreadable,
    MostlyUnreadable,
    UnreadablePassage,
    Unfamiliar,
    OtherLanguage,
    StoredPadding,
    Padding,
    ScatteredPadding,
    StoredLightPadding,
    LightPadding,
    WordSalad,
    Windows,
    Hidden,
    Markup,
)
"""An older version stays here, before the newer, for as long as a released format names it."""


def new_checks(evidence: Evidence, signals: list[AnySignal]) -> list[Check]:
    """The newest version of each check that applies."""
    kinds = {kind.name: kind for kind in CHECKS}.values()
    return [
        kind(signals) if issubclass(kind, Learned) else kind() for kind in kinds if kind.applies(evidence)
    ]
