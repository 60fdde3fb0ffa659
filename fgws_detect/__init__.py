"""Find, explain and repair text that was altered to fool a classifier."""

import lazy_loader

from .saved import old_paths

old_paths.install()

# The names are listed in __init__.pyi and imported on first use, which keeps the command line quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
