"""Rows that went through one of our commands, and go through another."""

import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fgws_attacks.rules.application import MODEL_COLUMNS, RULE_COLUMNS
from fgws_detect import FGWSDetector
from fgws_detect.files import open_table, open_writer
from fgws_detect.files.added import ADDED, DETECTION, VERDICT, outdated_columns
from fgws_detect.normalizer import output as normalization
from fgws_detect.reporting.columns import COLUMNS

NORMALIZED = normalization.column_names(pairs=False)
SCORED = dict.fromkeys((*DETECTION, *VERDICT, *NORMALIZED), "old")


@pytest.fixture(scope="module")
def detector(review_model_file, review_sample):
    return FGWSDetector(str(review_model_file), fpr=0.2).fit(review_sample.texts)


@pytest.fixture(scope="module")
def detect(detector, fgws, tmp_path_factory):
    detector.save(folder := tmp_path_factory.mktemp("saved") / "guard")

    def run(path, out, *options):
        result = fgws("detect", path, "--detector", folder, "--trust", "--out", out, *options)
        assert result.exit_code == 0, result.output
        return read(out)

    return run


def read(path):
    with open_table(path) as table:
        return [row.cells for row in table]


def write(path, rows):
    with open_writer(path) as writer:
        writer.write(rows)
    return path


def test_every_added_column_is_listed():
    names = (*DETECTION, *VERDICT, "fgws_group", *normalization.column_names(pairs=True))
    assert {*names, *RULE_COLUMNS, *MODEL_COLUMNS} == ADDED


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "xlsx"])
def test_no_column_of_an_earlier_run_survives(detect, tmp_path, kind):
    rows = [{"text": "a fine film", **SCORED, "fgws_flag_before": "mine"}]
    (row,) = detect(write(tmp_path / f"a.{kind}", rows), tmp_path / f"b.{kind}")
    assert list(row) == ["text", "fgws_flag_before", *COLUMNS]
    assert "old" not in row.values()


def test_nor_in_a_later_row_a_failed_row_or_a_later_file(detect, tmp_path):
    (folder := tmp_path / "in").mkdir()
    write(folder / "a.jsonl", [{"text": "fine"}, {"text": None, **SCORED}])
    write(folder / "b.csv", [{"text": "dull", **SCORED}])
    assert [list(row) for row in detect(folder, tmp_path / "out.jsonl")] == [["text", *COLUMNS]] * 3


@pytest.mark.parametrize("convert", [pa.table, pd.DataFrame, pl.DataFrame])
def test_nor_in_a_frame(detector, convert):
    frame = convert({name: [value] for name, value in {"text": "fine", **SCORED}.items()})
    assert pa.table(detector.annotate(frame)).column_names == ["text", *COLUMNS]
    assert pa.table(frame).column_names == ["text", *SCORED]


def test_normalising_and_scoring_chain_in_either_order(detect, fgws, tmp_path):
    source = write(tmp_path / "a.jsonl", [{"text": "a g00d film"}])
    fgws("normalize", source, "--out", normal := tmp_path / "b.jsonl")
    (row,) = detect(normal, scored := tmp_path / "c.jsonl")
    assert (set(row), row["fgws_normalized_text"]) == ({"text", *COLUMNS, *NORMALIZED}, "a good film")
    (again,) = detect(scored, tmp_path / "d.jsonl", "--text-column", "fgws_normalized_text")
    assert list(again) == ["text", "fgws_normalized_text", *COLUMNS]

    failed = {"text": "a g00d film", **dict.fromkeys(COLUMNS), "fgws_error": "the model raised"}
    result = fgws("normalize", write(source, [failed | {"fgws_normalized_pair": "old"}]), "--out", "-")
    row = json.loads(result.stdout)
    assert (set(row), row["fgws_error"]) == ({"text", *COLUMNS, *NORMALIZED}, "the model raised")


def test_a_rule_outdates_what_was_said_of_the_text():
    assert outdated_columns(["id", *SCORED], RULE_COLUMNS) == list(SCORED)


def strings(*cells):
    return pa.array(cells, pa.binary()).view(pa.string())


BAD = strings(b"fine", b"bad \xff", None)
TIMES = pa.array([1, 2, 3], pa.timestamp("ns"))


@pytest.mark.parametrize(
    ("column", "kept"),
    [
        (BAD, "bad \\xff"),
        (BAD.dictionary_encode(), "bad \\xff"),
        (pa.ListArray.from_arrays([0, 1, 2, 3], BAD), ["bad \\xff"]),
        (pa.MapArray.from_arrays([0, 1, 2, 3], pa.array(list("abc")), BAD), [("b", "bad \\xff")]),
        (pa.StructArray.from_arrays([BAD, TIMES], ["a", "at"]), {"a": "bad \\xff", "at": pd.Timestamp(2)}),
    ],
    ids=["string", "dictionary", "list", "map", "struct"],
)
def test_a_parquet_cell_that_is_not_utf8_fails_its_row(detect, tmp_path, column, kept):
    pq.write_table(pa.table({"text": ["a", "b", "c"], "note": column}), tmp_path / "a.parquet")
    rows = detect(tmp_path / "a.parquet", tmp_path / "b.parquet")
    assert [row["fgws_error"] for row in rows] == [None, "the cell in column 'note' is not UTF-8 text", None]
    assert [row["fgws_flag"] is None for row in rows] == [False, True, False]
    written = pq.read_table(tmp_path / "b.parquet")["note"]
    assert (written[0].as_py(), written[1].as_py()) == (column[0].as_py(), kept)


@pytest.mark.parametrize(
    "convert", [pa.table, lambda table: table.to_pandas(types_mapper=pd.ArrowDtype), pa.Table.to_pandas]
)
def test_a_frames_text_that_is_not_utf8_fails_its_row(detector, convert):
    found = pa.table(detector.annotate(convert(pa.table({"text": strings(b"fine", b"\xff", b"dull")}))))
    assert found["fgws_error"].to_pylist() == [None, "the cell in column 'text' is not UTF-8 text", None]
    assert found["fgws_score"].to_pylist()[::2] == detector.score_samples(["fine", "dull"]).tolist()
