"""`fgws harden`: train a model that is harder to fool."""

from pathlib import Path
from typing import Any

import click

from fgws_detect.cli import options, paths
from fgws_detect.cli.options import labelled_read_options
from fgws_detect.cli.terminal import say
from fgws_detect.errors import require
from fgws_detect.files import ReadOptions, read_texts

from ..hardening.options import METHODS, Training
from . import shared

_COUNT, _POSITIVE = click.IntRange(min=1), click.FloatRange(min=0, min_open=True)


@click.command("harden", cls=paths.Command)
@click.argument("path", type=paths.ROWS, metavar="TRAIN")
@click.option(
    "--model",
    type=paths.MODEL,
    required=True,
    metavar="M",
    help="A Hugging Face classifier or encoder: a name or a folder.",
)
@click.option(
    "--out", type=shared.NEW_MODEL, required=True, metavar="FOLDER", help="The Hugging Face folder to write."
)
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default=Training.method,
    help="Train on PGD embeddings, on adversarial text, by distillation, or plainly as a baseline.",
)
@click.option("--epochs", type=_COUNT, default=Training.epochs, help="In all.")
@click.option(
    "--clean-epochs",
    type=click.IntRange(min=0),
    help="The first ones, without attacks.  [default: 1 of several]",
)
@click.option("--eps", type=_POSITIVE, default=Training.eps, help="For pgd: the radius.")
@click.option("--norm", type=click.Choice(["linf", "l2"]), default=Training.norm, help="For pgd.")
@click.option(
    "--steps", type=_COUNT, default=Training.steps, help="For pgd: the attack's steps in each batch."
)
@click.option("--recipe", default=Training.recipe, metavar="NAME", help="For text: the attack.")
@click.option(
    "--attacked-rows", type=_COUNT, default=Training.attacked_rows, help="For text: the rows to attack."
)
@click.option(
    "--examples",
    type=paths.ROWS,
    metavar="FILE",
    help="For text: attacks made before, in the place of new ones.",
)
@click.option("--temperature", type=_POSITIVE, default=Training.temperature, help="For distill.")
@click.option(
    "--learning-rate", type=_POSITIVE, default=Training.learning_rate, help="Reached after a warm-up."
)
@click.option("--batch-size", type=_COUNT, default=Training.batch_size)
@click.option(
    "--max-length",
    type=click.IntRange(min=8),
    default=Training.max_length,
    help="Tokens of a text to train on.",
)
@click.option("--layers", type=_COUNT, metavar="N", help="Keep only the model's first N layers.")
@click.option("--save-steps", type=_COUNT, default=Training.save_steps, help="Batches between checkpoints.")
@click.option("--limit", type=_COUNT, metavar="N", help="Train on the first N rows only.")
@click.option("--restart", is_flag=True, help="Discard the checkpoints of a stopped run with this --out.")
@options.language
@shared.seed
@options.device
@labelled_read_options
def command(
    *,
    path: str,
    model: str,
    out: str,
    examples: str | None,
    limit: int | None,
    restart: bool,
    reading: ReadOptions,
    **given: Any,
) -> None:
    """Train the model on TRAIN, a labelled file, and save it. Repeat the command to go on with a stopped run."""
    if examples and given["method"] != "text":
        raise click.UsageError("--examples goes with --method text")
    training, sample = Training(**given), read_texts(path, reading, limit=limit)
    for module in ("torch", "transformers", "accelerate"):
        require(module, "torch")
    from ..calibration.known import read_known_attacks
    from ..hardening.api import harden

    if sample.skipped:
        say(f"Left out {sample.skipped:,} rows of {path} that have no text.")
    if sample.labels is None:
        say("There are no labels, so the model's own predictions count as right.")
    known = read_known_attacks(examples, ReadOptions(encoding=reading.encoding)) if examples else ()
    harden(model, sample.texts, sample.labels, Path(out), training, examples=known, restart=restart)
    say(f"Saved the model as {out}. Measure it with `fgws robustness` and `fgws attack`.")
