"""Changing a detector's rate. It imports nothing heavy, so that the command line starts quickly."""

from collections.abc import Mapping
from typing import Any


def with_rate(own: Any, rate: Any) -> Any:
    """A detector's `fpr` at another rate. One number keeps its guarded classes."""
    return dict.fromkeys(own, rate) if isinstance(own, Mapping) and not isinstance(rate, Mapping) else rate
