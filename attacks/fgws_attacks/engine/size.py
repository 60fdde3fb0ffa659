"""How many words a set of edits changes."""

from collections.abc import Iterable

from fgws_detect.languages import Language
from fgws_detect.text import Edit, Text, fields

_ARTICLES = ("a", "an")


def changed_words(text: Text, edits: Iterable[Edit], language: Language) -> int:
    """The original's words under the edits. An insertion counts as one, and "a" that became "an" as none."""
    total = 0
    for edit in edits:
        words = language.lowercase_words(fields(text)[edit.field][edit.start : edit.end])
        agrees = words and words[0] in _ARTICLES and edit.replacement.lower().partition(" ")[0] in _ARTICLES
        total += max(1, len(words) - bool(agrees))
    return total
