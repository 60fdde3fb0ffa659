"""Text in, text out: undo disguises and misspellings, and leave honest text alone.

A text goes from `estimators` through `by_language` to `chinese` or `alphabetic`. There the `screen` passes over
ordinary texts, and the steps in `passages` and then in `words` read a `scan` of each other one, with the `lexicon`.
"""

from .estimators import SpellingCorrector, TextNormalizer

__all__ = ["SpellingCorrector", "TextNormalizer"]
