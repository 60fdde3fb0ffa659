"""The status and the headers that a client's exception carries. Clients share no base class, and none is imported."""

import time
from collections.abc import Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple

TOO_MANY_REQUESTS = 429

_LONGEST_WAIT = 60.0
_MOST_CAUSES = 8
_GRPC_AS_HTTP = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "OUT_OF_RANGE": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "UNIMPLEMENTED": 404,
    "RESOURCE_EXHAUSTED": TOO_MANY_REQUESTS,
    "ABORTED": 503,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
# AWS sends most of these with status 400. Any code with "Throttl" in it is one too.
_AWS_THROTTLING = (
    "TooManyRequestsException",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "BandwidthLimitExceeded",
    "LimitExceededException",
    "SlowDown",
)


class Status(NamedTuple):
    """A server's refusal, in HTTP's terms."""

    code: int
    name: str
    """As the server's own protocol writes it."""
    headers: Mapping[str, Any]
    """With names in lower case."""

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asked its client to wait, up to a minute."""
        asked = str(self.headers.get("retry-after", ""))
        try:
            if date := parsedate_tz(asked):
                sent = parsedate_tz(str(self.headers.get("date", "")))  # the two clocks may disagree
                seconds = mktime_tz(date) - (mktime_tz(sent) if sent else time.time())
            else:
                seconds = float(asked) if asked else float(self.headers["grpc-retry-pushback-ms"]) / 1000
        except (KeyError, ValueError, OverflowError):
            return None
        return min(seconds, _LONGEST_WAIT) if seconds > 0 else None


def status_of(error: BaseException) -> Status | None:
    """That of the error, or of the one that it was raised from."""
    return next(filter(None, (_aws(one) or _grpc(one) or _http(one) for one in causes(error))), None)


def causes(error: BaseException) -> Iterator[BaseException]:
    """The error, the one that it was raised from, and so on."""
    for _ in range(_MOST_CAUSES):
        yield error
        if error.__cause__ is None:
            return
        error = error.__cause__


def _http(error: BaseException) -> Status | None:
    """requests, httpx and the clients built on them attach the response. urllib's and aiohttp's errors stand for it."""
    for response in (getattr(error, "response", None), error):
        for name in ("status_code", "status"):
            if isinstance(code := getattr(response, name, None), int) and 400 <= code < 600:
                return Status(int(code), str(int(code)), _lowered(getattr(response, "headers", None)))
    return None


def _aws(error: BaseException) -> Status | None:
    response = getattr(error, "response", None)
    if not isinstance(response, Mapping) or not isinstance(fault := response.get("Error"), Mapping):
        return None
    metadata, name = response.get("ResponseMetadata", {}), str(fault.get("Code"))
    # SageMaker answers 424 for whatever its model answered.
    code = int(response.get("OriginalStatusCode") or metadata.get("HTTPStatusCode") or 500)
    is_throttled = "Throttl" in name or name in _AWS_THROTTLING
    return Status(
        TOO_MANY_REQUESTS if is_throttled else code, str(code), _lowered(metadata.get("HTTPHeaders"))
    )


def _grpc(error: Any) -> Status | None:
    if not all(callable(getattr(error, method, None)) for method in ("code", "trailing_metadata")):
        return None
    name = error.code().name
    return Status(_GRPC_AS_HTTP.get(name, 500), name, dict(iter(error.trailing_metadata() or ())))


def _lowered(headers: Any) -> dict[str, Any]:
    return {str(name).lower(): value for name, value in headers.items()} if hasattr(headers, "items") else {}
