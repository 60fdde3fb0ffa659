"""The job's ``--memory``."""

import pickle
from typing import Any

from fgws_detect.memory import times
from fgws_detect.memory.segments import Segment
from fgws_detect.reporting.scoring import Remembering

from .. import storage
from ..matching import Matching
from .staging import Staging

_LONGEST_CONTENT = 16_384


class StagedMatching(Matching):
    """The new rows wait in the staging folder until the output is published.

    One machine's runner holds each shuffle in the launcher. If this `spills`, long messages are only a file's name.
    """

    def __init__(self, remembering: Remembering, staging: Staging, *, spills: bool) -> None:
        super().__init__(remembering, storage.store_of, started=times.now())
        self._staging, self._spills = staging, spills

    def _packed(self, content: Any) -> bytes:
        if len(packed := pickle.dumps(content)) <= _LONGEST_CONTENT or not self._spills:
            return packed
        with self._staging.create(path := self._staging.new_shard()) as stream:
            stream.write(packed)
        return pickle.dumps(path)

    def _unpacked(self, content: bytes) -> Any:
        return self._staging.get(found) if isinstance(found := pickle.loads(content), str) else found

    def _run(self, *arguments: Any) -> Any:
        with self._staging.noting_errors():
            yield from super()._run(*arguments)

    def store(self, segments: list[Segment], serial: int) -> None:
        self._staging.put(self._staging.new_rows, (segments, serial))

    def commit(self, _: object) -> None:
        with self._staging.noting_errors():
            super().store(*self._staging.get(self._staging.new_rows))
