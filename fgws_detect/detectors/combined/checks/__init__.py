"""The checks. To add one, write a file here and list its class in `CHECKS`."""

from .base import Check
from .learned import Learned

__all__ = ["CHECKS", "Check", "Learned"]

CHECKS: tuple[type[Check], ...] = (Learned,)
"""An older version stays here, before the newer, for as long as a released format names it."""
