"""The versions and hardware behind a set of figures."""

import os
import platform
import re
import sys
from functools import cache
from hashlib import blake2b
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_PACKAGES = {
    "fgws-detect": "fgws_detect",
    "scikit-learn": "sklearn",
    "torch": "torch",
    "transformers": "transformers",
}


def provenance() -> dict[str, Any]:
    versions = {package: version(package) for package, module in _PACKAGES.items() if find_spec(module)}
    hardware: dict[str, Any] = {"processor": _processor(), "cores": os.cpu_count(), "gpu": None}
    if torch := sys.modules.get("torch"):
        hardware["torch_threads"] = torch.get_num_threads()
        hardware["gpu"] = torch.cuda.get_device_name() if torch.cuda.is_initialized() else None
    return {"versions": {"python": platform.python_version(), **versions}, "hardware": hardware}


@cache
def code_digest(*packages: str) -> str:
    """Changes with the source of these packages, so that no figure comes from the cache of other code."""
    folders = [Path(import_module(package).__path__[0]) for package in packages]
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    return blake2b(b"".join(sources), digest_size=12).hexdigest()


def _processor() -> str:
    """On Linux, `platform` gives no more than the architecture."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor() or platform.machine()
