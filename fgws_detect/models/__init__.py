"""A model is texts in, log-probabilities out."""

from .answers import Answers
from .base import Label, Model
from .loading import as_model

__all__ = ["Answers", "Label", "Model", "as_model"]
