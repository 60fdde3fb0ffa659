"""Times and durations, as whole microseconds."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from fgws_detect.errors import InputError

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])")
_MICROSECOND, _EPOCH, _LONGEST = (
    timedelta(microseconds=1),
    datetime.fromtimestamp(0, UTC),
    timedelta(days=36_500),
)


def duration(keep: str | timedelta) -> int:
    """Of "90s", "30m", "12h", "7d", "2w" or a `timedelta`.

    Examples
    --------
    >>> duration("1.5m")
    90000000
    """
    span: Any = keep
    if isinstance(keep, str) and (parts := _DURATION.fullmatch(keep.strip().lower())):
        span = min(float(parts[1]), _LONGEST / (unit := timedelta(**{_UNITS[parts[2]]: 1}))) * unit
    if not isinstance(span, timedelta) or span < _MICROSECOND:
        raise InputError(f"keep must be a time above 0 such as 30m, 12h or 7d; got {keep!r}")
    return min(span, _LONGEST) // _MICROSECOND


def now() -> int:
    return (datetime.now(UTC) - _EPOCH) // _MICROSECOND


def time_of(cell: Any) -> int | None:
    """Of a date and time, in UTC unless it says otherwise, or of seconds or milliseconds since 1970.

    Any other cell gives None.

    Examples
    --------
    >>> time_of("1970-01-01 01:00:02+01:00"), time_of(2), time_of("3/4/2026")
    (2000000, 2000000, None)
    """
    try:
        when = _parser().validate_python(cell.strip() if isinstance(cell, str) else cell)
        return int((when.replace(tzinfo=when.tzinfo or UTC) - _EPOCH) // _MICROSECOND)
    except (ValueError, TypeError):
        return None


@cache
def _parser() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(datetime)
