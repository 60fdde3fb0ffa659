"""One folder for each language. Another package adds one with an entry point in the group `fgws.languages`."""

import pkgutil
from functools import cache
from importlib.metadata import entry_points

from fgws_detect.errors import InputError

from .base import UNKNOWN, Language

__all__ = ["UNKNOWN", "Language", "get_language"]

_BUILT_IN = {"en": "english.language:English", "zh": "chinese.language:Chinese"}


@cache
def get_language(code: str) -> Language:
    """The one instance of a language. Its lexicons load when they are first used.

    Parameters
    ----------
    code : str
        "en", "zh" or the name of a plug-in.

    Returns
    -------
    Language

    Examples
    --------
    >>> get_language("en").is_negation("never")
    True
    """
    if code in _BUILT_IN:
        return pkgutil.resolve_name(f"{__name__}.{_BUILT_IN[code]}")()
    plugins = entry_points(group="fgws.languages")
    if code not in plugins.names:
        known = ", ".join(sorted({*_BUILT_IN, *plugins.names}))
        raise InputError(f"unknown language {code!r}; choose from {known}")
    return plugins[code].load()()
