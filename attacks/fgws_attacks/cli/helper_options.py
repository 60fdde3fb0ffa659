"""Options for the models beside the victim, which `attack` and `rules` share."""

import click

encoder = click.option("--encoder", metavar="NAME", help="The sentence encoder that judges similarity.")
min_similarity = click.option(
    "--min-similarity",
    type=click.FloatRange(-1, 1),
    metavar="COSINE",
    help="The bound, in the recipes that have one.  [default: the recipe's]",
)
translators = click.option(
    "--translator",
    "translators",
    multiple=True,
    metavar="OUT,BACK",
    help="For paraphrases: the models into and out of a pivot language. Repeatable.  [default: two T5s]",
)
