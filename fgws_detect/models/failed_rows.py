"""Finding the rows that fail, and saying what happened without quoting them."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from fgws_detect.errors import FGWSError, kind_of

from .failures import RUN_FAILURES
from .statuses import causes, status_of

Row = TypeVar("Row")
Result = TypeVar("Result")

_MARK = "_fgws_refusal"
_BEFORE_QUOTATION = re.compile(r" (?=['\"]|\(\w+[:)])")
_LONGEST_DETAIL = 300


@dataclass(frozen=True)
class RowFailure:
    """Stands in the place of a row's result."""

    error: Exception

    @property
    def message(self) -> str:
        """One line, for the row's own record. After its first colon it may quote the row."""
        if isinstance(self.error, FGWSError):
            head, colon, rest = str(self.error).partition(": ")
            return _BEFORE_QUOTATION.sub(": ", head, count=1) + colon + rest
        status, details = status_of(self.error), getattr(self.error, "details", None)
        said = str(
            details() if status and callable(details) else self.error
        )  # gRPC's first line says nothing
        kind = type(self.error).__name__ + (f" (status {status.name})" if status else "")
        return f"{kind}: {next(iter(said.strip().splitlines()), '')[:_LONGEST_DETAIL]}".removesuffix(": ")

    @property
    def kind(self) -> str:
        """What a log may say of it."""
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


@dataclass
class _Refusal:
    text_hash: int
    row: int | None = None


def mark_refusal(error: Exception, text: Any) -> None:
    """Note that a model raised this for `text`. It stays the model's own exception, for a program to catch."""
    vars(error)[_MARK] = _Refusal(hash(text))


@contextmanager
def naming_rows(rows: Iterable[tuple[int, Any]]) -> Iterator[None]:
    """If the model refuses one of these numbered texts within the block, `refusal_line` gives its number."""
    try:
        yield
    except Exception as error:
        if refusal := vars(error).get(_MARK):
            same = (
                at for at, text in rows if isinstance(text, str | tuple) and hash(text) == refusal.text_hash
            )
            refusal.row = next(same, None)
        raise


def refusal_line(error: BaseException) -> str | None:
    """What to print in the place of a model's exception, or None if this is another."""
    for one in [error] if isinstance(error, FGWSError) else causes(error):
        if isinstance(one, Exception) and (refusal := vars(one).get(_MARK)):
            place = "a text" if refusal.row is None else f"row {refusal.row}"
            return f"the model failed on {place}: {RowFailure(one).kind}"
    return None
