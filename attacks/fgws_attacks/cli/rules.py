"""`fgws rules`: find harmless rewrites that flip a model's predictions, and apply them."""

from typing import TYPE_CHECKING, Any

import click

from fgws_detect.cli import options, paths
from fgws_detect.cli.options import read_options, write_options
from fgws_detect.cli.terminal import console, progress, say
from fgws_detect.errors import InputError
from fgws_detect.files import ReadOptions, WriteOptions, open_table, open_writer, read_texts
from fgws_detect.files.stores import atomic_file

from ..settings import Settings
from . import shared

if TYPE_CHECKING:
    from ..rules.mining import Finding

_COUNT = click.IntRange(min=1)


@click.group("rules", cls=shared.Group)
def command() -> None:
    """Find harmless rewrites that flip a model's predictions, and apply them."""


@command.command("mine")
@click.argument("path", type=paths.ROWS, metavar="INPUT")
@shared.model
@click.option(
    "--out", type=paths.NEW_FILE, required=True, metavar="FILE", help="Where to write the rules, as text."
)
@click.option("--limit", type=_COUNT, default=5000, help="Test the rules on the first N texts.")
@click.option("--paraphrase", type=_COUNT, default=100, help="Draw the rules from the first N texts.")
@click.option("--count", type=_COUNT, default=10, help="The most rules to keep.")
@click.option("--min-flips", type=_COUNT, default=2, help="The fewest predictions that a rule must flip.")
@shared.translators
@shared.encoder
@shared.min_similarity
@shared.seed
@options.device
@options.precision
@read_options
@shared.model_options
def mine(
    *,
    path: str,
    model: str,
    out: str,
    limit: int,
    paraphrase: int,
    count: int,
    min_flips: int,
    reading: ReadOptions,
    model_options: dict[str, Any],
    **chosen: Any,
) -> None:
    """Find the rules, such as "movie → film", that flip the most predictions on the English sentences of INPUT."""
    from fgws_detect.models import as_model

    from ..rules.mining import Miner, select
    from ..transformations.paraphrases import Paraphraser

    if reading.pair_column:
        raise InputError("rules are mined from single texts; `fgws rules apply` takes pairs")
    settings = Settings(**chosen)
    texts = read_texts(path, reading, limit=limit).texts
    with atomic_file(out) as file:
        victim = as_model(model, device=settings.device, precision=settings.precision, **model_options)
        miner = Miner(victim, Paraphraser.from_settings(settings), settings)
        with progress("Texts paraphrased", min(paraphrase, len(texts))) as advance:
            proposed = miner.propose(texts[:paraphrase], advance)
        with progress(f"Testing {len(proposed):,} rules"):
            findings = select(miner.assess(proposed, texts, min_flips=min_flips), count)
        if not findings:
            raise InputError(
                f"none of {len(proposed):,} proposed rules keeps the meaning and flips {min_flips} predictions; "
                "give more texts, or raise --paraphrase"
            )
        file.write(
            "".join(f"{found.rule}  # {_record(found)}\n" for found in findings).encode(errors="replace")
        )
    _show(findings)


def _record(finding: "Finding") -> str:
    return f"flips {len(finding.flips):,} of the {finding.applications:,} texts that it applies to"


def _show(findings: list["Finding"]) -> None:
    from ..reporting.display import difference

    for finding in findings:
        say(f"{finding.rule}: {_record(finding)}")
        console().print("   ", difference(*finding.example), soft_wrap=True)


@command.command("apply")
@click.argument("path", type=paths.ROWS, metavar="INPUT")
@click.option(
    "--rules", type=paths.READ, required=True, metavar="FILE", help="One rule a line, mined or your own."
)
@click.option(
    "--out", type=paths.NEW_FILE, required=True, metavar="FILE", help="Where to write; - is standard output."
)
@click.option(
    "--model", type=paths.MODEL, metavar="M", help=f"Also test this classifier: {options.MODEL_FORMS}."
)
@options.device
@options.precision
@shared.model_options
@read_options
@write_options
def apply(
    *,
    path: str,
    rules: str,
    out: str,
    model: str | None,
    reading: ReadOptions,
    writing: WriteOptions,
    model_options: dict[str, Any],
    **placing: Any,
) -> None:
    """Write a rewritten copy of a row of INPUT for each rule that matches it."""
    from fgws_detect.models import as_model

    from ..rules.application import MODEL_COLUMNS, RULE_COLUMNS, Application
    from ..rules.rule import read_rules

    chosen = read_rules(rules)
    columns = RULE_COLUMNS + (MODEL_COLUMNS if model else ())
    with (
        open_table(path, reading) as table,
        open_writer(out, writing, like=table, columns=columns, line_column=table.text_column) as writer,
        progress("Rows rewritten") as advance,
    ):
        application = Application(
            chosen, table, as_model(model, **placing, **model_options) if model else None
        )
        for rows in table.batches(500):
            writer.write(application.rewrite(rows))
            advance(len(rows))
    for line in application.lines():
        say(line)
