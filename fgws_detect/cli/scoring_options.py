"""The options that `fgws detect` and `fgws beam` share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from fgws_detect.detector_source import REPAIR_POLICIES, guard_parameters
from fgws_detect.files import stores
from fgws_detect.files.writer import json_file
from fgws_detect.reporting.summary import Summary

from . import options, paths
from .file_options import Command, gathered

_SAVED = (
    click.option(
        "--detector",
        type=paths.DETECTOR,
        required=True,
        metavar="DIR",
        help="A folder saved by `fgws calibrate`.",
    ),
    click.option(
        "--model",
        type=paths.MODEL,
        metavar="M",
        help=f"The classifier, in place of the recorded one: {options.MODEL_FORMS}.",
    ),
    click.option("--trust", is_flag=True, help="Open the folder's model even if that runs code."),
    click.option(
        "--fpr",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        help="The false-alarm rate, in place of the saved one.",
    ),
    options.device,
    options.precision,
    options.call_options,
)
_RUN = (
    click.option(
        "--max-failed",
        type=click.FloatRange(0, 1),
        metavar="SHARE",
        help="With a greater share of failed rows, fail and write nothing.",
    ),
    click.option(
        "--summary",
        "summary_path",
        type=paths.NEW_FILE,
        metavar="FILE",
        help="Also write the summary as JSON.",
    ),
)
_REPAIR = {
    "repair": click.option(
        "--repair", is_flag=True, help="Also add a final fgws_label, fgws_verdict and fgws_confidence."
    ),
    "repair_policy": click.option(
        "--repair-policy",
        type=click.Choice(REPAIR_POLICIES),
        help="Which repairs may change a label without review. Implies --repair.  "
        "[default: disguises if a class is guarded, else all]",
    ),
    "on_review": click.option(
        "--on-review",
        type=click.Choice(["stop", "pass"]),
        help="The fgws_label of a row under review: a class that is not guarded, or the bare model's. "
        "Implies --repair.  [default: stop if a class is guarded]",
    ),
    "review_below": click.option(
        "--review-below",
        type=click.FloatRange(0, 1),
        metavar="P",
        help="Send a label with a lower probability to review. Implies --repair.",
    ),
}


def saved_detector_options(command: Command) -> Command:
    """The arguments of a `DetectorSource`, each under its own name."""
    for option in reversed(_SAVED):
        command = option(command)
    return command


def scoring_options(command: Command) -> Command:
    """Those, with ``max_failed``, ``summary_path`` and ``guarding``: a guard's parameters, or None for no repair."""
    for option in reversed(_RUN):
        command = option(command)
    return saved_detector_options(gathered(command, _REPAIR, "guarding", _guarding))


def _guarding(*, repair: bool, repair_policy: str | None, **others: Any) -> dict[str, Any] | None:
    return guard_parameters(repair, repair=repair_policy, **others)


@contextmanager
def summary_file(
    path: str | None, *, create: Callable[[str], Any] = stores.atomic_file
) -> Iterator[Callable[[Summary], object]]:
    """Yields what writes the summary. The file is opened first, so that a bad path does not cost the run."""
    if path is None:
        yield lambda summary: None
        return
    with json_file(path, create=create) as write:
        yield lambda summary: write(summary.as_dict())
