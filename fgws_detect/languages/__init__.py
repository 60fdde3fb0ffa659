"""Languages are plug-ins. Another package adds one with an entry point in the group `fgws.languages`."""

from functools import cache
from importlib.metadata import entry_points

from fgws_detect.errors import InputError

from .base import Language

__all__ = ["Language", "get_language"]


@cache
def get_language(code: str) -> Language:
    known = entry_points(group="fgws.languages")
    if code not in known.names:
        raise InputError(f"unknown language {code!r}; choose from {', '.join(sorted(known.names))}")
    language: Language = known[code].load()()
    return language
