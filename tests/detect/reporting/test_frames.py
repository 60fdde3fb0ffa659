import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fgws_detect import FGWSDetector
from fgws_detect.errors import InputError
from fgws_detect.reporting.columns import COLUMNS


@pytest.fixture(scope="module")
def detector(review_model, review_sample):
    return FGWSDetector(review_model, fpr=0.2).fit(review_sample.texts)


@pytest.fixture
def table(review_sample):
    at = pa.array(range(41), pa.timestamp("ns"))
    return pa.table(
        {"at": at, "body": [*review_sample.texts[:40], None], "n": pa.array(range(41), pa.uint8())}
    )


@pytest.mark.parametrize(
    "convert", [pa.table, lambda table: table.to_batches()[0], pa.Table.to_pandas, pl.from_arrow]
)
def test_the_same_kind_of_frame_comes_back(detector, table, convert):
    frame = convert(table)
    annotated = detector.annotate(frame, text_column="body")
    assert type(annotated) is type(frame)
    assert pa.table(frame).column_names == ["at", "body", "n"]
    result, found = pa.table(annotated), detector.inspect(table["body"].to_pylist())
    assert result.column_names == ["at", "body", "n", *COLUMNS]
    assert result.select(range(3)).equals(pa.table(frame))
    assert {one.flag for one in found} == {True, False, None}
    for name in ("flag", "score", "prediction", "repaired_text", "error", "reason"):
        assert result[f"fgws_{name}"].to_pylist() == [getattr(one, name) for one in found]
    assert len(detector.annotate(frame[:0], text_column="body")) == 0


def test_an_index_with_repeats_and_the_types_are_kept(detector, review_sample):
    frame = pd.DataFrame(
        {"text": pd.Categorical(review_sample.texts[:4]), 7: [[1], None, {}, np.inf]}, index=[9, 2, 2, 0]
    )
    annotated = detector.annotate(frame)
    pd.testing.assert_frame_equal(annotated[["text", 7]], frame)
    assert annotated["fgws_score"].tolist() == detector.score_samples(review_sample.texts[:4]).tolist()
    pd.testing.assert_frame_equal(detector.annotate(annotated), annotated)


def test_a_field_of_a_struct(detector):
    annotated = detector.annotate(
        pl.DataFrame({"review": [{"text": "fine"}, None]}), text_column="review.text"
    )
    assert annotated["fgws_flag"].to_list() == [False, None]


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (["fine"], {}, "not a list"),
        (pl.LazyFrame({"text": ["fine"]}), {}, "collect a lazy frame"),
        (pd.DataFrame({"body": ["fine"]}), {}, "no column 'text'; its columns are 'body'"),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), {}, "two columns of the same name"),
        (pd.DataFrame({"text": ["a"], "more": ["b"]}), {"pair_column": "more"}, "single texts"),
    ],
)
def test_what_cannot_be_scored_is_refused(detector, frame, options, message):
    with pytest.raises(InputError, match=message):
        detector.annotate(frame, **options)
