"""`fgws beam`: `fgws detect` as a Beam job."""

import logging
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import click

from fgws_detect.cli import paths
from fgws_detect.cli.options import read_options, remembering, scoring
from fgws_detect.cli.terminal import progress, say
from fgws_detect.detector_source import DetectorSource
from fgws_detect.errors import InputError, require
from fgws_detect.files import ReadOptions, stores
from fgws_detect.files.overlap import Input, Output
from fgws_detect.files.writer import json_file
from fgws_detect.reporting.columns import column_names

if TYPE_CHECKING:
    from fgws_detect.reporting.scoring import Remembering


@click.command("beam", context_settings={"ignore_unknown_options": True})
@click.argument(
    "arguments", metavar="INPUT... [BEAM OPTIONS]", nargs=-1, required=True, type=click.UNPROCESSED
)
@click.option("--out", required=True, metavar="FOLDER", help="Where the shards go.")
@scoring
@remembering
@read_options
@click.option(
    "--output-format", type=click.Choice(["jsonl", "parquet"]), default="jsonl", help="Of the shards."
)
@click.option("--shard-rows", type=click.IntRange(min=1), help="About this many rows in each shard.")
@click.option("--workers", type=click.IntRange(min=0), help="Processes on this machine; 0 is one a core.")
@click.option("--one-per-machine", is_flag=True, help="A machine's workers share one detector, as for a GPU.")
@click.option("--normalize", is_flag=True, help="Also add the columns of `fgws normalize`.")
def command(
    *,
    arguments: Sequence[str],
    out: str,
    summary_path: str | None,
    remembering: "Remembering | None",
    reading: ReadOptions,
    output_format: str,
    shard_rows: int | None,
    workers: int | None,
    one_per_machine: bool,
    normalize: bool,
    source: DetectorSource,
    max_failed: float | None,
) -> None:
    """Score every row of INPUT in a Beam job, and write shards with the fgws_* columns added.

    INPUT is files, folders or globs. They, the detector and the output may be on any Beam file system.
    Other options, such as --runner, go to Beam. The output is complete once it has a file called _SUCCESS.
    """
    # Without a handler, importing Beam adds one that prints every record.
    logging.getLogger().addHandler(logging.NullHandler())
    require("apache_beam", "beam")
    from . import storage
    from .clusters import check_launch, runner_name
    from .dask_check import NO_MEMORY
    from .job.launching import is_on_a_service, pipeline_options
    from .job.publishing import OWN_NAMES
    from .job.remembering import StagedMatching
    from .job.run import checked_inputs, run_job
    from .job.staging import Staging
    from .job.steps import Plan
    from .workers import Once

    patterns, flags = _split(arguments)
    options = pipeline_options(flags, workers=workers)
    if remembering and runner_name(options) == "dask":
        raise InputError(NO_MEMORY)
    # Not before now, as Beam's options say how to reach the stores.
    paths.check(
        click.get_current_context(),
        *(Input("INPUT", pattern, rows=True) for pattern in patterns),
        Output("--out", out, [name.format(format=output_format) for name in OWN_NAMES], shared=True),
        store_of=storage.store_of,
    )
    out = stores.absolute(out)
    files = checked_inputs(patterns, reading, out, remembering.columns if remembering else {})
    source = replace(source, store_of=storage.store_of)
    if not storage.store_of(source.detector).walk(source.detector):
        raise InputError(f"there is no saved detector at {source.detector}")
    check_launch(
        source, options, paths=[*files, out, *([str(remembering.memory.path)] if remembering else [])]
    )
    if is_remote := is_on_a_service(options):  # whose log has the job's address and state
        logging.basicConfig(level=logging.INFO, force=True)
    pairs = reading.pair_column is not None
    build, staging = source.annotator, Staging.inside(out)
    added = column_names(pairs=pairs, verdicts=source.guarding is not None, groups=bool(remembering))
    if normalize:
        from fgws_detect.normalizer import output

        from .job.normalizing import NormalizingAnnotator

        build, added = partial(NormalizingAnnotator, source), added + output.column_names(pairs=pairs)
    plan = Plan(
        files=files,
        reading=reading,
        staging=staging,
        annotator=Once(build, per_machine=one_per_machine),
        added_columns=added,
        format=output_format,
        shard_rows=shard_rows,
        matching=StagedMatching(remembering, staging, spills=not is_remote) if remembering else None,
    )
    # The memory is the last to be written, so a run that fails leaves it as it was.
    with (
        ExitStack() as last,
        json_file(summary_path, storage.store_of) as report,
        progress("Rows scored") as advance,
    ):
        shown = advance if sys.stderr.isatty() else None
        summary = last.enter_context(run_job(plan, out, options, max_failed=max_failed, advance=shown))
        report(summary.as_dict())
    for line in summary.lines():
        say(line)


def _split(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The inputs, and Beam's options with their values."""
    patterns, flags = list[str](), list[str]()
    wants_value = False
    for argument in arguments:
        is_option = argument.startswith("-") and argument != "-"
        (flags if is_option or wants_value else patterns).append(argument)
        wants_value = is_option and "=" not in argument
    if not patterns:
        raise click.UsageError("Missing argument 'INPUT'. Put it before Beam's options.")
    return patterns, flags
