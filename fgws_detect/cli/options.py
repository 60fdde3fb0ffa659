"""Options that several commands share."""

import click

MODEL_FORMS = "a Hugging Face name or folder, a .joblib or .skops file, or module:callable"

model = click.option("--model", required=True, metavar="M", help=f"The classifier: {MODEL_FORMS}.")
device = click.option("--device", default="auto", help="Where transformers run: auto, cpu, cuda or cuda:N.")
precision = click.option(
    "--precision",
    type=click.Choice(["auto", "float32", "bfloat16", "float16"]),
    default="auto",
    help="auto is half precision where the hardware is fast at it.",
)
language = click.option("--language", default="en", help="The language of the texts: en or zh.")
seed = click.option("--seed", type=click.IntRange(min=0), default=0, help="Same seed, same result.")
