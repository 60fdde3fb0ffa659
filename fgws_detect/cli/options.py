"""Options that several commands share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from . import paths

MODEL_FORMS = "a Hugging Face name or folder, an ONNX folder, a .joblib or .skops file, or module:callable"

model = click.option(
    "--model", type=paths.MODEL, required=True, metavar="M", help=f"The classifier: {MODEL_FORMS}."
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
seed = click.option("--seed", type=click.IntRange(min=0), default=0, help="Same seed, same result.")

_COUNT = click.IntRange(min=1)
_MODEL = {
    "threshold": {
        "multiple": True,
        "metavar": "[LABEL=]P",
        "help": "The probability from which the model gives its second class, or LABEL. Repeat it for several labels.",
    },
    "multi_label": {"is_flag": True, "help": "A callable may give a text several labels."},
    "classes": {
        "metavar": "A,B",
        "callback": lambda _, __, names: names and [name.strip() for name in names.split(",")],
        "help": "Names for the model's columns, or all the labels of a model that gives no scores.",
    },
    "outputs": {
        "type": click.Choice(["probabilities", "logits", "labels"]),
        "help": "What a callable returns, if its first answers leave that open.",
    },
    "max_length": {
        "type": _COUNT,
        "help": "The tokens after which a Hugging Face or ONNX model cuts a text.",
    },
    "hypothesis_template": {
        "metavar": "TEXT",
        "help": 'Such as "This is {}.": makes an inference model a zero-shot classifier of --classes.',
    },
    "trust": {
        "is_flag": True,
        "help": "Open a .skops model even if it holds types that skops does not trust.",
    },
}
_CALLS = {
    "batch_size": {"type": _COUNT, "help": "The most texts in one call of the model."},
    "concurrency": {"type": _COUNT, "help": "The most calls of the model in flight, in each process."},
    "rate_limit": {
        "type": click.FloatRange(min=0, min_open=True),
        "help": "The most calls of the model a second, in each process.",
    },
    "retries": {
        "type": click.IntRange(min=0),
        "help": "Tries after a call of the model fails.  [default: 5]",
    },
}

Command = Callable[..., Any]


def _gathered(flags: dict[str, Any]) -> Callable[[Command], Command]:
    """A decorator that adds `flags`, and passes those that the user gave as `model_options`, for `as_model`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(*args: Any, **kwargs: Any) -> Any:
            values = {name: kwargs.pop(name) for name in flags}
            given = {
                name: value for name, value in values.items() if value or (name, value) == ("retries", 0)
            }
            return command(*args, model_options=given, **kwargs)

        decorated: Command = gather
        for name, settings in reversed(flags.items()):
            decorated = click.option(f"--{name.replace('_', '-')}", **settings)(decorated)
        return decorated

    return decorate


model_options = _gathered(_MODEL | _CALLS)
"""For a command that takes a model."""
call_options = _gathered(_CALLS)
"""For a command that takes a saved detector, which holds the model's other options."""
