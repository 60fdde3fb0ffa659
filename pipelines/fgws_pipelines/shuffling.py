"""A stage of the matching, in Beam."""

from typing import Any

import apache_beam as beam

from .matching import Stage


class Shuffle(beam.PTransform):
    """Its input is a tuple of collections of messages. It starts when all of them are complete."""

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage.name.title())
        self._name, self._run = stage.name, stage.run

    def expand(self, sources: Any) -> Any:
        own = [one | f"From {at}" >> beam.FlatMap(_keyed, self._name) for at, one in enumerate(sources)]
        run = self._run
        return own | beam.Flatten() | beam.GroupByKey() | "Run" >> beam.FlatMap(lambda group: run(*group))


def shuffled(stage: Stage) -> Any:
    return stage.sources | Shuffle(stage)


def _keyed(message: Any, name: str) -> list[tuple[int, bytes]]:
    return [message[1:]] if message[0] == name else []
