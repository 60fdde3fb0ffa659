"""Adapters for the user's classifier. A model is texts in, and scores, decisions and margins out."""

from .answers import Answers
from .base import Model
from .failures import RowFailure
from .labels import Label
from .loading import as_model
from .wrapper import ModelWrapper

__all__ = ["Answers", "Label", "Model", "ModelWrapper", "RowFailure", "as_model"]
