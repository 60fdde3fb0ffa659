"""The versions and hardware behind a set of figures."""

import os
import platform
import re
import sys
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


def _processor() -> str:
    """On Linux, `platform` gives no more than the architecture."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor() or platform.machine()
