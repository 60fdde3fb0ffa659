"""Words are spans of the original string and every change is an edit, so what is not edited stays identical."""

from .edits import Edit, Edits, apply_edits, match_case, overlap
from .markup import visible_text
from .samples import MAX_CHARACTERS, Text, as_rows, as_texts, encodable, fields, row_problem
from .spans import Word, find_words, protected_spans

__all__ = [
    "MAX_CHARACTERS",
    "Edit",
    "Edits",
    "Text",
    "Word",
    "apply_edits",
    "as_rows",
    "as_texts",
    "encodable",
    "fields",
    "find_words",
    "match_case",
    "overlap",
    "protected_spans",
    "row_problem",
    "visible_text",
]
