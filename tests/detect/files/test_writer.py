import csv
import datetime
import decimal
import io
import json
import os
import resource
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fgws_detect.errors import InputError
from fgws_detect.files import WriteOptions, Writer, open_table, open_writer


def write(path, *batches, options=None, **settings):
    with open_writer(path, options or WriteOptions(), **settings) as writer:
        for batch in batches:
            writer.write(batch)
    return path


def cells(path):
    with open_table(path) as table:
        return [row.cells for row in table]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "a.jsonl.zst", "a.parquet", "a.xlsx"])
@settings(derandomize=True, max_examples=20, deadline=None)
@given(texts=st.lists(st.text(st.sampled_from(',;"\t\r\n =\x00\x1b\x85\u2028é😀a'), min_size=1), max_size=6))
def test_any_text_reads_back_as_it_was_written(tmp_path_factory, name, texts):
    rows = [{"id": f"0{number}", "text": text} for number, text in enumerate(texts)]
    path = tmp_path_factory.mktemp("out") / name
    assert cells(write(path, rows, options=WriteOptions(exact_csv=True), columns=["id", "text"])) == rows


def test_csv_takes_late_columns_and_nested_cells(tmp_path):
    path = write(tmp_path / "a.csv", [{"text": "a", "ok": True}], [{"text": None, "spans": [{"end": 2}]}])
    assert path.read_bytes() == b'text,ok,spans\r\na,true,\r\n,,"[{""end"": 2}]"\r\n'


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    values = ["=1+1", " @SUM(A1)", "-2+3", "+cmd", "\tx", "-1.5", -2, "a=b"]
    path = write(tmp_path / "a.csv", [{"=text": value} for value in values])
    written = [row[0] for row in csv.reader(io.StringIO(path.read_text()))]
    assert written == ["'=text", "'=1+1", "' @SUM(A1)", "'-2+3", "'+cmd", "'\tx", "-1.5", "-2", "a=b"]
    cell = openpyxl.load_workbook(write(tmp_path / "a.xlsx", [{"text": "=1+1"}])).active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_cell_too_long_for_a_workbook_is_not_cut(tmp_path):
    with pytest.raises(InputError, match="32,767"):
        write(tmp_path / "a.xlsx", [{"text": "x" * 40_000}])
    assert os.listdir(tmp_path) == []


def test_json_is_strict_and_holds_what_parquet_does(tmp_path):
    row = {"a": float("nan"), "b": datetime.date(2024, 1, 2), "c": decimal.Decimal("1.10"), "d": "\ud83d"}
    path = write(tmp_path / "a.jsonl", [row])
    assert json.loads(path.read_text()) == {"a": None, "b": "2024-01-02", "c": "1.10", "d": "\ud83d"}


def test_parquet_finds_a_type_for_every_column(tmp_path):
    first = {"late": None, "number": 1, "id": 2**60 + 1, "mixed": "a", "object": {"a": 1}, "empty": {}}
    second = {"late": 3, "number": 0.5, "id": 0.5, "mixed": [1], "object": {"b": "\ud83d"}, "new": True}
    assert pq.read_table(write(tmp_path / "a.parquet", [first], [second])).to_pydict() == {
        "late": [None, 3],
        "number": [1.0, 0.5],
        "id": [str(2**60 + 1), "0.5"],
        "mixed": ["a", "[1]"],
        "object": ['{"a": 1}', '{"b": "\\ud83d"}'],
        "empty": ["{}", None],
        "new": [None, True],
    }


def test_parquet_keeps_its_input_types(tmp_path):
    source = pa.table(
        {
            "text": pa.array(["a"]).dictionary_encode(),
            "n": pa.array([None], pa.int8()),
            "at": pa.array([1_000_000_001], pa.timestamp("ns", "UTC")),
            "tags": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int32())),
        }
    )
    pq.write_table(source, tmp_path / "in.parquet")
    with open_table(tmp_path / "in.parquet") as table:
        write(tmp_path / "out.parquet", [row.cells for row in table], like=table)
    assert pq.read_table(tmp_path / "out.parquet").equals(pq.read_table(tmp_path / "in.parquet"))


def test_one_text_a_line_needs_a_column(tmp_path):
    assert write(tmp_path / "a.txt", [{"t": "a\r\nb"}], line_column="t").read_text() == "a b\n"
    with pytest.raises(InputError, match="cannot hold the columns"):
        write(tmp_path / "b.txt")


def test_an_input_is_never_overwritten_under_any_name(tmp_path):
    source = write(tmp_path / "a.csv", [{"text": "a"}])
    (tmp_path / "link.csv").symlink_to(source)
    with open_table(source) as table, pytest.raises(InputError, match="also an input"):
        write(tmp_path / "link.csv", like=table)
    assert cells(source) == [{"text": "a"}]


def test_standard_output_appended_to_the_input_is_refused(tmp_path, monkeypatch):
    source = write(tmp_path / "a.jsonl", [{"text": "a"}])
    with open(source, "a") as appended, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", appended)
        with pytest.raises(InputError, match="standard output is also an input"):
            write("-", inputs=[source])


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_a_write_that_runs_out_of_room_leaves_the_old_file(tmp_path, name):
    path = write(tmp_path / name, [{"text": "old"}])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(InputError, match=r"(?i)cannot write"):
            write(path, [{"text": "x" * (2 << 20)}])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert os.listdir(tmp_path) == [name]
    assert cells(path) == [{"text": "old"}]


def test_a_terminal_is_shown_control_characters_escaped():
    class Terminal(io.BytesIO):
        def isatty(self):
            return True

    writer = Writer(terminal := Terminal(), "csv", spool=io.BytesIO())
    writer.write([{"text": "a\x1b[2J\u202eb"}])
    writer.finish()
    assert terminal.getvalue() == b"text\r\na\\u001b[2J\\u202eb\r\n"


def test_text_that_looks_like_a_workbooks_escape_stays(tmp_path):
    path = write(tmp_path / "a.xlsx", [{"text": "a_x0041_b"}, {"text": "_x000D_"}])
    with zipfile.ZipFile(path) as book:
        assert any(b"a_x005F_x0041_b" in book.read(name) for name in book.namelist())
    assert cells(path) == [{"text": "a_x0041_b"}, {"text": "_x000D_"}]


def test_times_that_python_cannot_hold_pass_through(tmp_path):
    at, until = pa.array([1_700_000_000_123_456_789], pa.timestamp("ns")), pa.array([3_000_000], pa.date32())
    original = pa.table(
        {"text": ["a"], "at": at, "until": until, "all": pa.ListArray.from_arrays([0, 1], until)}
    )
    pq.write_table(original, tmp_path / "in.parquet")
    for name in ("out.parquet", "out.jsonl"):
        with open_table(tmp_path / "in.parquet") as table:
            write(tmp_path / name, [row.cells for row in table], like=table)
    assert pq.read_table(tmp_path / "out.parquet").equals(pq.read_table(tmp_path / "in.parquet"))
    (row,) = cells(tmp_path / "out.jsonl")
    assert (row["at"], row["all"]) == ("2023-11-14T22:13:20.123456789", ["10183-09-21"])


def test_invisible_characters_are_escaped_in_json(tmp_path):
    path = write(tmp_path / "a.jsonl", rows := [{"text": "é\u200b\u202e\U000e0041"}])
    assert path.read_text() == '{"text": "é\\u200b\\u202e\\udb40\\udc41"}\n'
    assert cells(path) == rows
