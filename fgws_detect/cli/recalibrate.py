"""`fgws recalibrate`: set a saved detector's threshold on fresh clean text."""

from collections.abc import Sequence
from dataclasses import replace

import click

from fgws_detect.detector_source import DetectorSource
from fgws_detect.detectors.rates import with_rate
from fgws_detect.files import ReadOptions, read_texts
from fgws_detect.reporting.annotator import Annotator

from . import options, paths
from .reviewing import labels_of, reviewed_option, writing_suspects
from .terminal import say


@click.command("recalibrate", cls=paths.Command)
@click.argument("path", type=paths.ROWS, metavar="CLEAN")
@click.option(
    "--out",
    type=paths.NEW_DETECTOR,
    required=True,
    metavar="DIR2",
    help="Where to save the detector with its new threshold.",
)
@reviewed_option
@options.saved_detector
@options.labelled_read_options
def command(
    *, path: str, out: str, reviewed: Sequence[str], source: DetectorSource, reading: ReadOptions
) -> None:
    """Set the threshold of a saved detector on CLEAN, as after a drift. Nothing is attacked, and nothing refitted.

    CLEAN is recent traffic on which the model was not trained. If attacks in it would cost much recall, nothing is
    saved, and the rows that set the threshold are written out for you to label.
    """
    from fgws_detect.models.failures import naming_rows
    from fgws_detect.saved.folder import check_writable

    check_writable(out)
    detector = replace(source, fpr=None).open()
    Annotator(detector).check(pairs=reading.pair_column is not None)
    sample = read_texts(path, reading, with_cells=detector.model_.row)
    if sample.skipped:
        say(f"Left out {sample.skipped:,} rows without a usable text.")
    labels = labels_of(sample, reviewed, reading)
    with naming_rows(enumerate(sample.texts)):
        scored = detector._scored_sample(sample.texts)

    def flagged() -> str:
        count, total = (detector._over_threshold(scored) > 0).sum(), len(sample.texts)
        rate = max(detector.false_alarm_rates().values())
        return f"{count:,} of {total:,} texts flagged ({count / (total or 1):.2%}), where the rate allows {rate:.2%}."

    before = flagged()
    if source.fpr is not None:
        detector.fpr = with_rate(detector.fpr, source.fpr)
    with writing_suspects(out):
        detector._reset_threshold(sample.texts, labels, scored)
    detector.save(out, bundle_model=source.needs_bundling)
    say(f"Before: {before}")
    say(f"After:  {flagged()}")
    count = len(detector.threshold_.guarded_scores(detector.fpr))
    say(f"The new threshold is set on {count:,} texts, without copies or training text.")
    for family, (was, now) in detector.reset_recall_.items():
        say(f"Caught of the family {family}: {was:.0%} before, {now:.0%} after.")
    say(f"Saved {out}.")
