"""The job from start to end."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from apache_beam.options.pipeline_options import PipelineOptions

from fgws_detect.errors import FGWSError, InputError
from fgws_detect.files import ReadOptions
from fgws_detect.files.finding import find_inputs
from fgws_detect.files.reader import open_file
from fgws_detect.reporting.summary import Summary

from ..storage import store_of
from .launching import launch
from .publishing import close_staging, publish, remove_staging, settle
from .steps import Plan

_SECONDS_BETWEEN_LOOKS = 1


def checked_inputs(
    patterns: Sequence[str], reading: ReadOptions, out: str, columns: Mapping[str, str]
) -> list[str]:
    """The input files. What a glance shows to be wrong is refused here, before any worker starts.

    `columns` are the others that they need, by the keyword that names each.
    """
    if "-" in patterns:
        raise InputError("workers cannot share standard input: name a file, or use `fgws detect`")
    if store_of(out).is_file(out):
        raise InputError(f"--out must be a folder, and {out} is a file")
    files = find_inputs(patterns, reading, store_of=store_of)
    with open_file(files[0], reading, store_of) as table:
        for keyword, column in columns.items():
            table.require(column, "--" + keyword.replace("_", "-"))
        return files


@contextmanager
def run_job(
    plan: Plan,
    out: str,
    options: PipelineOptions,
    *,
    max_failed: float | None,
    advance: Callable[[int], None] | None,
) -> Iterator[Summary]:
    """Score the plan's files into `out`. `advance` is called with each number of rows done.

    A memory gets the rows only if the block succeeds.
    """
    try:
        plan.staging.make()  # fails early if `out` cannot be written
        settle(out)
        close_staging(plan.staging, out)
        with _watching(plan, advance):
            launch(plan, options)
        yield publish(plan, out, max_failed=max_failed)
        if plan.matching:
            launch(plan, options, to_remember=True)
        remove_staging(out)
    finally:
        with suppress(FGWSError, OSError):
            plan.staging.store.delete_folder(plan.staging.folder)


@contextmanager
def _watching(plan: Plan, advance: Callable[[int], None] | None) -> Iterator[None]:
    """The staged files show the progress on any runner."""
    ended = threading.Event()

    def watch() -> None:
        shown = 0
        while advance and not ended.wait(_SECONDS_BETWEEN_LOOKS):
            with suppress(FGWSError, OSError):
                advance((done := plan.rows_scored()) - shown)
                shown = done

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
