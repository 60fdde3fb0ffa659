"""The former name of `AuxiliaryModel`."""

from .auxiliary import AuxiliaryModel as Helper
from .auxiliary import Encoded

__all__ = ["Encoded", "Helper"]
