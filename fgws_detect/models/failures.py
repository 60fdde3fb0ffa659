"""What a model's exception means, and which row is at fault.

An exception is judged by its type and its status alone. Its message may quote the row, which an attacker wrote.
"""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from fgws_detect.errors import FGWSError, InputError, ModelUnavailableError, kind_of

Row = TypeVar("Row")
Result = TypeVar("Result")

RUN_FAILURES = (ImportError, ModelUnavailableError)
"""What is neither tried again nor blamed on a row."""

_THROTTLED = 429
_TRANSIENT_STATUSES = (408, _THROTTLED, 502, 503, 504, 529)
_TRANSIENT_NAMES = ("Timeout", "Connect", "Transport", "RateLimit", "Unavailable")
_SHORTAGE_NAMES = ("MemoryError", "ResourceExhausted", "AcceleratorError", "ConnectionRefusedError")
_GRPC_AS_HTTP = {
    400: ("INVALID_ARGUMENT", "FAILED_PRECONDITION", "OUT_OF_RANGE"),
    403: ("UNAUTHENTICATED", "PERMISSION_DENIED"),
    404: ("NOT_FOUND", "UNIMPLEMENTED"),
    _THROTTLED: ("RESOURCE_EXHAUSTED",),
    503: ("ABORTED", "UNAVAILABLE", "DEADLINE_EXCEEDED"),
}
# AWS sends most of these codes with status 400.
_AWS_THROTTLING = re.compile(
    "Throttl|^(TooManyRequests|ProvisionedThroughputExceeded|LimitExceeded)Exception$"
    "|^(RequestLimitExceeded|BandwidthLimitExceeded|SlowDown)$"
)
_BEFORE_QUOTATION = re.compile(r" (?=['\"]|\(\w+[:)])")
_LONGEST_DETAIL = 300
_LONGEST_WAIT = 60.0
_MOST_CAUSES = 8
_REFUSED_TEXT, _REFUSED_ROW = "_fgws_text_hash", "_fgws_row"


class WrongRowCountError(InputError):
    """The model answered for more or fewer texts than it was given."""


class UnusableModelError(InputError, ModelUnavailableError):
    """The model answers, but never in a form that can be read."""


@dataclass(frozen=True)
class RowFailure:
    """The exception that a row raised, given in place of its result."""

    error: Exception

    @property
    def message(self) -> str:
        """One line, for the row's own record. After its first colon it may quote the row."""
        if isinstance(self.error, FGWSError):
            head, colon, rest = str(self.error).partition(": ")
            return _BEFORE_QUOTATION.sub(": ", head, count=1) + colon + rest
        # The first line of a gRPC error says nothing, so its `details` are taken.
        status, details = _status(self.error), getattr(self.error, "details", None)
        said = str(details() if status and callable(details) else self.error)
        kind = type(self.error).__name__ + (f" (status {status.name})" if status else "")
        return f"{kind}: {next(iter(said.strip().splitlines()), '')[:_LONGEST_DETAIL]}".removesuffix(": ")

    @property
    def kind(self) -> str:
        """The part of `message` that cannot quote the row, and so may be logged."""
        return kind_of(self.message)


def in_halves(work: Callable[[list[Row]], Result], rows: list[Row]) -> Iterator[Result | RowFailure]:
    """The result of `work` for all the rows or, if it raises, for each half, down to the rows at fault."""
    result: Result | RowFailure
    try:
        result = work(rows)
    except RUN_FAILURES:
        raise
    except Exception as error:  # the user's model can raise anything
        result = RowFailure(error)
    if isinstance(result, RowFailure) and (half := len(rows) // 2):
        yield from in_halves(work, rows[:half])
        yield from in_halves(work, rows[half:])
    else:
        yield result


def is_transient(error: BaseException) -> bool:
    """Whether it is a failure of the network or of a busy server."""
    if status := _status(error):
        return status.code in _TRANSIENT_STATUSES
    return isinstance(error, OSError | WrongRowCountError) or _is_named(error, _TRANSIENT_NAMES)


def will_recur(error: BaseException) -> bool:
    """Whether an error that is not transient is sure to come again on the same call."""
    if status := _status(error):
        return status.code < 500
    return isinstance(error, TypeError | AttributeError | NameError | InputError)


def is_shortage(error: BaseException) -> bool:
    """Whether a quota, memory, a device or a connection was lacking, which an ordinary row is not to blame for."""
    return status.code == _THROTTLED if (status := _status(error)) else _is_named(error, _SHORTAGE_NAMES)


def retry_after(error: BaseException) -> float | None:
    """The seconds that the server asked its client to wait, up to a minute."""
    from email.utils import mktime_tz, parsedate_tz

    given = status.headers if (status := _status(error)) else None
    headers = {str(name).lower(): value for name, value in getattr(given, "items", tuple)()}
    asked = str(headers.get("retry-after", ""))
    try:
        if date := parsedate_tz(asked):
            sent = parsedate_tz(str(headers.get("date", "")))  # the two clocks may disagree
            seconds = mktime_tz(date) - (mktime_tz(sent) if sent else time.time())
        else:
            seconds = float(asked) if asked else float(headers["grpc-retry-pushback-ms"]) / 1000
    except (KeyError, ValueError, OverflowError):
        return None
    return min(seconds, _LONGEST_WAIT) if seconds > 0 else None


def mark_refusal(error: Exception, text: Any) -> None:
    """Note that a model raised this for `text`. It stays the model's own exception, for a program to catch."""
    vars(error).update({_REFUSED_TEXT: hash(text), _REFUSED_ROW: None})


@contextmanager
def naming_rows(rows: Iterable[tuple[int, Any]]) -> Iterator[None]:
    """If the model refuses one of these numbered texts within the block, `refusal_line` gives its number."""
    try:
        yield
    except Exception as error:
        if (refused := vars(error).get(_REFUSED_TEXT)) is not None:
            same = (at for at, text in rows if isinstance(text, str | tuple) and hash(text) == refused)
            vars(error)[_REFUSED_ROW] = next(same, None)
        raise


def refusal_line(error: BaseException) -> str | None:
    """One line to print for an exception that `mark_refusal` marked. None for any other."""
    for one in [error] if isinstance(error, FGWSError) else _causes(error):
        if isinstance(one, Exception) and _REFUSED_TEXT in vars(one):
            place = "a text" if (row := vars(one)[_REFUSED_ROW]) is None else f"row {row}"
            return f"the model failed on {place}: {RowFailure(one).kind}"
    return None


class _Status(NamedTuple):
    code: int
    """In HTTP's terms."""
    name: str
    """As the server's own protocol writes it."""
    headers: Any


def _status(error: BaseException) -> _Status | None:
    """The status in a client's exception or in its causes. Clients are known by their attributes, not imported."""
    for one in _causes(error):
        response = getattr(one, "response", None)
        if isinstance(response, Mapping) and isinstance(fault := response.get("Error"), Mapping):  # boto3
            metadata = response.get("ResponseMetadata", {})
            # SageMaker answers 424 for whatever its model answered.
            code = int(response.get("OriginalStatusCode") or metadata.get("HTTPStatusCode") or 500)
            is_throttled = _AWS_THROTTLING.search(str(fault.get("Code")))
            return _Status(_THROTTLED if is_throttled else code, str(code), metadata.get("HTTPHeaders"))
        if all(callable(getattr(one, method, None)) for method in ("code", "trailing_metadata")):  # gRPC
            name = one.code().name
            code = next((code for code, names in _GRPC_AS_HTTP.items() if name in names), 500)
            return _Status(code, name, dict(iter(one.trailing_metadata() or ())))
        # requests and httpx attach the response. urllib's and aiohttp's errors have the status themselves.
        for holder in (response, one):
            for number in (getattr(holder, "status_code", None), getattr(holder, "status", None)):
                if isinstance(number, int) and 400 <= number < 600:
                    return _Status(int(number), str(int(number)), getattr(holder, "headers", None))
    return None


def _causes(error: BaseException) -> list[Any]:
    """The error, the one that it was raised from, and so on."""
    chain = [error]
    while len(chain) < _MOST_CAUSES and (cause := chain[-1].__cause__) is not None:
        chain.append(cause)
    return chain


def _is_named(error: BaseException, names: tuple[str, ...]) -> bool:
    kinds = (kind.__name__ for one in _causes(error) for kind in type(one).__mro__)
    return any(name in kind for kind in kinds for name in names)
