"""`fgws calibrate`: from a model and ordinary traffic to a saved detector."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fgws_detect.cli import options, paths
from fgws_detect.cli.options import labelled_read_options
from fgws_detect.cli.reviewing import labels_of, reviewed_option, writing_suspects
from fgws_detect.cli.terminal import progress, say
from fgws_detect.files import ReadOptions, Sample, read_texts

from ..calibration import MAX_QUERIES, MAX_TRANSFORMER_QUERIES
from . import shared

if TYPE_CHECKING:
    from fgws_detect.models import Model

_RATE = click.FloatRange(0, 1, min_open=True, max_open=True)


@click.command("calibrate", cls=paths.Command)
@click.argument("path", type=paths.ROWS, metavar="CLEAN")
@shared.model
@shared.model_options
@click.option(
    "--out", type=paths.NEW_DETECTOR, required=True, metavar="DIR", help="The folder to save the detector as."
)
@click.option(
    "--train", type=paths.ROWS, metavar="FILE", help="The model's training text, with or without labels."
)
@click.option(
    "--like",
    type=paths.READ,
    metavar="DIR",
    help="Take the lessons of this detector, and its settings for all that you leave out.",
)
@reviewed_option
@click.option("--method", type=click.Choice(["combined", "fgws"]), default="combined", help="The detector.")
@click.option("--fpr", type=_RATE, default=0.05, help="The share of clean rows that may be flagged.")
@click.option(
    "--guard",
    multiple=True,
    metavar="LABEL[=RATE]",
    help="Flag only rows predicted as LABEL, at a rate of their own; for a multi-label model, rows without LABEL. "
    "May be repeated.",
)
@click.option(
    "--known-attacks",
    type=paths.ROWS,
    metavar="FILE",
    help="More examples: your own, or TextAttack's CSV log.",
)
@click.option(
    "--recipe", "recipes", multiple=True, help="Attack with this, not the default suite. May be repeated."
)
@click.option(
    "--max-queries",
    type=click.IntRange(min=0),
    help="The most texts that the attacks may have the model score.  "
    f"[default: {MAX_QUERIES}, or {MAX_TRANSFORMER_QUERIES} for a transformer]",
)
@click.option(
    "--max-seconds",
    type=click.FloatRange(min=0),
    help="Also stop attacking after this long. The detector then depends on the machine's speed.",
)
@click.option(
    "--allow", type=paths.ROWS, metavar="FILE", help="Your own terms, one a line, which are never suspects."
)
@click.option(
    "--thesaurus", type=paths.READ, metavar="FILE", help="Take synonyms from this LibreOffice thesaurus."
)
@click.option(
    "--hownet", type=paths.READ, metavar="DIR", help="Take synonyms from OpenHowNet's data in this folder."
)
@click.option(
    "--neighbors",
    type=paths.MODEL,
    metavar="SOURCE",
    help="Embedding neighbours: an encoder, or a file of vectors or lists.",
)
@click.option(
    "--language-model",
    type=paths.MODEL,
    metavar="NAME",
    help="Also use the surprise of this causal language model, which finds more swapped words. 'default' is "
    "SmolLM2-135M. Needs the torch extra.",
)
@click.option("--bundle-model", is_flag=True, help="Copy the model into the folder.")
@options.language
@shared.seed
@options.device
@options.precision
@labelled_read_options
def command(
    *,
    path: str,
    out: str,
    model: str,
    model_options: dict[str, Any],
    like: str | None,
    bundle_model: bool,
    reviewed: tuple[str, ...],
    reading: ReadOptions,
    **given: Any,
) -> None:
    """Attack CLEAN, a sample of ordinary traffic, then fit, test and save a detector.

    After an interruption, the same command goes on from where it stopped.
    """
    from fgws_detect import as_model
    from fgws_detect.files import stores
    from fgws_detect.reporting.held_out import comparison_lines, report_lines
    from fgws_detect.saved.folder import check_writable

    from ..calibration.api import calibrate
    from ..calibration.earlier import Earlier

    check_writable(out)
    if earlier := like and Earlier.of(like):
        model_options = earlier.model_options | model_options
        bundle_model |= earlier.is_bundled
        given |= _inherited(earlier.arguments, is_guard_given=bool(given["guard"]))
    victim = as_model(model, device=given["device"], precision=given["precision"], **model_options)
    sample = _read(path, reading, victim)
    place = Path(stores.absolute(out))
    checkpoint = (
        place.parent if stores.is_local(stores.absolute(out)) else Path.cwd()
    ) / f".{place.name}.answers"
    arguments = _arguments(reading, victim, **given)
    labels = labels_of(sample, reviewed, reading)
    with writing_suspects(out):
        detector = calibrate(
            victim,
            sample.texts,
            labels,
            progress=progress,
            checkpoint=checkpoint,
            like=earlier or None,
            **arguments,
        )
    detector.save(out, bundle_model=bundle_model)
    for line in report_lines(detector.report_):
        say(line)
    for line in comparison_lines(earlier.report, detector.report_) if earlier else ():
        say(line)
    if earlier and earlier.lessons:
        say(f"Carried over {len(earlier.lessons.history):,} lesson(s) from {like}.")
    say(f"Saved the detector as {out}.")


def _inherited(earlier: dict[str, Any], *, is_guard_given: bool) -> dict[str, Any]:
    """The earlier values of the options that have a default, and that the user left out."""
    from fgws_detect.detectors.conformal import highest_rate

    source = click.get_current_context().get_parameter_source
    earlier = earlier | ({"fpr": highest_rate(earlier["fpr"])} if is_guard_given else {})
    names = [name for name in ("method", "fpr", "language", "seed") if name in earlier]
    return {name: earlier[name] for name in names if source(name) is click.core.ParameterSource.DEFAULT}


def _arguments(
    reading: ReadOptions,
    model: "Model",
    *,
    train: str | None,
    guard: tuple[str, ...],
    known_attacks: str | None,
    recipes: tuple[str, ...],
    allow: str | None,
    thesaurus: str | None,
    hownet: str | None,
    **arguments: Any,
) -> dict[str, Any]:
    from fgws_detect.lexicons.hownet import load_hownet

    from ..calibration.known import read_known_attacks

    if thesaurus and hownet:
        raise click.UsageError("give --thesaurus or --hownet, not both")
    # The other files have the sample's columns and encoding, and a format of their own.
    others = ReadOptions(
        text_column=reading.text_column, pair_column=reading.pair_column, encoding=reading.encoding
    )
    if train:
        training = _read(train, replace(others, label_column=reading.label_column), model)
        arguments |= {"train": training.texts, "train_labels": training.labels}
    if guard:
        arguments["fpr"] = dict(_guarded(entry, arguments["fpr"]) for entry in guard)
    if known_attacks:
        arguments["known_attacks"] = read_known_attacks(known_attacks, replace(others, pair_column=None))
    if allow:
        arguments["allow"] = read_texts(allow, ReadOptions(format="txt", encoding=reading.encoding)).texts
    synonyms = load_hownet(hownet, language=arguments["language"]) if hownet else thesaurus
    return {**arguments, "synonyms": synonyms, "recipes": recipes or None}


def _guarded(entry: str, default: float) -> tuple[str, float]:
    label, _, rate = entry.rpartition("=")
    return (label, _RATE(click.FLOAT(rate))) if label else (entry, default)


def _read(path: str, reading: ReadOptions, model: "Model") -> Sample:
    sample = read_texts(path, reading, with_cells=model.row)
    if sample.skipped:
        say(f"Left out {sample.skipped:,} rows of {path} that have no text.")
    return sample
