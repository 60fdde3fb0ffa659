"""What an exception from a model says about whose fault it is, and whether to try again."""

from typing import Any

from fgws_detect.errors import InputError, ModelUnavailableError

_TOO_MANY_REQUESTS = 429
_PASSING_STATUSES = (408, _TOO_MANY_REQUESTS, 502, 503, 504, 529)
_PASSING_NAMES = ("Timeout", "Connect", "Transport", "RateLimit", "Unavailable")
_LONGEST_WAIT = 60.0


class WrongRowCountError(InputError):
    """The model answered for more or fewer texts than it was given."""


class UnusableModelError(InputError, ModelUnavailableError):
    """The model answers, but never in a form that can be read."""


def may_pass(error: BaseException) -> bool:
    """Whether it is a failure of the network or of a busy server. Clients share no base class for those."""
    if status := _status(error):
        return status in _PASSING_STATUSES
    return isinstance(error, OSError | WrongRowCountError) or any(
        name in kind.__name__ for kind in type(error).__mro__ for name in _PASSING_NAMES
    )


def will_recur(error: BaseException) -> bool:
    """Whether the same call is sure to fail in the same way."""
    if status := _status(error):
        return status < 500 and not may_pass(error)
    return isinstance(error, TypeError | AttributeError | NameError | InputError) and not may_pass(error)


def is_out_of_memory(error: BaseException) -> bool:
    """Torch and ONNX Runtime tell it only in their messages."""
    return isinstance(error, MemoryError) or any(
        words in str(error) for words in ("out of memory", "allocate memory", "bad_alloc")
    )


def is_no_rows_fault(error: BaseException) -> bool:
    """Whether it is the run's failure even when a single text meets it."""
    return (
        is_out_of_memory(error)
        or _status(error) == _TOO_MANY_REQUESTS
        or isinstance(error, ConnectionRefusedError)
        or (isinstance(error, RuntimeError) and "CUDA error" in str(error))
    )


def retry_after(error: BaseException) -> float | None:
    """The seconds that a server asked its client to wait."""
    try:
        return min(abs(float(_response(error).headers["Retry-After"])), _LONGEST_WAIT) or None
    except (AttributeError, KeyError, TypeError, ValueError):
        return None


def _response(error: BaseException) -> Any:
    """requests, httpx and the clients built on them attach the response; urllib's error is one."""
    response = getattr(error, "response", None)
    return error if response is None else response


def _status(error: BaseException) -> int | None:
    statuses = (getattr(_response(error), name, None) for name in ("status_code", "status"))
    return next((status for status in statuses if isinstance(status, int) and 400 <= status < 600), None)
