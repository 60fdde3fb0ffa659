"""Detection in Apache Spark. This needs the `spark` extra, and no Beam."""

import atexit
import os
import shutil
import tarfile
import tempfile
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa

from fgws_detect.detector_source import DetectorSource, guard_parameters
from fgws_detect.errors import InputError, require
from fgws_detect.files.added import outdated_columns
from fgws_detect.files.headers import find_column, missing_column
from fgws_detect.reporting.annotator import Annotator
from fgws_detect.reporting.columns import column_names
from fgws_detect.reporting.frames import added_columns
from fgws_detect.reporting.scoring import Remembering

from .manifests import saved_manifest
from .matching import Matching
from .spark_shuffling import Scoring, remembered

__all__ = ["annotate"]


def annotate(
    frame: Any,
    folder: str | os.PathLike[str],
    *,
    text_column: str = "text",
    pair_column: str | None = None,
    model: Any = None,
    trust: bool = False,
    fpr: float | None = None,
    device: str = "auto",
    precision: str = "auto",
    model_options: Mapping[str, Any] | None = None,
    repair: bool | str = False,
    on_review: str | None = None,
    review_below: float | None = None,
    memory: Any = None,
    keep: Any = None,
    time_column: str | None = None,
    sender_column: str | None = None,
) -> Any:
    """Add the columns of `fgws detect` to a Spark frame.

    The detector is opened on the driver at once, so that a wrong argument fails before any task starts. Each worker
    process then loads it once. A local folder, and a model in a local file or folder, are shipped to the executors,
    which need this package installed.

    Parameters
    ----------
    frame : pyspark.sql.DataFrame
        Of a classic session or of Spark Connect. Only the columns that are scored reach Python.
    folder : str or path
        A saved detector, on the driver's disk or in an object store.
    text_column : str, default "text"
        The column that holds the text; ``a.b`` is the field b of the struct a.
    pair_column : str, optional
        The one that holds the second text of a sentence pair.
    model, trust, device, precision, model_options
        As for `fgws_detect.load`. A model object travels by pickle, and limits apply to each worker process.
    fpr : float, optional
        The false-alarm rate, in place of the saved one.
    repair : bool or {"all", "disguises", "none"}, default False
        Also add a guard's ``fgws_label``, ``fgws_verdict`` and ``fgws_confidence``. A string says which repairs may
        change a label without review.
    on_review, review_below : optional
        As for `fgws_detect.GuardedClassifier`. Either implies `repair`.
    memory : Memory, path or URL, optional
        Also flag retries of recent rows, and add ``fgws_group``. The executors must be able to reach it. With a memory
        this call is not lazy: it scores all rows, keeps the result on the executors, and then writes the memory.
    keep : str or timedelta, optional
        As for `Memory`, where `memory` is a path.
    time_column, sender_column : str, optional
        With a memory, when each row came and from whom. By default they came now, in the order of ``frame.collect()``.

    Returns
    -------
    pyspark.sql.DataFrame
        Every row and column of `frame`, and the ``fgws_*`` columns in place of any earlier run's. A row that cannot
        be scored has a null ``fgws_flag`` and an ``fgws_error``. A model that is down fails the task.

    Examples
    --------
    ::

        scored = annotate(spark.read.parquet("messages"), "guard", text_column="body")
        scored.where("fgws_flag").groupBy("fgws_reason").count().show()
    """
    if not isinstance(frame, require("pyspark.sql", "spark").DataFrame):
        raise InputError(f"expected a Spark frame, not a {type(frame).__name__}; see `detector.annotate`")
    remembering = Remembering.of(memory, time_column=time_column, sender_column=sender_column, keep=keep)
    if remembering and frame.isStreaming:
        raise InputError("a memory needs a frame that ends: call annotate inside writeStream.foreachBatch")
    policy = repair if isinstance(repair, str) else None
    source = DetectorSource(
        detector=os.fspath(folder),
        model=model,
        trust=trust,
        fpr=fpr,
        device=device,
        precision=precision,
        model_options=model_options,
        guarding=guard_parameters(
            bool(repair), repair=policy, on_review=on_review, review_below=review_below
        ),
    )
    annotator = source.annotator()
    annotator.check(pairs=pair_column is not None, names=frame.columns)

    sides = {"text_column": text_column, "pair_column": pair_column}
    named = sides | (remembering.columns if remembering else {})
    read = {name: _column(frame, name, option) for option, name in named.items() if name is not None}
    read |= {name: _column(frame, name, "the model's options") for name in annotator.other_columns()}
    names = column_names(
        pairs=pair_column is not None, verdicts=source.guarding is not None, groups=bool(remembering)
    )
    types = annotator.arrow_types()
    added = frame.sparkSession.createDataFrame(pa.table({name: pa.nulls(1, types[name]) for name in names}))
    shipment = _Shipment(source, _ship(frame.sparkSession, source))
    answer = f"fgws_{shipment.key}"
    if remembering is None:
        scored = frame.select("*", _scored(shipment, read, sides, added.schema).alias(answer))
    else:
        annotator.rule()  # before a memory is made in vain
        own = {name: types[name] for name in names}
        scoring = Scoring(partial(_annotator, shipment), Matching(remembering), list(read), sides, own)
        scored = remembered(frame, scoring, [path for path, _ in read.values()], answer, added.schema)
    return (
        scored.drop(*outdated_columns(frame.columns, names, read=read))
        .select("*", f"{answer}.*")
        .drop(answer)
    )


def _column(frame: Any, wanted: str, option: str) -> tuple[str, Any]:
    """A column's path and its type. ``a.b`` is the column of that name, or else the field b of the struct a."""
    path, kind, rest = [], frame.schema, wanted
    while rest:
        names = getattr(kind, "names", ())
        found = find_column(rest, names)
        outer, _, rest = rest.partition(".") if found is None else (found, "", "")
        if (name := find_column(outer, names)) is None:
            raise missing_column(wanted, frame.columns, source="the frame", option=option)
        path.append("`{}`".format(name.replace("`", "``")))
        kind = kind[name].dataType
    return ".".join(path), kind


def _scored(
    shipment: "_Shipment", read: Mapping[str, tuple[str, Any]], sides: Mapping[str, Any], schema: Any
) -> Any:
    """The added columns as one struct. The rest of each row waits in Spark, whatever its names and types."""
    import pandas as pd
    from pyspark.sql import functions, types

    # pandas would fail a whole batch for one cell of bad UTF-8, so text travels as bytes.
    texts = {name for name, (_, kind) in read.items() if isinstance(kind, types.StringType)}
    integers = {name for name, (_, kind) in read.items() if isinstance(kind, types.IntegralType)}

    def restored(name: str, cells: Any) -> Any:
        if name in texts:
            return pa.array(cells, pa.large_binary()).view(pa.large_string())
        return pa.array(cells, pa.int64() if name in integers else None)  # With a null, they came as floats.

    def score(batch: pd.DataFrame) -> pd.DataFrame:
        table = pa.table({name: restored(name, cells) for name, cells in batch.items()})
        verdicts = shipment.source.guarding is not None
        added = added_columns(_annotator(shipment), table, **sides, verdicts=verdicts)
        return pd.DataFrame(added.to_pydict(), dtype=object)

    columns = {name: functions.col(path) for name, (path, _) in read.items()}
    sent = [(cells.cast("binary") if name in texts else cells).alias(name) for name, cells in columns.items()]
    scoring = functions.pandas_udf(score, schema)  # type: ignore[call-overload]
    # Spark would copy a deterministic function into each filter on its result, and so score the rows twice.
    return scoring.asNondeterministic()(functions.struct(*sent))


@dataclass(frozen=True)
class _Shipment:
    """What a worker needs to open the detector. Two are equal if they are copies of one."""

    source: DetectorSource = field(compare=False)
    shipped: Mapping[str, tuple[str, str]] = field(compare=False)
    """For ``detector`` and ``model``, if they were shipped: the archive, and the name in it."""
    key: str = field(default_factory=lambda: uuid.uuid4().hex)


def _ship(session: Any, source: DetectorSource) -> dict[str, tuple[str, str]]:
    record = saved_manifest(source).model
    paths = {"detector": source.detector, "model": record.source if source.model is None else source.model}
    local = {what: path for what, path in paths.items() if isinstance(path, str) and os.path.exists(path)}
    return {what: _send(session, path) for what, path in local.items()}


def _send(session: Any, path: str) -> tuple[str, str]:
    """Executors fetch an archive when they first need it, so it stays for as long as the driver runs."""
    scratch = tempfile.mkdtemp(prefix="fgws-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    archive, name = os.path.join(scratch, f"fgws-{uuid.uuid4().hex}.tar"), os.path.basename(path)
    with tarfile.open(archive, "w", dereference=True) as tar:
        tar.add(path, name)
    session.addArtifacts(archive, archive=True)
    return os.path.basename(archive), name


@lru_cache(maxsize=4)
def _annotator(shipment: _Shipment) -> Annotator:
    from pyspark import SparkFiles

    paths: dict[str, Any] = {
        what: os.path.join(SparkFiles.get(archive), name)
        for what, (archive, name) in shipment.shipped.items()
    }
    return replace(shipment.source, **paths).annotator()
