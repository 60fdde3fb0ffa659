"""Three parts of a data set that share no text: for the model, for calibration, and for the report."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import regex

from fgws_detect.errors import InputError, require, summarize
from fgws_detect.files import ReadOptions, open_table, read_texts
from fgws_detect.files.formats import format_by_extension
from fgws_detect.models import Model
from fgws_detect.text import Text, fields
from fgws_detect.text.samples import with_text

from .config import Grid

_SPLITS = {
    "train": "train",
    "validation": "validation",
    "val": "validation",
    "dev": "validation",
    "test": "test",
}
_ROWS_FOR_EACH_CLASS = 10
_NOT_A_LETTER = regex.compile(r"[^\p{L}\p{N}]+")


class Part(NamedTuple):
    texts: list[Any]
    labels: list[Any]

    def take(self, rows: Any) -> "Part":
        return Part([self.texts[row] for row in rows], [self.labels[row] for row in rows])

    def first(self, count: int | None) -> "Part":
        return Part(self.texts[:count], self.labels[:count])


@dataclass(frozen=True)
class Splits:
    train: Part
    calibration: Part
    report: Part
    notes: list[str] = field(default_factory=list)


def identity(text: Text) -> str:
    """Texts that differ only in case, spacing and punctuation are the same original."""
    return "|".join(_NOT_A_LETTER.sub("", side).casefold() or side for side in fields(text))


def split_files(folder: Path) -> dict[str, Path]:
    named = ((path.name.partition(".")[0].lower(), path) for path in sorted(folder.iterdir()))
    return {_SPLITS[name]: path for name, path in named if name in _SPLITS and format_by_extension(str(path))}


def open_splits(
    source: Path, grid: Grid, reading: ReadOptions, *, model: Model | None, develop: bool = False
) -> Splits:
    """From a file or a folder of splits. With no `model`, a victim is yet to be trained on them.

    With `develop`, half of the calibration part is reported on in the place of the test part.
    """
    files = split_files(source) if source.is_dir() else {"all": source}
    if not files:
        raise InputError(f"{source} has no file called train, validation or test")
    notes: list[str] = []
    parts = {name: _read(path, reading, grid.max_words, model, notes) for name, path in files.items()}
    if model is None:
        _refuse_stray_label(source, _joined(parts.values()).labels)
    train = parts.pop("train") if "train" in parts and len(parts) > 1 else Part([], [])
    if model is None and not train.texts:
        train, rest = _divided(_joined(parts.values()), 0.6, grid.seed)
        parts = {"all": rest}
    elif not train.texts:
        notes.append(
            "There is no train split, so detectors lack the model's training text. None of the data may be it."
        )
    if len(parts) == 1:
        calibration, report = _divided(next(iter(parts.values())), 0.5, grid.seed)
    elif {grid.calibrate_on, grid.report_on} == set(parts):
        calibration, report = parts[grid.calibrate_on], parts[grid.report_on]
    else:
        raise InputError("of calibrate_on and report_on, one must be validation and the other test")
    if develop:
        calibration, report = _divided(calibration, 0.5, grid.seed)
        notes.append("These are development figures, on half of the calibration part.")
    seen = set(map(identity, train.texts))
    kept = [_unseen(calibration.first(grid.calibration_rows), seen), _unseen(report, seen)]
    if (
        repeats := min(len(calibration.texts), grid.calibration_rows)
        + len(report.texts)
        - sum(len(p.texts) for p in kept)
    ):
        notes.append(f"Texts left out because they occur twice, or in another part: {repeats:,}.")
    if not kept[1].texts:
        raise InputError(f"{source} has no text left to report on, once repeated ones are left out")
    return Splits(train, kept[0], kept[1], notes)


def mixed(sets: Sequence[Splits], seed: int) -> Splits:
    """Several data sets as one, with the rows of each part shuffled together."""
    if len(sets) == 1:
        return sets[0]
    columns = zip(*((one.train, one.calibration, one.report) for one in sets), strict=True)
    train, calibration, report = (_divided(_joined(parts), 1, seed)[0] for parts in columns)
    return Splits(train, calibration, report, [note for one in sets for note in one.notes])


def downloaded(name: str, folder: Path) -> Path:
    """A Hugging Face data set, `NAME` or `NAME:CONFIG`, as a folder of splits."""
    target = folder / regex.sub(r"\W", "-", name)
    if not target.exists():
        datasets = require("datasets", "bench")
        try:
            loaded = datasets.load_dataset(*name.split(":", 1))
        except Exception as error:  # the hub and the builders each raise kinds of their own
            raise InputError(
                f"{name} is no file, folder or Hugging Face data set ({summarize(error)})"
            ) from error
        for split, rows in loaded.items():
            # Among named classes, -1 marks a withheld label. In a column of plain numbers it is a class.
            if "label" in rows.features and (
                isinstance(rows.features["label"], datasets.ClassLabel)
                or list(rows["label"]) == [-1] * len(rows)
            ):
                rows = rows.filter(lambda row: row["label"] != -1)
            if split in _SPLITS and len(rows):
                rows.shuffle(seed=0).to_parquet(folder / "partial" / target.name / f"{split}.parquet")
        (folder / "partial" / target.name).rename(target)
    return target


def _read(
    path: Path, reading: ReadOptions, max_words: int | None, model: Model | None, notes: list[str]
) -> Part:
    """Adds to `notes`."""
    with open_table(path, reading) as table:
        if reading.pair_column is None and "text_pair" in table.columns:
            reading = replace(reading, pair_column="text_pair")
        if reading.label_column is None and "labels" in table.columns and "label" not in table.columns:
            reading = replace(reading, label_column="labels")
    sample = read_texts(path, reading, with_cells=model.row if model and model.frame else None)
    if sample.skipped:
        notes.append(
            f"Rows of {path.name} left out because they are blank or unreadable: {sample.skipped:,}."
        )
    texts = [
        with_text(t, " ".join(t.split(" ")[:max_words])) if max_words and isinstance(t, str) else t
        for t in sample.texts
    ]
    return Part(texts, sample.labels or [None] * len(texts))


def _refuse_stray_label(source: Path, labels: list[Any]) -> None:
    """A victim that is trained here would take a misspelt label for a class."""
    counts = Counter(label for label in labels if isinstance(label, str | int | float))
    strays = [label for label, count in counts.items() if count == 1]
    if strays and len(labels) > _ROWS_FOR_EACH_CLASS * len(counts):
        raise InputError(
            f"only one row of {source.name} has the label {strays[0]!r}, which is too few to train a class on; "
            "correct or remove it"
        )


def _joined(parts: Iterable[Part]) -> Part:
    return Part(*(list(chain(*column)) for column in zip(*parts, strict=True)))


def _divided(part: Part, share: float, seed: int) -> tuple[Part, Part]:
    rows = Random(seed).sample(range(len(part.texts)), len(part.texts))
    cut = int(share * len(rows))
    return part.take(rows[:cut]), part.take(rows[cut:])


def _unseen(part: Part, seen: set[str]) -> Part:
    """Adds them to `seen`."""
    rows = []
    for row, key in enumerate(map(identity, part.texts)):
        if key not in seen:
            seen.add(key)
            rows.append(row)
    return part.take(rows)
