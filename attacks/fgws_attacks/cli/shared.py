"""The options and kinds of path that the commands which attack or train a model share."""

import os
from collections.abc import Sequence

import click

from fgws_detect.cli import options, paths
from fgws_detect.errors import InputError
from fgws_detect.files import stores
from fgws_detect.files.overlap import Output


class Group(click.Group):
    command_class = paths.Command


def local_folder(*files: str, shared: bool = False, beside: Sequence[str] = ()) -> paths.PathType:
    """A folder on a disk, in which the run writes `files`. Unless it is `shared`, all else in it is lost.

    `beside` are the suffixes that the run adds to the path, for places of work next to it.
    """

    def places(name: str, path: str, _: object) -> list[Output]:
        if "://" in path:
            raise InputError(f"{name} must be the path of a folder on this machine, not a URL")
        if os.path.isfile(path):
            raise InputError(f"{name} must be a folder, and {path} is a file")
        return [
            Output(name, path, files, shared),
            *(Output(name, stores.absolute(path) + end, files) for end in beside),
        ]

    return paths.PathType(places)


def new_file(*, beside: Sequence[str]) -> paths.PathType:
    return paths.PathType(lambda name, path, _: [Output(name, path + suffix) for suffix in ("", *beside)])


NEW_MODEL = local_folder("config.json", "model.safetensors", beside=[".partial"])
MODELS = paths.PathType(
    lambda name, names, store_of: [
        one for source in names.split(",") for one in paths.MODEL.places(name, source, store_of)
    ]
)
"""Several models, with commas between them."""

model = click.option(
    "--model", type=paths.MODEL, required=True, metavar="M", help=f"The classifier: {options.MODEL_FORMS}."
)
seed = click.option("--seed", type=click.IntRange(min=0), default=0, help="Same seed, same result.")
model_options = options.gathered(
    "model_options",
    options.only_given,
    click.option(
        "--threshold",
        multiple=True,
        metavar="[LABEL=]P",
        help="The probability from which the model gives its second class, or LABEL. Repeat it for several labels.",
    ),
    click.option("--multi-label", is_flag=True, help="A callable may give a text several labels."),
    click.option(
        "--classes",
        metavar="A,B",
        callback=lambda _, __, names: names and [name.strip() for name in names.split(",")],
        help="Names for the model's columns, or all the labels of a model that gives no scores.",
    ),
    click.option(
        "--outputs",
        type=click.Choice(["probabilities", "logits", "labels"]),
        help="What a callable returns, if its first answers leave that open.",
    ),
    click.option(
        "--max-length",
        type=click.IntRange(min=1),
        help="The tokens after which a Hugging Face or ONNX model cuts a text.",
    ),
    click.option(
        "--hypothesis-template",
        metavar="TEXT",
        help='Such as "This is {}.": makes an inference model a zero-shot classifier of --classes.',
    ),
    click.option(
        "--trust", is_flag=True, help="Open a .skops model even if it holds types that skops does not trust."
    ),
    *options.CALLS,
)
"""Gives ``model_options``: those arguments of `as_model` that the user gave."""

# The models beside the victim.
encoder = click.option(
    "--encoder", type=paths.MODEL, metavar="NAME", help="The sentence encoder that judges similarity."
)
min_similarity = click.option(
    "--min-similarity",
    type=click.FloatRange(-1, 1),
    metavar="COSINE",
    help="The bound, in the recipes that have one.  [default: the recipe's]",
)
translators = click.option(
    "--translator",
    "translators",
    type=MODELS,
    multiple=True,
    metavar="OUT,BACK",
    help="For paraphrases: the models into and out of a pivot language. Repeatable.  [default: two T5s]",
)
