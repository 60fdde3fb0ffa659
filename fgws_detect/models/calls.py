"""The one place that calls a model: batches, calls in flight, the rate limit, retries and outages."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from fgws_detect.errors import InputError, ModelUnavailableError
from fgws_detect.text import Text, fields
from fgws_detect.text.samples import characters_in, lengths_of, with_text

from . import failures
from .answers import Answers
from .failures import RowFailure

if TYPE_CHECKING:
    from .base import Model

_BATCH_CHARACTERS = 1_000_000
_CANARY_TRIES = 3
_SUSPICIOUS_REFUSALS = 3
_REFUSALS_KEPT = 256
_REFUSAL_SECONDS = 60.0
_WAITS: dict[str, Any] = {"wait_initial": 0.1, "wait_exp_base": 2.5, "wait_jitter": 0.1, "wait_max": 30.0}
_LONG_TEXT = 10_000
"""A text longer than this, and than any call answered so far, is itself blamed when a quota or memory runs out."""

# Otherwise Python prints the bare name of stamina's event for every retry.
logging.getLogger("stamina").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class CallLimits:
    """How hard a model may be driven. `as_model` describes the fields."""

    batch_size: int | None = None
    concurrency: int | None = None
    rate_limit: float | None = None
    retries: int = 5

    def __post_init__(self) -> None:
        for name, least in (("batch_size", 1), ("concurrency", 1), ("retries", 0)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}")
        if (rate := self.rate_limit) is not None and not (isinstance(rate, Real) and rate > 0):
            raise InputError(f"rate_limit must be a positive number of calls a second, not {rate!r}")


class _CallFailedError(Exception):
    """Raised to stamina in the place of the model's exception, which it would log and which may quote a row."""


class Caller:
    """Gets a model's answers for any number of texts, from a function that answers one batch.

    When a call keeps failing, the model is asked about a canary: a text that it is known to answer. If that fails
    several times too, the model is down. Otherwise the batch is halved until the row at fault stands alone, and the
    model's own exception is raised.
    """

    def __init__(self, model: "Model", answer: Callable[[list[Text], bool], Answers]) -> None:
        self._model, self._answer, self._limits = model, answer, model.limits
        threads = model.limits.concurrency if model._takes_threads else None
        self._threads = threads or 1
        self._in_flight = threading.Semaphore(threads) if threads else nullcontext()
        self._pacing, self._next_call = threading.Lock(), 0.0
        # Failures are looked into one at a time, so that an outage costs few calls however many are in flight.
        self._recovering = threading.Lock()
        self._outage: tuple[float, Exception] | None = None
        self._canary: Text | None = None
        self._canary_calls = self._refusals_in_a_row = self._largest_call = 0
        self._refused: dict[Text, tuple[float, Exception]] = {}

    def run(self, texts: list[Text], exact: bool) -> Answers:
        """The answers for distinct `texts`, in their order."""
        if refused := self._refused:
            for until, error in (refused[text] for text in texts if text in refused):
                if time.monotonic() < until:
                    raise error.with_traceback(None)
        batches, began = _cut(texts, self._limits.batch_size or self._model._batch_size), time.monotonic()
        if self._threads == 1:
            return Answers.join([self._batch(batch, exact, time.monotonic()) for batch in batches])
        pool = ThreadPoolExecutor(self._threads)
        try:
            return Answers.join(list(pool.map(lambda batch: self._batch(batch, exact, began), batches)))
        finally:
            close_pool(pool)

    def _batch(self, batch: list[Text], exact: bool, began: float) -> Answers:
        self._stop_if_down(began)
        if isinstance(first := self._try(batch, exact), Answers):
            return first
        with self._recovering:
            self._stop_if_down(began)
            parts = []
            try:
                for part in failures.in_halves(lambda some: self._recover(some, exact, first, batch), batch):
                    if isinstance(part, RowFailure):
                        raise part.error
                    parts.append(part)
            except ModelUnavailableError as outage:
                self._outage = time.monotonic(), outage
                raise
        return Answers.join(parts)

    def _stop_if_down(self, since: float) -> None:
        if self._outage and self._outage[0] > since:
            raise self._outage[1]

    def _try(self, batch: list[Text], exact: bool, *, is_canary: bool = False) -> Answers | RowFailure:
        """One call. Its failure is returned and not raised, so that no later traceback shows it as its context."""
        with self._in_flight:
            if self._limits.rate_limit:
                with self._pacing:
                    time.sleep(max(0.0, self._next_call - time.monotonic()))
                    self._next_call = time.monotonic() + 1 / self._limits.rate_limit
            try:
                answers = self._answer(batch, exact)
            except Exception as error:  # the user's model can raise anything
                if isinstance(error, failures.RUN_FAILURES) and not is_canary:
                    raise
                return RowFailure(error)
        if not is_canary:
            self._canary, self._refusals_in_a_row = batch[0], 0
            self._largest_call = max(self._largest_call, sum(lengths_of(batch)))
        return answers

    def _recover(self, part: list[Text], exact: bool, first: RowFailure, whole: list[Text]) -> Answers:
        """Answer a part of the batch `whole`, whose `first` call failed, or raise the model's error or an outage."""
        if isinstance(outcome := self._retried(part, exact, first if part is whole else None), Answers):
            return outcome
        if not any(self._is_up(part) for _ in range(_CANARY_TRIES)):
            raise self._outage_error(outcome, whole)
        if len(part) == 1:
            is_ordinary = characters_in(part[0]) <= max(_LONG_TEXT, self._largest_call)
            if is_ordinary and failures.is_shortage(outcome.error):
                raise self._outage_error(outcome, whole)
            self._remember_refusal(part[0], outcome.error)
        raise outcome.error

    def _retried(self, batch: list[Text], exact: bool, first: RowFailure | None) -> Answers | RowFailure:
        """Call until it works or the retries are spent. `first` is the failed first try, if one was made already."""
        import stamina

        def wait(raised: BaseException) -> bool | float:
            """Whether to try again, or after how many seconds."""
            if not isinstance(raised, _CallFailedError) or isinstance(outcome, Answers):
                return False
            if seconds := failures.retry_after(error := outcome.error):
                return seconds
            if failures.is_transient(error):
                if first or len(batch) == 1:
                    return True
            elif not self._model._is_remote or failures.will_recur(error):
                return False
            if not self._is_up(batch):
                return True
            return 0.0 if len(batch) == 1 else False  # a larger batch is tried again in halves

        with suppress(_CallFailedError):
            for attempt in stamina.retry_context(wait, self._limits.retries + 1, timeout=None, **_WAITS):
                with attempt:
                    outcome = first if first and attempt.num == 1 else self._try(batch, exact)
                    if isinstance(outcome, RowFailure):
                        raise _CallFailedError(outcome.kind)
        return outcome

    @property
    def _own_texts(self) -> list[Text]:
        return self._model.probe_texts(["text", ("text", "text")])

    def _is_up(self, failed: list[Text]) -> bool:
        self._canary_calls += 1
        if (canary := self._canary) is None:
            untried = [*self._own_texts, failed[0]]
            canary = untried[self._canary_calls % len(untried)]
        elif self._refusals_in_a_row >= _SUSPICIOUS_REFUSALS:
            # A cache in front of a dead model would still know the usual canary.
            sides = [with_text(canary, f"{side} {self._canary_calls}") for side in fields(canary)]
            canary = sides[0] if isinstance(canary, str) else (sides[0], sides[1])
        if isinstance(self._try([canary], False, is_canary=True), RowFailure):
            return False
        if self._canary is None:
            self._canary = canary
        return True

    def _outage_error(self, failure: RowFailure, batch: list[Text]) -> ModelUnavailableError:
        """It quotes the model's message only if a text of ours gets the same error, so that it gives no row away."""
        said, cause = failure.kind, None
        own = self._own_texts[0 if isinstance(batch[0], str) else 1]
        if said != failure.message and not getattr(own, "cells", None):  # a frame's cells may be a real row's
            again = self._try([own], False, is_canary=True)
            if (
                isinstance(again, RowFailure)
                and type(again.error) is type(failure.error)
                and not _quotes(str(again.error), batch)
            ):
                said, cause = again.message, again.error
        outage = ModelUnavailableError(f"the model is not answering ({said})")
        if isinstance(failure.error, InputError) and self._canary is None:
            outage = failures.UnusableModelError(said)
        outage.__cause__ = cause  # setting it also hides `__context__`, which may quote a row
        return outage

    def _remember_refusal(self, text: Text, error: Exception) -> None:
        """`try_each` will ask again for halves of the batch. Those with this text then fail without a call."""
        self._refusals_in_a_row += 1
        failures.mark_refusal(error, text)
        kept, room = {text: (time.monotonic() + _REFUSAL_SECONDS, error)}, _BATCH_CHARACTERS
        for older, refusal in list(self._refused.items())[:_REFUSALS_KEPT]:
            if (room := room - characters_in(older)) > 0:
                kept.setdefault(older, refusal)
        self._refused = kept


def close_pool(pool: ThreadPoolExecutor) -> None:
    """Drop the calls that have not begun. An interrupt does not wait for the others, as they may hang."""
    pool.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt), cancel_futures=True)


def _quotes(message: str, texts: list[Text]) -> bool:
    """Even the error for a text of ours can quote a row: a server may merge requests, or repeat an earlier error."""
    return any(len(side) > 4 and side[:20] in message for text in texts for side in fields(text))


def _cut(texts: list[Text], most_rows: int) -> Iterator[list[Text]]:
    start = 0
    while start < len(texts):
        batch = texts[start : start + most_rows]
        while len(batch) > 1 and sum(lengths_of(batch)) > _BATCH_CHARACTERS:
            batch = batch[: len(batch) // 2]
        yield batch
        start += len(batch)
