"""`fgws reading`: attack and retrain a reading-comprehension model."""

from pathlib import Path
from typing import Any

import click

from fgws_detect.cli import options, paths
from fgws_detect.cli.terminal import say
from fgws_detect.errors import require

from . import shared

_COUNT = click.IntRange(min=1)


@click.command("reading", cls=paths.Command)
@click.argument("path", type=paths.ROWS, metavar="QUESTIONS")
@click.option(
    "--model", type=paths.MODEL, required=True, metavar="M", help="A Hugging Face question-answering model."
)
@click.option(
    "--out",
    type=shared.NEW_MODEL,
    required=True,
    metavar="FOLDER",
    help="For the retrained model and figures.json.",
)
@click.option(
    "--also", type=paths.ROWS, multiple=True, metavar="FILE", help="More questions to test on. Repeatable."
)
@click.option(
    "--rounds", type=click.IntRange(min=0), default=5, help="Of attacking and retraining; 0 only measures."
)
@click.option(
    "--share", type=click.FloatRange(0, 1, min_open=True), default=0.05, help="Attacked in each round."
)
@click.option(
    "--loss", type=click.Choice(["both", "answer", "context"]), default="both", help="What misleads."
)
@click.option("--length", type=click.IntRange(1, 50), default=10, help="The words inserted.")
@click.option("--steps", type=_COUNT, default=200, help="The most gradient steps for one insertion.")
@click.option("--train-questions", type=_COUNT, metavar="N", help="Train on N questions only.")
@click.option("--test-questions", type=_COUNT, metavar="N", help="Test on N questions of each file only.")
@click.option("--attacked-questions", type=_COUNT, metavar="N", help="Attack N of the test questions only.")
@click.option("--restart", is_flag=True, help="Discard the checkpoints of a stopped run with this --out.")
@click.option("--encoding", default="utf-8", help="The files' text encoding.")
@shared.seed
@options.device
def command(
    *, path: str, model: str, out: str, also: tuple[str, ...], restart: bool, encoding: str, **given: Any
) -> None:
    """Insert misleading words in passages, retrain on them, and test on held-out articles.

    QUESTIONS has the columns of SQuAD: context, question, answers and title.
    """
    from ..reading.questions import read_questions

    questions, others = (
        read_questions(path, encoding),
        {name: read_questions(name, encoding) for name in also},
    )
    for module in ("torch", "transformers", "accelerate"):
        require(module, "torch")
    from ..reading.insertion import Insertion
    from ..reading.retraining import Retraining, retrain

    insertion = Insertion(**{name: given.pop(name) for name in ("loss", "length", "steps", "seed")})
    figures = retrain(model, questions, others, Path(out), Retraining(**given), insertion, restart=restart)
    for moment in ("before", "after"):
        for name, row in figures.get(moment, {}).items():
            say(f"{moment}, {name}: exact match {row['exact_match']}, F1 {row['f1']} on {row['questions']:,}")
    say(f"Saved the model and figures.json in {out}.")
