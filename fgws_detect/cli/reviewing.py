"""Having a person label rows, for `calibrate`, `recalibrate` and `learn`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import click

from fgws_detect.errors import InputError
from fgws_detect.files import ReadOptions, Sample, open_writer, read_texts, stores
from fgws_detect.text import fields

from . import paths

_COLUMNS = ("text", "text_pair")

reviewed_option = click.option(
    "--reviewed",
    type=paths.ROWS,
    multiple=True,
    metavar="FILE",
    help="Rows of CLEAN that a refused run wrote out, with their labels filled in. May be repeated.",
)


def read_reviewed(
    files: Sequence[str], reading: ReadOptions, model: Any = None
) -> tuple[list[Any], list[Any]]:
    """The texts that have a label, and those labels. With a `model`, each text has the other cells that it reads."""
    texts, labels = [], []
    for path in files:
        rows = read_texts(path, reading, with_cells=model and model.row)
        if rows.labels is None:
            raise InputError(
                f"no row of {path} has a label: fill in its {reading.label_column or 'label'} column"
            )
        texts += [text for text, label in zip(rows.texts, rows.labels, strict=True) if label is not None]
        labels += [label for label in rows.labels if label is not None]
    return texts, labels


def labels_of(sample: Sample, reviewed: Sequence[str], reading: ReadOptions) -> list[Any] | None:
    """The sample's labels, with those of the `reviewed` files in their place, however a spreadsheet saved them."""
    from fgws_detect.detectors.copies import plain

    if not reviewed:
        return sample.labels
    written = ReadOptions(pair_column=reading.pair_column and _COLUMNS[1], encoding=reading.encoding)
    texts, labels = read_reviewed(reviewed, written)
    given = dict(zip(map(plain, texts), labels, strict=True))
    own = sample.labels or [None] * len(sample.texts)
    return [given.get(plain(text), label) for text, label in zip(sample.texts, own, strict=True)]


@contextmanager
def writing_suspects(out: str) -> Iterator[None]:
    """If the block refuses a threshold, the rows that set it go to a new file beside the folder `out`."""
    from fgws_detect.detectors.clean_sample import RecallCollapseError

    try:
        yield
    except RecallCollapseError as error:
        place = stores.absolute(out)
        base, query = stores.without_query(place), stores.query_of(place)
        names = (f"{base}.review{f'-{at}' * (at > 1)}.csv{query}" for at in count(1))
        path = next(name for name in names if not stores.store_of(name).is_file(name))
        rows = [
            dict(zip(_COLUMNS, map(str, fields(text)), strict=False)) | {"label": None}
            for text in error.texts
        ]
        with open_writer(path, columns=list(rows[0])) as writer:
            writer.write(rows)
        raise InputError(
            f"{error}. They are in {path}: fill in its labels, and add --reviewed {path}"
        ) from None
