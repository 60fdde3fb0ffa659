"""Rows that are damaged, large or scored before, in the transforms and in the job."""

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from apache_beam.ml.inference.base import RunInference
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.typehints.schemas import named_fields_from_element_type

from fgws_detect.files.limits import BATCH_BYTES
from fgws_detect.reporting.annotator import Annotator
from fgws_detect.reporting.columns import COLUMNS
from fgws_pipelines import (
    DetectAdversarial,
    DetectorHandler,
    LocalRunner,
    NormalizeDoFn,
    ReadRows,
    RepairDoFn,
)

MEGABYTE = "x" * 1_000_000


def local():
    return beam.Pipeline(LocalRunner(), argv=[])


@pytest.fixture
def batch_sizes(monkeypatch):
    sizes, annotate = [], Annotator.annotate
    monkeypatch.setattr(
        Annotator,
        "annotate",
        lambda self, texts, *rest: sizes.append(len(texts)) or annotate(self, texts, *rest),
    )
    return sizes


def test_bad_utf8_in_parquet_fails_one_row(guard, fgws_beam, tmp_path):
    texts = pa.array([b"a fine film", b"na\xefve", "naïve".encode()]).view(pa.string())
    pq.write_table(pa.table({"text": texts}), path := tmp_path / "in.parquet")
    assert fgws_beam(path, "--output-format", "parquet").exit_code == 0
    errors = pq.read_table(tmp_path / "out")["fgws_error"].to_pylist()
    assert errors == [None, "the cell in column 'text' is not UTF-8 text", None]
    with local() as pipeline:
        scored = pipeline | ReadRows(path) | DetectAdversarial(guard.detector)
        assert_that(scored | beam.Map(lambda row: row["fgws_flag"] is None), equal_to([False, True, False]))


def test_the_transforms_leave_no_column_of_an_earlier_run(guard):
    cells = {"text": "a fine film", "fgws_note": "the user's own"}
    wanted = [*cells, *COLUMNS]
    with local() as pipeline:
        for kind, element in {"dict": cells, "row": beam.Row(**cells)}.items():
            again = (
                pipeline
                | kind >> beam.Create([element])
                | f"Repair {kind}" >> beam.ParDo(RepairDoFn(guard.detector))
                | f"Normalize {kind}" >> beam.ParDo(NormalizeDoFn())
                | f"Detect {kind}" >> DetectAdversarial(guard.detector)
            )
            names = again | f"Names {kind}" >> beam.Map(
                lambda row: list(row if isinstance(row, dict) else row._asdict())
            )
            assert_that(names, equal_to([wanted]), label=f"Check {kind}")
        assert [name for name, _ in named_fields_from_element_type(again.element_type)] == wanted


def test_the_job_leaves_no_column_of_an_earlier_run(guard, fgws_beam, tmp_path):
    fgws_beam(guard.csv, "--repair", "--normalize", "--output-format", "parquet", out=tmp_path / "first")
    fgws_beam(tmp_path / "first", "--output-format", "parquet")
    assert pq.read_table(tmp_path / "out").column_names == ["id", "text", *COLUMNS]


@pytest.mark.parametrize(
    ("element", "step"),
    [
        ({"text": "fine", "file": MEGABYTE}, DetectAdversarial),
        (beam.Row(text="fine", file=MEGABYTE), DetectAdversarial),
        ((MEGABYTE, "fine"), DetectAdversarial),
        ({"text": "fine", "file": MEGABYTE}, lambda detector: RunInference(DetectorHandler(detector))),
    ],
    ids=["dict", "row", "key", "handler"],
)
def test_a_transforms_batch_is_bounded_by_whole_elements(guard, batch_sizes, element, step):
    with local() as pipeline:
        _ = pipeline | beam.Create([element]) | beam.FlatMap(lambda one: [one] * 100) | step(guard.detector)
    assert sum(batch_sizes) == 100
    assert max(batch_sizes) <= BATCH_BYTES // len(MEGABYTE)


def test_the_jobs_batch_is_bounded_by_whole_rows(fgws_beam, batch_sizes, tmp_path):
    pq.write_table(pa.table({"text": ["fine"] * 40, "file": [MEGABYTE] * 40}), tmp_path / "in.parquet")
    assert fgws_beam(tmp_path / "in.parquet", "--output-format", "parquet").exit_code == 0
    assert sum(batch_sizes) == 40
    assert max(batch_sizes) <= BATCH_BYTES // len(MEGABYTE)
