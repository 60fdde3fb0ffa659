"""Detection in Apache Spark. This needs the `spark` extra, and no Beam."""

import atexit
import os
import shutil
import tarfile
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa

from fgws_detect.batch import DetectorSource, saved_manifest
from fgws_detect.errors import InputError, require
from fgws_detect.reporting.annotator import Annotator
from fgws_detect.reporting.columns import column_names
from fgws_detect.reporting.frames import added_columns, columns_read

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
) -> Any:
    """Add the columns of `fgws detect` to a Spark frame.

    The detector is opened on the driver at once, so that a wrong argument fails before any task starts. Each worker
    process then loads it once. A local folder, and a model in a local file or folder, are shipped to the executors,
    which need this package installed.

    Parameters
    ----------
    frame : pyspark.sql.DataFrame
        Of a classic session; Spark Connect has not been tried.
    folder : str or path
        A saved detector, on the driver's disk or in an object store.
    text_column : str, default "text"
        The column that holds the text; ``a.b`` is the field b of the struct a.
    pair_column : str, optional
        The one that holds the second text of a sentence pair.
    model : optional
        The classifier, in place of the one that the folder records. An object travels by pickle.
    trust : bool, default False
        Open the folder's model even if that runs code.
    fpr : float, optional
        The false-alarm rate, in place of the saved one.
    device, precision : str, default "auto"
        Where a transformer runs, and at what precision.
    model_options : dict, optional
        Arguments of `as_model`, such as ``concurrency`` and ``rate_limit``. They apply to each worker process.

    Returns
    -------
    pyspark.sql.DataFrame
        Every row and column of `frame`, and the ``fgws_*`` columns. A row that cannot be scored has a null
        ``fgws_flag`` and an ``fgws_error``. A model that is down fails the task.

    Examples
    --------
    >>> scored = annotate(spark.read.parquet("messages"), "guard", text_column="body")  # doctest: +SKIP
    >>> scored.where("fgws_flag").groupBy("fgws_reason").count().show()  # doctest: +SKIP
    """
    if not isinstance(frame, require("pyspark.sql", "spark").DataFrame):
        raise InputError(f"expected a Spark frame, not a {type(frame).__name__}; see `detector.annotate`")
    source = DetectorSource(
        detector=os.fspath(folder),
        model=model,
        trust=trust,
        fpr=fpr,
        device=device,
        precision=precision,
        model_options=model_options or {},
    )
    annotator = source.annotator()
    where: dict[str, Any] = {"text_column": text_column, "pair_column": pair_column}
    columns_read(annotator, frame.columns, **where)
    names, types = column_names(pairs=pair_column is not None), annotator.arrow_types()
    added = frame.sparkSession.createDataFrame(
        pa.schema([(name, types[name]) for name in names]).empty_table()
    )
    kept = frame.drop(*names)
    schema = type(kept.schema)([*kept.schema.fields, *added.schema.fields])
    return kept.mapInArrow(partial(_annotate_batches, _ship(frame.sparkSession, source), where), schema)


@dataclass(frozen=True)
class _Shipment:
    """What a worker needs to open the detector. Two are equal if they are copies of one."""

    source: DetectorSource = field(compare=False)
    shipped: Mapping[str, tuple[str, str]] = field(compare=False)
    """For ``detector`` and ``model``, if they were shipped: the archive, and the name in it."""
    key: str = field(default_factory=lambda: uuid.uuid4().hex)


def _ship(session: Any, source: DetectorSource) -> _Shipment:
    record = saved_manifest(source.detector).model
    paths = {"detector": source.detector, "model": record.source if source.model is None else source.model}
    local = {what: path for what, path in paths.items() if isinstance(path, str) and os.path.exists(path)}
    return _Shipment(source, {what: _send(session, path) for what, path in local.items()})


def _send(session: Any, path: str) -> tuple[str, str]:
    """Executors fetch an archive when they first need it, so it stays for as long as the driver runs."""
    scratch = tempfile.mkdtemp(prefix="fgws-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    archive, name = os.path.join(scratch, f"fgws-{uuid.uuid4().hex}.tar"), os.path.basename(path)
    with tarfile.open(archive, "w", dereference=True) as tar:
        tar.add(path, name)
    session.sparkContext.addArchive(archive)
    return os.path.basename(archive), name


@lru_cache(maxsize=4)
def _annotator(shipment: _Shipment) -> Annotator:
    from pyspark import SparkFiles

    paths: dict[str, Any] = {
        what: os.path.join(SparkFiles.get(archive), name)
        for what, (archive, name) in shipment.shipped.items()
    }
    return replace(shipment.source, **paths).annotator()


def _annotate_batches(shipment: _Shipment, where: Mapping[str, Any], batches: Iterator[Any]) -> Iterator[Any]:
    for batch in batches:
        table = pa.Table.from_batches([batch])
        added = added_columns(_annotator(shipment), table, **where)
        names = [*table.column_names, *added.column_names]
        yield from pa.table([*table.columns, *added.columns], names=names).to_batches()
