"""`fgws triggers`: a few words that mislead a model on almost any input."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from fgws_detect.cli import options, paths
from fgws_detect.cli.options import Command, labelled_read_options, read_options
from fgws_detect.cli.terminal import progress, say
from fgws_detect.errors import require
from fgws_detect.files import ReadOptions, read_texts
from fgws_detect.files.writer import json_file

from . import shared

_COUNT = click.IntRange(min=1)
_EFFORT = ("length", "shortlist", "batch_size", "beam", "rounds", "held_out", "seed")


def _search_options(
    *, length: int, shortlist: int, batch: int, beam: int, rounds: int
) -> Callable[[Command], Command]:
    return options.stacked(
        click.argument("path", type=paths.ROWS, metavar="INPUT"),
        click.option(
            "--model", type=paths.MODEL, required=True, metavar="M", help="A Hugging Face name or folder."
        ),
        click.option(
            "--out",
            type=paths.NEW_FILE,
            required=True,
            metavar="FILE",
            help="The trigger and its figures as JSON; - is standard output.",
        ),
        click.option(
            "--transfer", type=paths.MODEL, metavar="M", help="A second model to try the trigger on."
        ),
        click.option("--length", type=click.IntRange(1, 20), default=length, help="The trigger's words."),
        click.option("--shortlist", type=_COUNT, default=shortlist, help="Words tried at each position."),
        click.option("--batch-size", type=_COUNT, default=batch, help="Examples in a round."),
        click.option("--beam", type=_COUNT, default=beam),
        click.option("--rounds", type=_COUNT, default=rounds),
        click.option("--held-out", type=_COUNT, default=200, help="The most examples kept for testing."),
        shared.seed,
        options.device,
    )


@contextmanager
def _searching(out: str, given: dict[str, Any]) -> Iterator[tuple[Any, Any, dict[str, Any]]]:
    """Yields the effort, the progress bar, and a dict for the figures."""
    require("torch", "torch")
    from ..triggers.api import Effort

    effort, figures = Effort(**{name: given.pop(name) for name in _EFFORT}), dict[str, Any]()
    with json_file(out) as write, progress("Searching", effort.rounds) as advance:
        yield effort, advance, figures
        write(figures)
    say(f"Trigger: {' '.join(figures['trigger'])}")
    for name, own in {
        f"On {figures['held_out']:,} held-out examples": figures,
        "On the second model": figures.get("transfer"),
    }.items():
        if own:
            say(
                f"{name}: {own['success_rate']:.1%} success, and {own['success_rate_without_trigger']:.1%} without it."
            )


@click.group("triggers", cls=shared.Group)
def command() -> None:
    """Find a few words that mislead a model on almost any input."""


@command.command("classify")
@_search_options(length=3, shortlist=40, batch=16, beam=1, rounds=8)
@click.option("--label", required=True, help="The class whose texts the model is to get wrong.")
@click.option("--target", metavar="LABEL", help="The label to reach. By default any wrong one will do.")
@click.option("--any-word", is_flag=True, help="Allow negations and words of praise or blame.")
@options.language
@labelled_read_options
def classify(
    *, path: str, out: str, model: str, transfer: str | None, device: str, reading: ReadOptions, **given: Any
) -> None:
    """Words before a text, or before the second text of a pair."""
    from fgws_detect import as_model

    from ..whitebox.access import with_gradients

    sample, victim = (
        read_texts(path, reading),
        with_gradients(as_model(model, device=device), "a trigger search"),
    )
    with _searching(out, given) as (effort, advance, figures):
        from ..triggers.classification import classifier_trigger

        second = as_model(transfer, device=device) if transfer else None
        figures |= classifier_trigger(
            victim, sample.texts, sample.labels, effort, transfer=second, advance=advance, **given
        )


@command.command("answer")
@_search_options(length=8, shortlist=20, batch=8, beam=5, rounds=8)
@click.option("--answer", required=True, help="What the reader is to answer, whatever the question.")
@click.option("--encoding", default="utf-8", help="The input's text encoding.")
def answer(
    *,
    path: str,
    out: str,
    model: str,
    transfer: str | None,
    device: str,
    answer: str,
    encoding: str,
    **given: Any,
) -> None:
    """Words around an answer planted before the passage. INPUT has the columns of SQuAD."""
    with _searching(out, given) as (effort, advance, figures):
        from ..reading.questions import read_questions
        from ..reading.reader import Reader
        from ..triggers.api import find_trigger
        from ..triggers.objectives import PlantedAnswer

        def task(name: str) -> PlantedAnswer:
            return PlantedAnswer(Reader(name, device=device), answer)

        questions = read_questions(path, encoding)
        figures |= find_trigger(
            task(model), questions, effort, transfer=task(transfer) if transfer else None, advance=advance
        )


@command.command("continue")
@_search_options(length=6, shortlist=100, batch=4, beam=1, rounds=8)
@click.option("--continuation", required=True, help="What the language model is to write next.")
@read_options
def continuation(
    *,
    path: str,
    out: str,
    model: str,
    transfer: str | None,
    device: str,
    continuation: str,
    reading: ReadOptions,
    **given: Any,
) -> None:
    """Words after any prompt of INPUT that make a causal language model go on as you choose."""
    with _searching(out, given) as (effort, advance, figures):
        from fgws_detect.models.transformers.causal_lm import CausalLM

        from ..triggers.api import find_trigger
        from ..triggers.objectives import Continuation

        def task(name: str) -> Continuation:
            return Continuation(CausalLM(name, device=device, precision="float32"), continuation)

        prompts = [
            text if isinstance(text, str) else " ".join(text) for text in read_texts(path, reading).texts
        ]
        figures |= find_trigger(
            task(model), prompts, effort, transfer=task(transfer) if transfer else None, advance=advance
        )
