"""Results go to disk as they come, so that an interrupted run can go on where it stopped."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.files.cells import as_json
from fgws_detect.files.stores import atomic_file

from ..engine import AttackResult
from .records import from_record, to_record

_RESTART = "pass --restart to discard it"


class Journal:
    """A JSON Lines file, and beside it, while the run is unfinished, a note of the run's options.

    Both have the permissions of the output `like`, if that exists.
    """

    def __init__(
        self, path: Path, note: Path, options: Mapping[str, Any], *, resume: bool, like: str | None = None
    ) -> None:
        self.path, self._note, self._like = path, note, like
        self._options = json.loads(as_json(options))
        self._started = resume and note.exists() and path.exists()
        if self._started:
            self._check_options()
            self._drop_torn_line()

    def _check_options(self) -> None:
        try:
            before = dict(json.loads(self._note.read_bytes()))
        except (ValueError, TypeError):
            raise InputError(f"{self._note} is damaged, so the run cannot go on: {_RESTART}") from None
        if changed := [name for name, value in self._options.items() if before.get(name, value) != value]:
            option = "--" + changed[0].replace("_", "-")
            raise InputError(
                f"{self.path} holds an unfinished run with another {option}: repeat it, or {_RESTART}"
            )

    def _drop_torn_line(self) -> None:
        with self.path.open("rb") as lines:
            whole = sum(len(line) for line in lines if line.endswith(b"\n"))
        os.truncate(self.path, whole)

    def results(self) -> Iterator[AttackResult]:
        """What this run has written so far."""
        if not self._started:
            return
        with self.path.open("rb") as lines:
            for number, line in enumerate(lines, start=1):
                try:
                    yield from_record(json.loads(line))
                except (ValueError, KeyError, TypeError):
                    raise InputError(f"line {number} of {self.path} is damaged: {_RESTART}") from None

    def append(self, result: AttackResult) -> None:
        self._start()
        with self.path.open("ab") as file:
            file.write(as_json(to_record(result)).encode(errors="backslashreplace") + b"\n")

    def _start(self) -> None:
        """An earlier file of this name lasts until there is a result, so a bad option does not cost it."""
        if not self._started:
            with atomic_file(self.path, like=self._like):
                pass
            with atomic_file(self._note, like=self._like) as note:
                note.write(json.dumps(self._options).encode())
            self._started = True

    def finish(self) -> None:
        self._start()
        self._note.unlink()
