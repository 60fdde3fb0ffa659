"""Published detectors behind the same interface, to compare with. They flag rows but name no suspects."""

from .confidence import ConfidenceDetector
from .gradmask import GradMaskDetector
from .rde import RDEDetector
from .wdr import WDRDetector

__all__ = ["ConfidenceDetector", "GradMaskDetector", "RDEDetector", "WDRDetector"]
