"""Whose fault a model's exception is, and whether to try again.

Only its type and its status are read. Its message may quote the row, and the row's writer chose those words.
"""

from fgws_detect.errors import InputError, ModelUnavailableError

from .statuses import TOO_MANY_REQUESTS, causes, status_of

RUN_FAILURES = (ImportError, ModelUnavailableError)
"""What is neither tried again nor blamed on a row."""

_PASSING_STATUSES = (408, TOO_MANY_REQUESTS, 502, 503, 504, 529)
_PASSING_NAMES = ("Timeout", "Connect", "Transport", "RateLimit", "Unavailable")
_RESOURCE_NAMES = ("MemoryError", "ResourceExhausted", "AcceleratorError", "ConnectionRefusedError")


class WrongRowCountError(InputError):
    """The model answered for more or fewer texts than it was given."""


class UnusableModelError(InputError, ModelUnavailableError):
    """The model answers, but never in a form that can be read."""


def may_pass(error: BaseException) -> bool:
    """Whether it is a failure of the network or of a busy server."""
    if status := status_of(error):
        return status.code in _PASSING_STATUSES
    return isinstance(error, OSError | WrongRowCountError) or _is_named(error, _PASSING_NAMES)


def will_recur(error: BaseException) -> bool:
    """Whether the same call is sure to fail in the same way."""
    if status := status_of(error):
        return status.code < 500 and not may_pass(error)
    return isinstance(error, TypeError | AttributeError | NameError | InputError) and not may_pass(error)


def is_shortage(error: BaseException) -> bool:
    """Whether a quota, memory, a device or a connection was lacking, which an ordinary row is not to blame for."""
    if status := status_of(error):
        return status.code == TOO_MANY_REQUESTS
    return _is_named(error, _RESOURCE_NAMES)


def _is_named(error: BaseException, names: tuple[str, ...]) -> bool:
    return any(name in kind.__name__ for one in causes(error) for kind in type(one).__mro__ for name in names)
