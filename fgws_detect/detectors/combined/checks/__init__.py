"""The checks. To add one, write a file here and list its class in `CHECKS`."""

from ..evidence import Evidence
from ..signals import AnySignal
from .base import Check
from .disguise import Disguise
from .hidden import Hidden
from .learned import Learned
from .other_language import OtherLanguage
from .padding import LightPadding, Padding
from .unfamiliar import Unfamiliar
from .unreadable import Unreadable, UnreadablePassage
from .windows import Windows

__all__ = ["CHECKS", "Check", "Learned", "new_checks"]

CHECKS: tuple[type[Check], ...] = (
    Learned,
    Disguise,
    Unreadable,
    UnreadablePassage,
    Unfamiliar,
    OtherLanguage,
    Padding,
    LightPadding,
    Windows,
    Hidden,
)
"""An older version stays here, before the newer, for as long as a released format names it."""


def new_checks(evidence: Evidence, signals: list[AnySignal]) -> list[Check]:
    """The newest version of each check that applies."""
    kinds = {kind.name: kind for kind in CHECKS}.values()
    return [
        kind(signals) if issubclass(kind, Learned) else kind() for kind in kinds if kind.applies(evidence)
    ]
