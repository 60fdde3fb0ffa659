"""Options for the models beside the victim, which `attack` and `rules` share."""

import click

from fgws_detect.cli import paths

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
    type=paths.MODELS,
    multiple=True,
    metavar="OUT,BACK",
    help="For paraphrases: the models into and out of a pivot language. Repeatable.  [default: two T5s]",
)
