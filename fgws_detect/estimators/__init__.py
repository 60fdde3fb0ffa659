"""scikit-learn steps built on detectors."""
