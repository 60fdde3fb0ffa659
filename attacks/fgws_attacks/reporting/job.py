"""One run of `fgws attack`: a file in, a file out, and a report."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from fgws_detect.cli.terminal import console, escape, progress, say
from fgws_detect.errors import InputError
from fgws_detect.files import (
    ReadOptions,
    Table,
    WriteOptions,
    Writer,
    formats,
    open_table,
    open_writer,
    stores,
)
from fgws_detect.files.cells import as_json
from fgws_detect.languages import get_language
from fgws_detect.models import Model, as_model

from ..api import attack_rows
from ..engine import AttackResult
from ..recipes import get_recipe
from ..settings import Settings
from . import records
from .display import difference, figures_table
from .journal import Journal
from .judging import JudgingSample, judging_columns
from .metrics import Metrics
from .quality import MEASURES

_DECIDING = ("threshold", "multi_label", "classes", "outputs")
_FREE_TO_CHANGE = ("device", "precision", "parallel", "batch_size", "concurrency", "rate_limit", "retries")


@dataclass(frozen=True, kw_only=True)
class Job:
    path: str
    out: str
    model: str
    recipe: str
    settings: Settings
    reading: ReadOptions = field(default_factory=ReadOptions)
    writing: WriteOptions = field(default_factory=WriteOptions)
    model_options: Mapping[str, Any] = field(default_factory=dict)
    thesaurus: str | None = None
    """The file that `settings.synonyms` was read from."""
    limit: int | None = None
    resume: bool = True
    measures: Sequence[str] = ()
    show: int = 0
    sample: str | None = None
    sample_size: int = 50
    summary: str | None = None

    @property
    def pairs(self) -> bool:
        return self.reading.pair_column is not None

    @cached_property
    def victim(self) -> Model:
        """Opened only when there is a row left to attack."""
        settings = self.settings
        return as_model(
            self.model, device=settings.device, precision=settings.precision, **self.model_options
        )

    @property
    def queries(self) -> int:
        return self.victim.queries if "victim" in vars(self) else 0


def run(job: Job) -> None:
    get_recipe(job.recipe)
    with ExitStack() as files:
        # Every file is opened before the attack, so that a bad path does not cost the run.
        table = files.enter_context(open_table(job.path, job.reading))
        summary = files.enter_context(stores.atomic_file(job.summary)) if job.summary else None
        columns = judging_columns(pairs=job.pairs)
        judged = files.enter_context(open_writer(job.sample, columns=columns)) if job.sample else None
        measures = [MEASURES[name](job.settings) for name in dict.fromkeys(job.measures)]
        metrics = Metrics(get_language(job.settings.language), measures)
        sample = JudgingSample(job.sample_size, job.settings.seed)
        for result in _written(job, table):
            metrics.add([result])
            if result.outcome == "success":
                sample.offer(result)
                if metrics.outcomes["success"] <= job.show:
                    _show(result)
        figures = metrics.figures() | {"total_queries": job.queries}
        if judged:
            judged.write(sample.rows())
        if summary:
            summary.write(json.dumps(figures, indent=2).encode() + b"\n")
    console().print(figures_table(figures))


def _written(job: Job, table: Table) -> Iterator[AttackResult]:
    """Every result of the run, earlier ones included, each as soon as it is on disk."""
    out = _local_name(job.out)
    if job.out == "-" or stores.is_device(out):
        with _open(job) as writer:
            yield from _through(writer, _attacked(job, table, None))
    elif stores.is_local(job.out) and _is_plain_json_lines(job):
        journal = _journal(job, Path(out))
        yield from _attacked(job, table, journal)
        journal.finish()
    else:
        journal = _journal(job, Path(f"{out}.partial.jsonl"))
        with _open(job) as writer:
            yield from _through(writer, _attacked(job, table, journal))
        journal.finish()
        journal.path.unlink()


def _local_name(out: str) -> str:
    """What the files of an unfinished run are named after. For an object store, they lie in the working folder."""
    if stores.is_local(out):
        return out.removeprefix("file://")
    return f".fgws-{hashlib.sha256(out.encode()).hexdigest()[:12]}"


def _is_plain_json_lines(job: Job) -> bool:
    format = job.writing.format or formats.format_by_extension(job.out)
    return format == "jsonl" and not formats.compression_of(job.out)


def _open(job: Job) -> Any:
    return open_writer(job.out, job.writing, columns=records.column_names(pairs=job.pairs))


def _through(writer: Writer, results: Iterable[AttackResult]) -> Iterator[AttackResult]:
    if writer.format == "parquet":
        writer.types.update(records.arrow_types())
    for result in results:
        writer.write([records.to_record(result)])
        yield result


def _journal(job: Job, path: Path) -> Journal:
    given = {**vars(job.settings), **dict.fromkeys(_DECIDING), **job.model_options}
    settings = {name: value for name, value in given.items() if name not in _FREE_TO_CHANGE}
    settings["entities"] = job.settings.entities and len(job.settings.entities[0])
    del settings["synonyms"]
    settings["thesaurus"] = job.thesaurus
    settings["harmless"] = len(settings.pop("harmless_texts"))
    options = {"recipe": job.recipe, "model": job.model, "label_column": job.reading.label_column, **settings}
    out = _local_name(job.out)
    return Journal(path, Path(f"{out}.resume"), options, resume=job.resume, like=out)


def _attacked(job: Job, table: Table, journal: Journal | None) -> Iterator[AttackResult]:
    unreadable: dict[int, str] = {}
    rows = islice(_rows(job, table, unreadable), job.limit)
    done = 0
    for result in journal.results() if journal else ():
        if (row := next(rows, None)) is None or as_json(row[1]) != as_json(result.original):
            raise InputError(
                f"the unfinished run in {job.out} had another row {done}: pass --restart to discard it"
            )
        done += 1
        yield result
    if done:
        say(f"Going on after the {done:,} rows of an interrupted run.")
    if (first := next(rows, None)) is None:
        return
    whole = (
        (number, job.victim.row(text, cells), label) for number, text, label, cells in chain([first], rows)
    )
    with progress("Rows attacked", job.limit) as advance:
        advance(done)
        for result in attack_rows(job.victim, whole, job.recipe, job.settings, check_labels=not done):
            result = replace(result, reason=unreadable.pop(result.source_row, result.reason))
            if journal:
                journal.append(result)
            advance(1)
            yield result


def _rows(
    job: Job, table: Table, unreadable: dict[int, str]
) -> Iterator[tuple[int, Any, Any, dict[str, Any]]]:
    """Each row's number, text, label and cells. Notes in `unreadable` why a row could not be parsed."""
    for number, row in enumerate(table):
        if row.error:
            unreadable[number] = row.error
        yield number, (None, None) if row.error and job.pairs else row.text, row.label, row.cells


def _show(result: AttackResult) -> None:
    change = escape(f"row {result.source_row}, {result.label} → {result.prediction}:")
    console().print(change, difference(result.original, result.edits), soft_wrap=True)
