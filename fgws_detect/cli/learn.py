"""`fgws learn`: teach a saved detector the true classes of some rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import click

from fgws_detect.detector_source import DetectorSource
from fgws_detect.files import ReadOptions, open_table, read_texts
from fgws_detect.files.headers import find_column
from fgws_detect.reporting.annotator import Annotator
from fgws_detect.reporting.held_out import lesson_line

from . import options, paths
from .reviewing import labels_of, read_reviewed, reviewed_option, writing_suspects
from .terminal import say

_FIGURES = {
    "reported": "reported rows",
    "alike": "  the last quarter, if held out",
    "cleared": "cleared rows",
    "honest": "honest rows of the clean sample",
}


@click.command("learn", cls=paths.Command)
@click.argument("files", type=paths.ROWS, nargs=-1, required=True, metavar="REVIEWED...")
@click.option(
    "--clean",
    type=paths.ROWS,
    required=True,
    metavar="CLEAN",
    help="Ordinary traffic, which sets the threshold. The calibration sample will do.",
)
@click.option(
    "--out", type=paths.NEW_DETECTOR, required=True, metavar="DIR2", help="Where to save the new detector."
)
@reviewed_option
@options.saved_detector
@options.labelled_read_options
def command(
    *,
    files: Sequence[str],
    clean: str,
    out: str,
    reviewed: Sequence[str],
    source: DetectorSource,
    reading: ReadOptions,
) -> None:
    """Stop the rows that REVIEWED labels as bad, and their like, and no longer flag those that it labels as harmless.

    REVIEWED is the output of `fgws detect` with a label column filled in for some rows, or any file of texts and
    their true classes. Of two labels for one text, the later counts. Nothing is attacked, and if the result would
    break the false-alarm rate, nothing is saved.
    """
    from fgws_detect.models.failures import naming_rows
    from fgws_detect.saved.folder import check_writable

    check_writable(out)
    detector = source.open()
    Annotator(detector).check(pairs=reading.pair_column is not None)
    texts, labels = read_reviewed(files, reading, detector.model_)
    sample = read_texts(clean, _for_sample(clean, reading), with_cells=detector.model_.row)
    with writing_suspects(out), naming_rows([*enumerate(sample.texts), *enumerate(texts)]):
        taught = detector.learn(
            texts, labels, clean=sample.texts, clean_labels=labels_of(sample, reviewed, reading)
        )
    taught.save(out, bundle_model=source.needs_bundling)
    lesson = taught.lessons_.history[-1]
    for line in (f"Learned {lesson_line(lesson)}.", *_effect_lines(lesson, taught.reset_recall_)):
        say(line)
    say(f"Saved {out}.")


def _for_sample(path: str, reading: ReadOptions) -> ReadOptions:
    """The sample has a format of its own, and need not have the reviewers' label column."""
    own = replace(reading, format=None, sheet=None, label_column=None)
    if reading.label_column and path != "-":
        with open_table(path, own) as table:
            return replace(own, label_column=find_column(reading.label_column, table.columns))
    return own


def _effect_lines(lesson: Mapping[str, Any], recall: Mapping[str, tuple[float, float]]) -> list[str]:
    """What a lesson changed. `recall` is the detector's `reset_recall_`."""
    lines = [f"{'Flagged, of those the model passes':<36}{'texts':>7}{'before':>9}{'after':>9}"]
    for key, name in _FIGURES.items():
        total, before, after = lesson["figures"][key]
        lines += [f"{name:<36}{total:>7,}{before / total:>9.1%}{after / total:>9.1%}"] if total else []
    lines += [f"{f'evasions: {family}':<43}{was:>9.1%}{now:>9.1%}" for family, (was, now) in recall.items()]
    if count := lesson["taken_as_bad"]:
        lines.append(
            f"{count:,} unlabelled rows of the clean sample copy or resemble the reports, and were taken as bad. "
            "If honest rows look like that, give the sample labels."
        )
    held, _, caught = lesson["figures"]["alike"]
    if lesson["unlabelled"] and 2 * caught < held:
        lines.append(
            "Rows like the reports mostly pass. If the clean sample has such rows, label them as bad."
        )
    if count := lesson["stopped_by_model"]:
        lines.append(f"The model itself stops {count:,} of the cleared rows, and will until it is retrained.")
    return lines
