"""The one place that chooses a device and a precision."""

import copy
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from fgws_detect.errors import InputError, require

PRECISIONS = ("float32", "bfloat16", "float16")


def choose_device(device: str = "auto") -> str:
    """The first of a list such as "cuda:1,auto" that is at hand. "auto" is CUDA, or else the CPU."""
    torch = require("torch", "torch")
    for name in device.split(","):
        if name == "auto":
            return "cuda" if torch.cuda.is_available() else "cpu"
        with suppress(RuntimeError, AssertionError, ImportError):
            torch.empty(0, device=name)
            return name
    raise InputError(f"the device {device!r} is not available here; try auto or cpu")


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
    return "bfloat16" if device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16") else "float32"


@contextmanager
def computing_in(precision: str | None, device: str) -> Iterator[None]:
    """Run a float32 network at `precision`, whatever the program around it has set. None leaves that alone."""
    import torch

    with ExitStack() as stack:
        if precision is not None:
            is_half = precision != "float32"
            dtype = getattr(torch, precision) if is_half else None
            stack.enter_context(torch.autocast(torch.device(device).type, dtype, enabled=is_half))
        if precision == "float32":
            stack.enter_context(_exact_kernels)
        yield


class _ExactKernels:
    """Keeps float32 kernels from rounding to TF32, as cuDNN's do by default, or to bfloat16.

    The settings are the process's, so they are put back only when the last thread has left.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._restore = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        import torch

        backends: Any = torch.backends
        cudnn, mkldnn = backends.cudnn, backends.mkldnn
        kernels = (backends.cuda.matmul, cudnn.conv, cudnn.rnn, mkldnn.matmul, mkldnn.conv, mkldnn.rnn)
        with self._lock:
            self._users += 1
            for kernel in kernels:
                if kernel.fp32_precision in ("tf32", "bf16"):
                    self._restore.callback(setattr, kernel, "fp32_precision", kernel.fp32_precision)
                    kernel.fp32_precision = "ieee"

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._restore.close()


_exact_kernels = _ExactKernels()


def is_quantized(network: Any) -> bool:
    """Whether its weights are of a kind that can be neither moved nor cast, or are spread over devices."""
    import torch

    weights = list(network.parameters())
    return (
        any(type(weight) is not torch.nn.Parameter or not weight.is_floating_point() for weight in weights)
        or any("quantized" in type(module).__module__ for module in network.modules())
        or bool(getattr(network, "is_quantized", False))
        or len({weight.device for weight in weights}) > 1
    )


def private_copy(network: Any, device: str | None = None, precision: str | None = None) -> Any:
    """A copy for inference, whose hooks, mode and configuration are its own, as `network` may be the user's.

    Weights that need no other `device` or `precision` share their memory with the original's.
    """
    import torch

    tensors = [*network.parameters(), *network.buffers()]
    if is_quantized(network):
        return copy.deepcopy(network, {id(tensor): tensor for tensor in tensors}).eval()

    def converted(tensor: Any) -> Any:
        dtype = getattr(torch, precision) if precision and tensor.is_floating_point() else None
        data = tensor.detach().to(device=device, dtype=dtype)
        return (
            torch.nn.Parameter(data, tensor.requires_grad) if isinstance(tensor, torch.nn.Parameter) else data
        )

    with torch.inference_mode(False):
        return copy.deepcopy(network, {id(tensor): converted(tensor) for tensor in tensors}).eval()
