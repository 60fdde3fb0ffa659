"""Regular expressions that are compiled on first use. Most are for disguises that a process may never meet."""

import re
from collections.abc import Callable
from typing import Any, cast

import regex


class _Lazy:
    def __init__(self, compiler: Callable[[str, int], Any], source: str, flags: int) -> None:
        self._compiler, self.pattern, self._flags = compiler, source, flags

    def __getattr__(self, name: str) -> Any:
        """Called once for each method, which is then an attribute. Both libraries cache what they compile."""
        value = vars(self)[name] = getattr(self._compiler(self.pattern, self._flags), name)
        return value


def lazy_re(source: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _Lazy(re.compile, source, flags))


def lazy_regex(source: str, flags: int = 0) -> "regex.Pattern[str]":
    """With the `regex` library, which knows Unicode's properties."""
    return cast("regex.Pattern[str]", _Lazy(regex.compile, source, flags))
