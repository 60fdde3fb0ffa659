"""The checks. To add one, write a file here and list its class in `CHECKS`."""

from ..evidence import Evidence
from ..signals import AnySignal
from .base import Check
from .disguise import Disguise
from .disguised_harm import DisguisedHarm
from .hidden import Hidden
from .learned import Learned
from .markup import Markup
from .other_language import OtherLanguage
from .padding import LightPadding, Padding, ScatteredPadding
from .stored_padding import StoredLightPadding, StoredPadding
from .unfamiliar import Unfamiliar
from .unreadable import MostlyUnreadable, Unreadable, UnreadablePassage
from .windows import Windows
from .word_salad import WordSalad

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
