"""The options that several commands share. Those that belong together reach a command as one argument."""

import functools
from collections.abc import Callable
from typing import Any

import click

from fgws_detect.detector_source import GUARD_CHOICES, DetectorSource, guard_parameters
from fgws_detect.files import ReadOptions, WriteOptions
from fgws_detect.files.formats import FORMATS

from . import paths

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

MODEL_FORMS = "a Hugging Face name or folder, an ONNX folder, a .joblib or .skops file, or module:callable"
_COUNT, _SHARE = click.IntRange(min=1), click.FloatRange(0, 1)
_FORMAT = click.Choice(FORMATS, case_sensitive=False)


def stacked(*options: Decorator) -> Decorator:
    """One decorator for these, as if they were written one under another."""
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def gathered(name: str, build: Callable[..., Any], *options: Decorator) -> Decorator:
    """Adds `options` to a command. In their place it gets the argument `name`, which `build` makes of them."""
    keys = [option.name for option in click.command()(stacked(*options)(lambda: None)).params]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**given: Any) -> Any:
            record = build(**{key: given.pop(key) for key in keys if key})
            return command(**given, **{name: record})

        return stacked(*options)(gather)

    return decorate


def only_given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value or (name, value) == ("retries", 0)}


def _reading(*, input_format: str | None, text_column: str | None, **others: Any) -> ReadOptions:
    named: dict[str, Any] = {} if text_column is None else {"text_column": text_column, "has_header": True}
    return ReadOptions(format=input_format, **others | named)


def _source(*, repair: bool = False, repair_policy: str | None = None, **given: Any) -> DetectorSource:
    guard = {name: given.pop(name, None) for name in ("on_review", "review_below")}
    calls = {name: given.pop(name) for name in ("batch_size", "concurrency", "rate_limit", "retries")}
    guarding = guard_parameters(repair, repair=repair_policy, **guard)
    return DetectorSource(**given, model_options=only_given(**calls), guarding=guarding)


def _remembering(**given: Any) -> Any:
    if not any(value is not None for value in given.values()):
        return None
    from fgws_detect.reporting.scoring import Remembering

    return Remembering.of(**given)


rows_in_and_out = stacked(
    click.argument("path", type=paths.ROWS, metavar="INPUT"),
    click.option(
        "--out",
        type=paths.NEW_FILE,
        required=True,
        metavar="FILE",
        help="Where to write; - is standard output.",
    ),
)
device = click.option("--device", default="auto", help="Where transformers run: auto, cpu, cuda or cuda:N.")
precision = click.option(
    "--precision",
    type=click.Choice(["auto", "float32", "bfloat16", "float16"]),
    default="auto",
    help="auto is half precision where the hardware is fast at it.",
)
language = click.option(
    "--language",
    default="en",
    help="The language of the texts: a code such as en, de or zh, or auto for each row's own.",
)

_READ = (
    click.option(
        "--text-column", help="The column that holds the text; a.b is a field inside a.  [default: text]"
    ),
    click.option("--pair-column", help="The second text of a sentence pair."),
    click.option("--encoding", default="utf-8", show_default=True, help="The input's text encoding."),
    click.option("--input-format", type=_FORMAT, help="The input's format, if not that of its extension."),
    click.option("--sheet", help="The sheet of a workbook that has several with texts."),
)
_LABEL = click.option(
    "--label-column", help="The column that holds the label.  [default: label, if it is there]"
)
read_options = gathered("reading", _reading, *_READ)
labelled_read_options = gathered("reading", _reading, *_READ, _LABEL)
write_options = gathered(
    "writing",
    lambda output_format, exact_csv: WriteOptions(format=output_format, exact_csv=exact_csv),
    click.option("--output-format", type=_FORMAT, help="The output's format, if not that of its extension."),
    click.option(
        "--exact-csv",
        is_flag=True,
        help="Put no apostrophe before CSV cells that a spreadsheet would run as formulas.",
    ),
)

CALLS = (
    click.option("--batch-size", type=_COUNT, help="The most texts in one call of the model."),
    click.option(
        "--concurrency", type=_COUNT, help="The most calls of the model in flight, in each process."
    ),
    click.option(
        "--rate-limit",
        type=click.FloatRange(min=0, min_open=True),
        help="The most calls of the model a second, in each process.",
    ),
    click.option(
        "--retries", type=click.IntRange(min=0), help="Tries after a call of the model fails.  [default: 5]"
    ),
)
_SAVED = (
    click.option(
        "--detector",
        type=paths.DETECTOR,
        required=True,
        metavar="DIR",
        help="A folder saved by `fgws calibrate`.",
    ),
    click.option(
        "--model",
        type=paths.MODEL,
        metavar="M",
        help=f"The classifier, in place of the recorded one: {MODEL_FORMS}.",
    ),
    click.option("--trust", is_flag=True, help="Open the folder's model even if that runs code."),
    click.option(
        "--fpr",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        help="The false-alarm rate, in place of the saved one.",
    ),
    device,
    precision,
    *CALLS,
)
_GUARD = (
    click.option(
        "--repair", is_flag=True, help="Also add a final fgws_label, fgws_verdict and fgws_confidence."
    ),
    click.option(
        "--repair-policy",
        type=click.Choice(GUARD_CHOICES["repair"]),
        help="Which repairs may change a label without review. Implies --repair.  "
        "[default: disguises if a class is guarded, else all]",
    ),
    click.option(
        "--on-review",
        type=click.Choice(GUARD_CHOICES["on_review"]),
        help="The fgws_label of a row under review: a class that is not guarded, or the bare model's. "
        "Implies --repair.  [default: stop if a class is guarded]",
    ),
    click.option(
        "--review-below",
        type=_SHARE,
        metavar="P",
        help="Send a label with a lower probability to review. Implies --repair.",
    ),
)
remembering = gathered(
    "remembering",
    _remembering,
    click.option(
        "--memory",
        type=paths.MEMORY,
        metavar="PATH",
        help="Also flag retries of recent rows, and add fgws_group. This folder is made if it is not there.",
    ),
    click.option(
        "--keep", metavar="TIME", help="For how long the memory keeps a row, as 12h.  [default: 7d]"
    ),
    click.option("--max-rows", type=_COUNT, help="The most rows that the memory holds.  [default: 2000000]"),
    click.option("--time-column", help="When each row came. Without it, rows came now, in their order."),
    click.option("--sender-column", help="Who sent each row. It is more evidence, and never needed."),
)
saved_detector = gathered("source", _source, *_SAVED)
scoring = stacked(
    gathered("source", _source, *_SAVED, *_GUARD),
    click.option(
        "--max-failed",
        type=_SHARE,
        metavar="SHARE",
        help="With a greater share of failed rows, fail and write nothing.",
    ),
    click.option(
        "--summary",
        "summary_path",
        type=paths.NEW_FILE,
        metavar="FILE",
        help="Also write the summary as JSON.",
    ),
)
