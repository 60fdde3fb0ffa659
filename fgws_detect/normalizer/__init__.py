"""Text in, text out: undo disguises and misspellings, and leave honest text alone."""

from .estimators import SpellingCorrector, TextNormalizer

__all__ = ["SpellingCorrector", "TextNormalizer"]
