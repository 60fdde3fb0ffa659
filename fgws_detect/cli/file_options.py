"""The options of every command that reads or writes rows.

A command under ``@read_options`` is given ``reading``, a `ReadOptions`, and one under
``@write_options`` is given ``writing``, a `WriteOptions`.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import click

from fgws_detect.files.formats import FORMATS
from fgws_detect.files.records import ReadOptions, WriteOptions

Command = Callable[..., Any]
_FORMAT = click.Choice(FORMATS, case_sensitive=False)

_READ = {
    "text_column": click.option(
        "--text-column", help="The column that holds the text; a.b is a field inside a.  [default: text]"
    ),
    "pair_column": click.option("--pair-column", help="The second text of a sentence pair."),
    "encoding": click.option(
        "--encoding", default="utf-8", show_default=True, help="The input's text encoding."
    ),
    "input_format": click.option(
        "--input-format", type=_FORMAT, help="The input's format, if not that of its extension."
    ),
    "sheet": click.option("--sheet", help="The sheet of a workbook that has several with texts."),
}
_LABEL = {
    "label_column": click.option(
        "--label-column", help="The column that holds the label.  [default: label, if it is there]"
    )
}
_WRITE = {
    "output_format": click.option(
        "--output-format", type=_FORMAT, help="The output's format, if not that of its extension."
    ),
    "exact_csv": click.option(
        "--exact-csv",
        is_flag=True,
        help="Put no apostrophe before CSV cells that a spreadsheet would run as formulas.",
    ),
}


def read_options(command: Command) -> Command:
    """The columns, encoding and format of the input, for a command that uses no labels."""
    return gathered(command, _READ, "reading", _reading)


def labelled_read_options(command: Command) -> Command:
    """The same, with ``--label-column``."""
    return gathered(command, _READ | _LABEL, "reading", _reading)


def write_options(command: Command) -> Command:
    return gathered(command, _WRITE, "writing", _writing)


def _reading(*, input_format: str | None, text_column: str | None, **others: Any) -> ReadOptions:
    named: dict[str, Any] = {} if text_column is None else {"text_column": text_column, "has_header": True}
    return ReadOptions(format=input_format, **others | named)


def _writing(*, output_format: str | None, exact_csv: bool) -> WriteOptions:
    return WriteOptions(format=output_format, exact_csv=exact_csv)


def gathered(
    command: Command, options: Mapping[str, Callable[[Command], Command]], name: str, build: Command
) -> Command:
    """Add ``options`` to ``command``, which gets them as one record called ``name``."""

    @functools.wraps(command)
    def wrapper(*args: Any, **given: Any) -> Any:
        record = build(**{option: given.pop(option) for option in options})
        return command(*args, **given, **{name: record})

    decorated: Command = wrapper
    for option in reversed(list(options.values())):
        decorated = option(decorated)
    return decorated
