"""A model is texts in, log-probabilities out."""

from .base import Label, Model
from .loading import as_model

__all__ = ["Label", "Model", "as_model"]
