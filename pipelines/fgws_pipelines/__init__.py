"""Detection, normalising and repair in Apache Beam, and detection in Apache Spark."""

import importlib

import lazy_loader

# The names are listed in __init__.pyi and imported on first use: `fgws --help` must not wait for Beam.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "spark":
        return importlib.import_module(".spark", __name__)
    if name in __all__:
        from fgws_detect.errors import require

        require("apache_beam", "beam")
    return _load(name)
