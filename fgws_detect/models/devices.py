"""The one place that chooses a device and a precision."""

import copy
from typing import Any

from fgws_detect.errors import InputError, require

PRECISIONS = ("float32", "bfloat16", "float16")


def choose_device(device: str = "auto") -> str:
    torch = require("torch", "torch")
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"the device {device!r} is not available here; try auto or cpu") from error
    return device


def choose_precision(device: str, precision: str = "auto") -> str:
    """Half precision only where the hardware has instructions for it: emulated, it is slower than float32."""
    if precision in PRECISIONS:
        return precision
    if precision != "auto":
        raise InputError(f"unknown precision {precision!r}; choose from auto, {', '.join(PRECISIONS)}")
    torch = require("torch", "torch")
    if device.startswith("cuda"):
        major, _ = torch.cuda.get_device_capability(device)
        return "bfloat16" if major >= 8 else "float16" if major == 7 else "float32"
    return "bfloat16" if device == "cpu" and torch.cpu._is_avx512_bf16_supported() else "float32"


def placed(network: Any, device: str, precision: str) -> Any:
    """`network` ready for inference. It is copied if anything must change, as it may be the user's own."""
    torch = require("torch", "torch")
    wanted = torch.empty(0, device=device, dtype=getattr(torch, precision))
    weight = next(network.parameters())
    if (weight.device, weight.dtype, network.training) == (wanted.device, wanted.dtype, False):
        return network
    return copy.deepcopy(network).to(device=wanted.device, dtype=wanted.dtype).eval()
