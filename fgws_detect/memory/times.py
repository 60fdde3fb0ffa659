"""Times and durations, as whole microseconds."""

import re
import warnings
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from fgws_detect.errors import InputError

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])")
_FOR_MACHINES = re.compile(r"-?\d+(?:\.\d+)?|\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+(?:Z|[+-][\d:]{4,5})?)?")
_LONGEST_TIME = 100  # characters
_MICROSECOND, _LONGEST = timedelta(microseconds=1), timedelta(days=36_500)
_EPOCH = datetime.fromtimestamp(0, UTC)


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

    Any other cell gives None, and so does a date whose day and month could be either way round.

    Examples
    --------
    >>> time_of("1970-01-01 01:00:02+01:00"), time_of(2), time_of("1 Jan 1970 00:00:02"), time_of("3/4/2026")
    (2000000, 2000000, 2000000, None)
    """
    try:
        is_spelt_out = isinstance(cell, str) and not _FOR_MACHINES.fullmatch(cell := cell.strip())
        when = _as_people_write(cell) if is_spelt_out else _parser().validate_python(cell)
        return int((when.replace(tzinfo=when.tzinfo or UTC) - _EPOCH) // _MICROSECOND)
    except (ValueError, TypeError, OverflowError, Warning):
        return None


def _as_people_write(text: str) -> datetime:
    """It must give the same time whichever way it is read, and leave out no part of the date."""
    from dateutil.parser import parse

    is_dotted, starts_with_year = bool(re.match(r"\d\d?\.", text)), text[:4].isdigit()
    with warnings.catch_warnings(action="error"):  # of a zone that it does not know
        first = parse(text[:_LONGEST_TIME], default=datetime(2000, 1, 1), dayfirst=is_dotted)
        second = parse(text[:_LONGEST_TIME], default=datetime(2004, 3, 3), dayfirst=not starts_with_year)
    if first != second:
        raise ValueError(text)
    return first


@cache
def _parser() -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(datetime)
