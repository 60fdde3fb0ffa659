"""The chain of migrations. What a detector has learned passes through it on its way out of a folder or a pickle."""

from typing import Any

from fgws_detect.errors import InputError

from . import format_1, format_2

FORMAT = 3
"""The layout that is written. Whether a detector holds rare terms of the user's text is recorded apart from it."""


def check_format(format: int, of: str) -> None:
    if format > FORMAT:
        raise InputError(f"{of} has format {format}: upgrade fgws-detect")


def upgraded_probes(features: dict[str, Any]) -> dict[str, Any]:
    """The stored features of a detector's probe texts, under today's names."""
    return {format_2.renamed(name): values for name, values in features.items()}


def upgraded(learned: dict[str, Any], kind: str, format: int) -> dict[str, Any]:
    """What `_state` gave in that `format`, laid out as `_restore` takes it today."""
    if kind == "combined" and format < 2:
        learned = format_1.upgraded(learned)
    if kind == "combined" and format < 3:
        learned = format_2.upgraded(learned)
    return learned
