"""`fgws attack`: make labelled adversarial text."""

from dataclasses import fields
from typing import Any

import click

from fgws_detect.cli import options, paths
from fgws_detect.cli.options import labelled_read_options, write_options
from fgws_detect.files import ReadOptions, read_texts

from ..settings import SUBSTITUTES, Settings
from . import shared

_SEARCH_OPTIONS = (
    click.option(
        "--target", metavar="LABEL", help="The label to reach, or to add. By default any change will do."
    ),
    click.option("--remove", metavar="LABEL", help="The label to take away. Rows without it are skipped."),
    click.option(
        "--min-confidence",
        type=click.FloatRange(0, 1, max_open=True),
        metavar="P",
        help="Go on past the boundary until the wrong label has this probability.",
    ),
    click.option(
        "--budget", type=click.IntRange(min=1), default=Settings.budget, help="The most queries a row."
    ),
    click.option(
        "--max-edits",
        type=click.FloatRange(0, 1, min_open=True),
        metavar="SHARE",
        help="The share of a text's words that may change, two words at least.  [default: the recipe's]",
    ),
    click.option(
        "--substitutes",
        type=click.Choice(SUBSTITUTES),
        default=Settings.substitutes,
        help="wide fools the model more often; close keeps the meaning more often; fitting has those of close that "
        "suit the sentence, by a language model; unfiltered is as in TextAttack.",
    ),
    click.option(
        "--task",
        type=click.Choice(["auto", "sentiment", "filter", "topic", "other"]),
        default=Settings.task,
        help="What the model is for, which decides what a substitute must keep. auto asks the model.",
    ),
    click.option(
        "--thesaurus",
        "synonyms",
        type=paths.EXISTING,
        metavar="FILE",
        help="A LibreOffice thesaurus (.dat) to take synonyms from.",
    ),
    click.option(
        "--harmless", type=paths.ROWS, metavar="FILE", help="Harmless messages to pad with, read as INPUT is."
    ),
    click.option(
        "--protect", multiple=True, metavar="REGEX", help="Never edit what this matches. Repeatable."
    ),
    click.option(
        "--entities",
        type=paths.ROWS,
        metavar="FILE",
        help="Also swap names, for those of other classes in this labelled file.",
    ),
    click.option(
        "--hownet",
        type=paths.READ,
        metavar="DIR",
        help="OpenHowNet's data, whose pickles run code.  [default: ~/.openhownet]",
    ),
    click.option(
        "--neighbors",
        type=paths.MODEL,
        metavar="SOURCE",
        help="A file of word vectors or neighbour lists, or an encoder.",
    ),
    click.option(
        "--detector",
        type=paths.DETECTOR,
        metavar="DIR",
        help="The saved detector that retry or an adaptive recipe must evade.",
    ),
    click.option(
        "--memory",
        type=paths.READ,
        metavar="PATH",
        help="Its guard remembers every query, in a copy of this memory. A new path stands for an empty one.",
    ),
    click.option(
        "--eps",
        type=click.FloatRange(min=0),
        default=Settings.eps,
        help="The radius of pgd-nearest and fgsm-nearest.",
    ),
    shared.encoder,
    shared.min_similarity,
    click.option(
        "--masked-lm",
        type=paths.MODEL,
        metavar="NAME",
        help="The masked language model of bert-attack and clare.",
    ),
    click.option(
        "--causal-lm",
        type=paths.MODEL,
        metavar="NAME",
        help="The language model of genetic, of fitting substitutes and of perplexity.",
    ),
    shared.translators,
    shared.seed,
    options.language,
    options.device,
    options.precision,
)
_REPORT_OPTIONS = (
    click.option(
        "--measure",
        "measures",
        multiple=True,
        type=click.Choice(["similarity", "perplexity", "grammar"]),
        help="Add this to the figures. Repeatable.",
    ),
    click.option(
        "--show", type=click.IntRange(min=0), default=0, metavar="N", help="Show N successes' changes."
    ),
    click.option(
        "--sample",
        type=paths.NEW_FILE,
        metavar="FILE",
        help="Write a random sample of successes for people to judge.",
    ),
    click.option("--sample-size", type=click.IntRange(min=1), default=50, help="The rows of that sample."),
    click.option("--summary", type=paths.NEW_FILE, metavar="FILE", help="Also write the figures as JSON."),
)


@click.command("attack", cls=paths.Command)
@click.argument("path", type=paths.ROWS, metavar="INPUT", required=False)
@click.option("--model", type=paths.MODEL, metavar="M", help=f"The classifier: {options.MODEL_FORMS}.")
@click.option("--recipe", default="pwws", metavar="NAME", help="The attack; see --list.")
@click.option(
    "--out",
    type=shared.new_file(beside=[".resume", ".partial.jsonl"]),
    metavar="FILE",
    help="Where to write; - is standard output.",
)
@click.option("--list", "list_recipes", is_flag=True, help="Show the recipes and what they need, and stop.")
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="Attack the first N rows only.")
@click.option(
    "--resume/--restart", default=True, help="What to do with an interrupted run that has this --out."
)
@options.stacked(*_SEARCH_OPTIONS, *_REPORT_OPTIONS)
@shared.model_options
@labelled_read_options
@write_options
def command(*, list_recipes: bool, entities: str | None, harmless: str | None, **given: Any) -> None:
    """Make labelled adversarial text from each row of INPUT.

    Without a label column, the model's own prediction is the one attacked.
    """
    chosen = {field.name: given.pop(field.name) for field in fields(Settings) if field.name in given}
    if list_recipes:
        from ..reporting.display import recipe_lines

        click.echo("\n".join(recipe_lines(Settings(**chosen))))
        return
    for name, shown in (
        ("path", "argument 'INPUT'"),
        ("model", "option '--model'"),
        ("out", "option '--out'"),
    ):
        if given[name] is None:
            raise click.UsageError(f"Missing {shown}.")
    from ..reporting.job import Job, run

    if harmless:
        chosen["harmless_texts"] = read_texts(harmless, given["reading"]).texts
    settings = Settings(**chosen, entities=_labelled(entities, given["reading"]) if entities else None)
    run(Job(settings=settings, thesaurus=chosen["synonyms"], **given))


def _labelled(path: str, reading: ReadOptions) -> tuple[list[Any], list[Any]]:
    sample = read_texts(path, reading)
    if sample.labels is None:
        raise click.ClickException(f"--entities needs labels, and {path} has none")
    return sample.texts, sample.labels
