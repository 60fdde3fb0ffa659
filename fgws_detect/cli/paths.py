"""What each path of a command is, as the type of its parameter.

A `Command` checks them all together before it runs, so a new option needs only ``type=paths.NEW_FILE`` or the like.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from fgws_detect.errors import InputError
from fgws_detect.files import stores
from fgws_detect.files.overlap import Input, Output, refuse_overlap


class PathType(click.types.StringParamType):
    """`places` gives what a run reads and writes, from the parameter's name, its value and the stores."""

    def __init__(self, places: Callable[[str, str, stores.StoreOf], Iterable[Input | Output]]) -> None:
        self.places = places


def _existing(name: str, path: str, _: object) -> Iterator[Input]:
    if not os.path.exists(path):
        raise InputError(f"there is nothing at {path}, which {name} names")
    yield Input(name, path)


def _model(name: str, source: str, _: object = None) -> Iterator[Input]:
    yield Input(name, source)
    if not stores.is_local(source):
        return
    if ":" in source:
        yield Input(name, os.path.join(*source.partition(":")[0].split(".")) + ".py")
    if source.lower().endswith(".onnx"):
        graph = Path(stores.absolute(source))
        yield from (Input(name, f"{graph}{suffix}") for suffix in (".data", "_data"))
        for file in ("tokenizer.json", "tokenizer_config.json", "config.json"):
            yield from (Input(name, str(folder / file)) for folder in graph.parents[:2])


def _detector(name: str, folder: str, store_of: stores.StoreOf) -> Iterator[Input]:
    from fgws_detect.saved.folder import MANIFEST

    yield Input(name, folder)
    try:
        with store_of(folder).read(stores.join(stores.absolute(folder), MANIFEST)) as manifest:
            source = json.loads(manifest.read())["model"]["source"]
    except (InputError, ValueError, LookupError, TypeError):
        return  # Opening the detector says what is wrong with it.
    if isinstance(source, str):
        yield from _model(f"the model of {name},", source)


def _new_detector(name: str, folder: str, _: object) -> Iterator[Output]:
    from fgws_detect.saved.folder import ARRAYS, MANIFEST, STATE

    yield Output(name, folder, [MANIFEST, STATE, ARRAYS])


ROWS = PathType(lambda name, path, _: [Input(name, path, rows=True)])
"""A file, folder or glob for `open_table` or `read_texts`."""
READ = PathType(lambda name, path, _: [Input(name, path)])
"""Any other file or folder that is read."""
EXISTING = PathType(_existing)
"""The same, refused here if it is not on this machine."""
MODEL = PathType(_model)
"""A model's name, file, folder or module."""
DETECTOR = PathType(_detector)
"""A saved detector, and so the model that it names."""
NEW_FILE = PathType(lambda name, path, _: [Output(name, path)])
NEW_DETECTOR = PathType(_new_detector)
MEMORY = PathType(lambda name, path, _: [Output(name, path, ["memory.json", "*.arrow"])])


def check(
    context: click.Context, *others: Input | Output, store_of: stores.StoreOf = stores.store_of
) -> None:
    """Refuse a run whose outputs overlap its inputs or each other. `others` are places that no type declares."""
    places = list(others)
    for parameter in context.command.params:
        if isinstance(parameter.type, PathType) and (given := context.params[str(parameter.name)]):
            name = parameter.opts[0] if isinstance(parameter, click.Option) else parameter.human_readable_name
            for value in given if isinstance(given, tuple) else [given]:
                places += parameter.type.places(name, value, store_of)
    refuse_overlap(
        [place for place in places if isinstance(place, Input)],
        [place for place in places if isinstance(place, Output)],
    )


class Command(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        check(ctx)
        return super().invoke(ctx)
