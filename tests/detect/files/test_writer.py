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
    for text in ("x" * 40_000, "😀" * 20_000):
        with pytest.raises(InputError, match=r"row 3, column 'note', .* 32,767"):
            write(tmp_path / "a.xlsx", [{"text": "a"}], [{"text": "b"}, {"text": "c", "note": text}])
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(("name", "added"), [("fgws_suspects", []), ("edits", ["edits"])])
def test_our_own_cells_are_shortened_to_fit_a_workbook(tmp_path, name, added):
    spans = [{"start": start, "word": "fr\u200bee"} for start in range(2000)]
    row = {"text": "x" * 32_767, name: spans, "fgws_normalized_text": "y" * 40_000}
    (found,) = cells(write(tmp_path / "a.xlsx", [row], columns=added))
    *kept, last = json.loads(found[name])
    assert (kept, last) == (spans[: len(kept)], {"left_out": 2000 - len(kept)})
    assert 32_700 < len(found[name]) <= 32_767
    assert (found["text"], found["fgws_normalized_text"]) == (row["text"], "y" * 32_766 + "…")


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.xlsx", "a.jsonl"])
def test_a_key_with_half_a_surrogate_pair_loses_no_cell(tmp_path, name):
    row = {"text": "a", "\ud83d": "1", "\\ud83d": "2", "inner": {"\udc00": 3}}
    (found,) = cells(write(tmp_path / name, [row]))
    assert list(found.values())[:3] == ["a", "1", "2"]
    assert found["inner"] in (row["inner"], '{"\\udc00": 3}', '{"\udc00": 3}')
    if name == "a.parquet":
        assert list(found) == ["text", "\\ud83d.1", "\\ud83d", "inner"]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(texts=st.lists(st.text(st.sampled_from("'=-@ \t1a"), min_size=1, max_size=4), max_size=8))
def test_our_own_csv_reads_back_without_its_apostrophes(tmp_path_factory, texts):
    rows = [{"text": text, "=b": text, "fgws_flag": "true"} for text in ["@you", "'-1", *texts]]
    assert cells(write(tmp_path_factory.mktemp("out") / "a.csv", rows)) == rows


def test_the_apostrophes_of_another_csv_are_text(tmp_path):
    (path := tmp_path / "a.csv").write_text("text\n'@you\n")
    assert cells(path) == [{"text": "'@you"}]
    rows = [{"text": text, "fgws_flag": "true"} for text in ("'@you", "@me")]
    assert cells(write(path, rows, options=WriteOptions(exact_csv=True))) == rows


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


def test_a_large_row_is_written_in_pieces_as_it_would_be_whole(tmp_path, monkeypatch):
    rows = [{"text": 'é\u200b"\x01😀' * 9, "more": [float("nan"), {"on": datetime.date(2024, 1, 2)}]}] * 2
    whole = write(tmp_path / "a.jsonl", rows).read_bytes()
    monkeypatch.setattr("fgws_detect.files.writer._BYTES_AT_ONCE", 7)
    assert write(tmp_path / "b.jsonl", rows).read_bytes() == whole


def test_invisible_characters_are_escaped_in_json(tmp_path):
    path = write(tmp_path / "a.jsonl", rows := [{"text": "é\u200b\u202e\U000e0041"}])
    assert path.read_text() == '{"text": "é\\u200b\\u202e\\udb40\\udc41"}\n'
    assert cells(path) == rows
