"""`fgws harden`: train a model that is harder to fool."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import click
from click.core import ParameterSource

from fgws_detect.cli import options, paths
from fgws_detect.cli.options import labelled_read_options
from fgws_detect.cli.terminal import say
from fgws_detect.files import ReadOptions, Sample, read_texts
from fgws_detect.files.writer import json_file

from ..hardening.options import METHODS, Refitting, Training
from . import shared

_COUNT, _POSITIVE = click.IntRange(min=1), click.FloatRange(min=0, min_open=True)
_FOR_BOTH = ("recipe", "attacked_rows", "language", "seed")
_FOR_PIPELINES = ("guard", "no_guard", "rounds", "no_char_ngrams", "no_report", "trust", "summary")


def _new_model(name: str, path: str, store_of: Any) -> Any:
    from ..hardening.scikit_learn.files import is_estimator

    return (paths.NEW_FILE if is_estimator(path) else shared.NEW_MODEL).places(name, path, store_of)


@click.command("harden", cls=paths.Command)
@click.argument("path", type=paths.ROWS, metavar="TRAIN")
@click.option(
    "--model",
    type=paths.MODEL,
    required=True,
    metavar="M",
    help="A scikit-learn pipeline, fitted or not, as a .joblib or .skops file; or a Hugging Face classifier or "
    "encoder, as a name or a folder.",
)
@click.option(
    "--out",
    type=paths.PathType(_new_model),
    required=True,
    metavar="PATH",
    help="The new .joblib or .skops file, or the new Hugging Face folder.",
)
@click.option(
    "--recipe",
    multiple=True,
    metavar="NAME",
    help="An attack to train on; for a pipeline it may be repeated.  "
    f"[default: {', '.join(Refitting.recipes)}; for --method text, {Training.recipe}]",
)
@click.option(
    "--attacked-rows", type=_COUNT, default=Training.attacked_rows, help="The rows that a recipe attacks."
)
@click.option("--limit", type=_COUNT, metavar="N", help="Train on the first N rows only.")
@options.language
@shared.seed
@labelled_read_options
@click.option(
    "--guard", metavar="LABEL", help="The harmless class of a filter.  [default: found from the model]"
)
@click.option("--no-guard", is_flag=True, help="Treat all classes alike.")
@click.option(
    "--rounds", type=click.IntRange(min=0), default=Refitting.rounds, help="Of attacking and fitting again."
)
@click.option(
    "--no-char-ngrams", is_flag=True, help="Add no vectoriser to the pipeline. It then gains far less."
)
@click.option("--no-report", is_flag=True, help="Measure no attacks, which take half of the time.")
@click.option(
    "--trust", is_flag=True, help="Open a .skops model even if it holds types that skops does not trust."
)
@click.option("--summary", type=paths.NEW_FILE, metavar="FILE", help="Also write the report as JSON.")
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
@click.option("--restart", is_flag=True, help="Discard the checkpoints of a stopped run with this --out.")
@options.device
def command(
    *, path: str, model: str, out: str, limit: int | None, reading: ReadOptions, **given: Any
) -> None:
    """Train a copy of the model on TRAIN, a labelled file, and on attacks on it.

    The options from --guard to --summary are for a scikit-learn pipeline. Those from --method on are for a Hugging
    Face model, whose stopped run goes on when the command is repeated.
    """
    from ..hardening.scikit_learn.files import is_estimator

    is_pipeline, source = is_estimator(model), click.get_current_context().get_parameter_source
    given = {name: value for name, value in given.items() if source(name) != ParameterSource.DEFAULT}
    if unsuitable := [
        name for name in given if name not in _FOR_BOTH and (name in _FOR_PIPELINES) != is_pipeline
    ]:
        kind = "Hugging Face" if is_pipeline else "scikit-learn"
        raise click.UsageError(
            f"--{unsuitable[0].replace('_', '-')} is for a {kind} model, and {model} is not one"
        )
    train = _refit if is_pipeline else partial(_fine_tune, encoding=reading.encoding)
    train(model, partial(_read, path, reading, limit), out, **given)
    say(f"Saved the model as {out}. Measure it with `fgws attack`, and calibrate a new detector for it.")


def _read(path: str, reading: ReadOptions, limit: int | None, with_cells: Any = None) -> Sample:
    sample = read_texts(path, reading, limit=limit, with_cells=with_cells)
    if sample.skipped:
        say(f"Left out {sample.skipped:,} rows of {path} that have no text.")
    return sample


def _say_if_unlabelled(sample: Sample) -> None:
    if sample.labels is None:
        say("There are no labels, so the model's own predictions count as right.")
    elif missing := sample.labels.count(None):
        say(f"For {missing:,} rows with no label, the model's own predictions count as right.")


def _refit(
    source: str,
    read: Callable[..., Sample],
    out: str,
    *,
    trust: bool = False,
    summary: str | None = None,
    no_guard: bool = False,
    no_char_ngrams: bool = False,
    no_report: bool = False,
    recipe: Sequence[str] = Refitting.recipes,
    **given: Any,
) -> None:
    from fgws_detect import as_model

    from ..hardening.api import harden
    from ..hardening.scikit_learn.files import open_estimator
    from ..hardening.scikit_learn.refitting import describe
    from ..hardening.scikit_learn.training_set import is_fitted

    if no_guard and given.setdefault("guard", None) is not None:
        raise click.UsageError("Give --guard or --no-guard, not both.")
    if is_fitted(model := open_estimator(source, trust=trust)):
        _say_if_unlabelled(sample := read((model := as_model(model)).row))
        labels = sample.labels
    elif (labels := (sample := read()).labels) and all(str(label).isdecimal() for label in labels):
        labels = list(map(int, labels))  # a CSV file has only text
    given |= {"recipes": recipe, "char_ngrams": not no_char_ngrams, "report": not no_report}
    with json_file(summary) as write:
        write(report := harden(model, sample.texts, labels, out, **given).hardening_report_)
    for line in describe(report):
        say(line)


def _fine_tune(
    source: str,
    read: Callable[..., Sample],
    out: str,
    *,
    encoding: str,
    examples: str | None = None,
    restart: bool = False,
    recipe: Sequence[str] = (Training.recipe,),
    **given: Any,
) -> None:
    from ..calibration.known import read_known_attacks
    from ..hardening.api import harden

    training = Training(recipe=recipe[0], **given)
    if examples and training.method != "text":
        raise click.UsageError("--examples goes with --method text")
    if len(recipe) > 1:
        raise click.UsageError("A Hugging Face model takes one --recipe.")
    _say_if_unlabelled(sample := read())
    known = read_known_attacks(examples, ReadOptions(encoding=encoding)) if examples else ()
    harden(source, sample.texts, sample.labels, out, training, examples=known, restart=restart)
