"""Labelled adversarial text against your own model, and detectors calibrated on it."""

import lazy_loader

# The names are listed in __init__.pyi and imported on first use, which keeps the command line quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
