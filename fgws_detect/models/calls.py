"""The one place that calls a model: batches, calls in flight, the rate limit, retries and outages."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from numbers import Integral, Real

from fgws_detect.errors import InputError, ModelUnavailableError, summarize
from fgws_detect.text import Text, fields
from fgws_detect.text.samples import with_text

from . import failures
from .answers import Answers

_BATCH_CHARACTERS = 1_000_000
_CANARY_TRIES = 3
_SUSPICIOUS_REFUSALS = 3
_REFUSALS_KEPT = 256
_REFUSAL_SECONDS = 60.0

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
        if self.rate_limit is not None and not (isinstance(self.rate_limit, Real) and self.rate_limit > 0):
            raise InputError(
                f"rate_limit must be a positive number of calls a second, not {self.rate_limit!r}"
            )


class Caller:
    """Gets the answers for any number of texts from a function that answers one batch.

    When a call fails, a canary tells an outage from a bad row: a text that the model is known to answer. If the
    canary fails too, and goes on failing, the model is down. If not, the batch is halved until the row at fault
    stands alone, and the model's own exception is raised.

    Parameters
    ----------
    answer : callable
        From a batch, and whether to be exact, to its `Answers`.
    limits : CallLimits
    batch_size : int
        Applies where `limits` has none.
    is_remote : bool
        Whether a failure of any kind may pass. Otherwise only the network's are tried again.
    canaries : callable
        Gives texts to try while the model has answered none.
    """

    def __init__(
        self,
        answer: Callable[[list[Text], bool], Answers],
        limits: CallLimits,
        *,
        batch_size: int,
        is_remote: bool,
        canaries: Callable[[], Sequence[Text]],
    ) -> None:
        self._answer, self._limits, self._is_remote, self._canaries = answer, limits, is_remote, canaries
        self._batch_size = limits.batch_size or batch_size
        self._in_flight = threading.Semaphore(limits.concurrency) if limits.concurrency else nullcontext()
        self._pacing, self._next_call = threading.Lock(), 0.0
        # Failures are looked into one at a time, so that an outage costs few calls however many are in flight.
        self._recovering = threading.Lock()
        self._outage: tuple[float, Exception] | None = None
        self._answered: Text | None = None
        self._canary_calls = self._refusals_in_a_row = 0
        self._refused: dict[Text, tuple[float, Exception]] = {}

    def run(self, texts: list[Text], exact: bool) -> Answers:
        """The answers for distinct `texts`, in their order."""
        if self._refused:
            self._refuse_again(texts)
        if len(texts) == 1:
            return self._batch(texts, exact)
        lengths = [len(text) if isinstance(text, str) else sum(map(len, text)) for text in texts]
        order = sorted(range(len(texts)), key=lengths.__getitem__)  # a network behind it then pads little
        batches = [[texts[row] for row in rows] for rows in _cut(order, lengths, self._batch_size)]
        if (threads := min(self._limits.concurrency or 1, len(batches))) == 1:
            parts = [self._batch(batch, exact) for batch in batches]
        else:
            with ThreadPoolExecutor(threads) as pool:  # after a failure, `map` cancels what has not begun
                began = time.monotonic()
                parts = list(pool.map(lambda batch: self._batch(batch, exact, began), batches))
        return Answers.join(parts)[sorted(range(len(order)), key=order.__getitem__)]

    def run_sparing_bad_rows(self, texts: list[Text]) -> None:
        """Have every text answered that can be, for what `answer` does on the side."""
        while texts:
            refused = self._refused
            try:
                self.run(texts, False)
                return
            except Exception as error:
                if isinstance(error, ModelUnavailableError) or self._refused is refused:
                    raise
                texts = [text for text in texts if text not in self._refused]

    def _batch(self, batch: list[Text], exact: bool, began: float | None = None) -> Answers:
        began = began or time.monotonic()
        self._stop_if_down(began)
        try:
            return self._call(batch, exact)
        except (ImportError, ModelUnavailableError):
            raise
        except Exception as error:  # the user's model can raise anything
            with self._recovering:
                self._stop_if_down(began)
                try:
                    return self._recover(batch, exact, error)
                except ModelUnavailableError as outage:
                    self._outage = time.monotonic(), outage
                    raise

    def _stop_if_down(self, since: float) -> None:
        if self._outage and self._outage[0] > since:
            raise self._outage[1]

    def _call(self, batch: list[Text], exact: bool, *, is_canary: bool = False) -> Answers:
        with self._in_flight:
            if self._limits.rate_limit:
                with self._pacing:
                    time.sleep(max(0.0, self._next_call - time.monotonic()))
                    self._next_call = time.monotonic() + 1 / self._limits.rate_limit
            answers = self._answer(batch, exact)
        if not is_canary:
            self._answered, self._refusals_in_a_row = batch[0], 0
        return answers

    def _recover(self, batch: list[Text], exact: bool, first: Exception | None = None) -> Answers:
        """`first` is what the batch has raised already. Half of a batch comes without."""
        try:
            return self._retried(batch, exact, first)
        except (ImportError, ModelUnavailableError):
            raise
        except Exception as error:
            is_up = any(self._is_up(batch) for _ in range(_CANARY_TRIES))
            if not is_up or (len(batch) == 1 and failures.is_no_rows_fault(error)):
                raise _outage(error, has_answered=self._answered is not None) from error
            if len(batch) == 1:
                self._remember_refusal(batch[0], error)
                raise
        half = len(batch) // 2
        return Answers.join([self._recover(part, exact) for part in (batch[:half], batch[half:])])

    def _retried(self, batch: list[Text], exact: bool, first: Exception | None) -> Answers:
        import stamina

        def wait(error: BaseException) -> bool | float:
            if not isinstance(error, Exception) or isinstance(error, ImportError | ModelUnavailableError):
                return False
            if seconds := failures.retry_after(error):
                return seconds
            if failures.may_pass(error):
                if first or len(batch) == 1:
                    return True
            elif not self._is_remote or failures.will_recur(error):
                return False
            if not self._is_up(batch):
                return True
            return 0.0 if len(batch) == 1 else False  # for a batch, asking its halves is the next try

        for attempt in stamina.retry_context(
            on=wait,
            attempts=self._limits.retries + 1,
            timeout=None,
            wait_initial=0.1,
            wait_exp_base=2.5,
            wait_jitter=0.1,
            wait_max=30.0,
        ):
            with attempt:
                if first and attempt.num == 1:
                    raise first
                answers = self._call(batch, exact)
        return answers

    def _is_up(self, failed: list[Text]) -> bool:
        self._canary_calls += 1
        if (canary := self._answered) is None:
            untried = [*self._canaries(), failed[0]]
            canary = untried[self._canary_calls % len(untried)]
        elif self._refusals_in_a_row >= _SUSPICIOUS_REFUSALS:
            # A cache in front of a dead model would still know the usual canary.
            sides = [with_text(canary, f"{side} {self._canary_calls}") for side in fields(canary)]
            canary = sides[0] if isinstance(canary, str) else (sides[0], sides[1])
        try:
            self._call([canary], False, is_canary=True)
        except Exception:
            return False
        self._answered = canary if self._answered is None else self._answered
        return True

    def _remember_refusal(self, text: Text, error: Exception) -> None:
        """Whoever asked will come back with parts of the batch, to save the other rows."""
        self._refusals_in_a_row += 1
        kept = list(self._refused.items())[-_REFUSALS_KEPT:]
        self._refused = dict([*kept, (text, (time.monotonic() + _REFUSAL_SECONDS, error))])

    def _refuse_again(self, texts: list[Text]) -> None:
        refused = self._refused
        for until, error in (refused[text] for text in texts if text in refused):
            if time.monotonic() < until:
                raise error.with_traceback(None)


def _cut(order: list[int], lengths: list[int], most_rows: int) -> Iterator[list[int]]:
    """Batches of row numbers, which are in order of rising length."""
    start = 0
    while start < len(order):
        rows = order[start : start + most_rows]
        while len(rows) > 1 and sum(map(lengths.__getitem__, rows)) > _BATCH_CHARACTERS:
            rows = rows[: len(rows) // 2]
        yield rows
        start += len(rows)


def _outage(error: Exception, *, has_answered: bool) -> ModelUnavailableError:
    if isinstance(error, InputError) and not has_answered:
        return failures.UnusableModelError(str(error))
    return ModelUnavailableError(f"the model is not answering ({summarize(error)})")
