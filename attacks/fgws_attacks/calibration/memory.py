"""A model that never answers the same text twice, counts what it is asked, and can keep its answers on disk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path

import numpy as np

from fgws_detect.detectors.clean_sample import RecallCollapseError
from fgws_detect.errors import InputError, ModelUnavailableError
from fgws_detect.models import Answers, Model
from fgws_detect.models.wrapper import ModelWrapper
from fgws_detect.text import Text

_KEY_BYTES = 16
_SIGNATURE = b"fgws-detect answers 1\n"
_AT_ONCE = 1024  # the most answers that an interruption loses
_CHECKED = 8


class BudgetSpent(ModelUnavailableError):
    """Like an outage, it is no single row's fault, and so ends all the searches under way."""


class RememberingModel(ModelWrapper):
    """Calibration is deterministic, so with the answers of an interrupted run it soon stands where that stopped.

    The file holds hashes of the texts, and no text.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.precision = "full"  # each answer is settled once, so a success needs no slow second look
        width = model.outcome_count
        self._dtype = np.dtype(
            [("log_probs", "<f8", (width,)), ("scores", "<f8", (width,)), ("holds", "?", (width,))]
        )
        self._records: dict[bytes, bytes] = {}
        self._seen: set[bytes] = set()
        self._path: Path | None = None
        self._limit = float("inf")
        self.spent = 0
        """Distinct texts so far. Those that an earlier run paid for count, so that both runs stop at one place."""
        self.resumed = 0
        """Answers that were read from the file."""

    def keep_in(self, path: Path, sample: list[Text]) -> None:
        """Take up the answers in `path` if this model gave them, as the first texts of `sample` show."""
        size, now = _KEY_BYTES + self._dtype.itemsize, self.ask(sample[:_CHECKED])
        try:
            stored = path.read_bytes() if path.exists() else b""
            if not _SIGNATURE.startswith(stored[: len(_SIGNATURE)]):
                raise InputError(f"{path} is not a calibration's checkpoint, and is left as it is")
            starts = range(len(_SIGNATURE), len(stored) - size + 1, size)
            records = {stored[at : at + _KEY_BYTES]: stored[at + _KEY_BYTES : at + size] for at in starts}
            if self._records.keys() <= records.keys() and self._agree(now, records, sample[:_CHECKED]):
                self._records, self.resumed = records, len(records)
                os.truncate(path, starts[-1] + size)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)
                path.write_bytes(_SIGNATURE + _joined(self._records))
        except OSError as error:
            raise InputError(f"cannot keep a checkpoint in {path} ({error.strerror})") from error
        self._path = path

    @contextmanager
    def checkpointed(self, path: str | os.PathLike[str] | None, sample: list[Text]) -> Iterator[None]:
        """The file outlasts an interruption. It goes when the block ends well, or a first run's input is refused."""
        if path is not None:
            self.keep_in(Path(path), sample)
        is_over = False
        try:
            yield
            is_over = True
        except InputError as error:
            # After a collapse the run is repeated with labels, and needs the same answers.
            is_over = not (self.resumed or isinstance(error, RecallCollapseError))
            raise
        finally:
            if self._path and is_over:
                self._path.unlink(missing_ok=True)

    @contextmanager
    def limited_to(self, queries: int) -> Iterator[None]:
        """Within the block, a request that would go beyond so many more texts raises `BudgetSpent`."""
        self._limit = self.spent + queries
        try:
            yield
        finally:
            self._limit = float("inf")

    @property
    def remaining(self) -> float:
        return self._limit - self.spent

    def charge(self, queries: int) -> None:
        if queries > self.remaining:
            raise BudgetSpent("the queries for attacks are spent")
        self.spent += queries

    def _answers(self, texts: list[Text], exact: bool) -> Answers:
        keys = list(map(_key, texts))
        self.charge(len(set(keys) - self._seen))
        self._seen.update(keys)
        new = [row for row, key in enumerate(keys) if key not in self._records]
        for start in range(0, len(new), _AT_ONCE):
            rows = new[start : start + _AT_ONCE]
            answers, table = self.model.decide([texts[row] for row in rows]), np.empty(len(rows), self._dtype)
            table["log_probs"], table["scores"], table["holds"] = (
                answers.log_probs,
                answers.scores,
                answers.holds,
            )
            records = {keys[row]: record.tobytes() for row, record in zip(rows, table, strict=True)}
            self._records |= records
            if self._path:
                with self._path.open("ab") as file:
                    file.write(_joined(records))
        return self._read(self._records, keys)

    def _read(self, records: dict[bytes, bytes], keys: list[bytes]) -> Answers:
        table = np.frombuffer(b"".join(map(records.__getitem__, keys)), self._dtype)
        return Answers(
            table["log_probs"].copy(), table["scores"].copy(), table["holds"].copy(), self.multi_label
        )

    def _agree(self, now: Answers, records: dict[bytes, bytes], texts: list[Text]) -> bool:
        before = self._read(records, list(map(_key, texts)))
        return np.allclose(before.scores, now.scores, rtol=0, atol=3 * self.tolerance)


def _key(text: Text) -> bytes:
    return blake2b(ascii(text).encode(), digest_size=_KEY_BYTES).digest()


def _joined(records: dict[bytes, bytes]) -> bytes:
    return b"".join(key + record for key, record in records.items())
