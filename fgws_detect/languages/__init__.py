"""One folder for each language. Another package adds one with an entry point in the group `fgws.languages`."""

import pkgutil
import re
from functools import cache
from importlib.metadata import entry_points

from fgws_detect.errors import InputError
from fgws_detect.lexicons.frequencies import counted_languages

from .base import UNKNOWN, Language

__all__ = ["UNKNOWN", "Language", "get_language"]

_BUILT_IN = {"en": "english.language:English", "zh": "chinese.language:Chinese"}


@cache
def get_language(code: str) -> Language:
    """The one instance of a language. Its lexicons load when they are first used.

    Parameters
    ----------
    code : str
        A code that `wordfreq` has, such as "en", "de" or "zh", the name of a plug-in, or "auto" for mixed
        traffic. "auto:de,en" is "auto" fitted to German and English. A region, as in "pt-BR", is ignored.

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
    if code.partition(":")[0] == "auto":
        from .auto import AutoLanguage

        return AutoLanguage(code)
    plugins = entry_points(group="fgws.languages")
    if code in plugins.names:
        return plugins[code].load()()
    if code not in counted_languages():
        if (plain := re.split("[-_]", code.lower())[0]) in counted_languages():
            return get_language(plain)
        known = ", ".join(sorted({*counted_languages(), *plugins.names}))
        raise InputError(f"unknown language {code!r}; choose from auto, {known}")
    from .generic.language import MECAB_DICTIONARIES, GenericLanguage, MecabLanguage

    return MecabLanguage(code) if code in MECAB_DICTIONARIES else GenericLanguage(code)
