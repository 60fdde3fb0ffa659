"""Text in, text out: undo disguises and misspellings, and leave honest text alone.

A text goes from `estimators` through `by_language` to `chinese` or `alphabetic`. There the `screen` passes over
ordinary texts. Each other one goes through `folding`, `decoding` and `alignment`, which all ask the `lexicon`.
"""

from .estimators import SpellingCorrector, TextNormalizer

__all__ = ["SpellingCorrector", "TextNormalizer"]
