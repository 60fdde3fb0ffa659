"""Small files that stand for much memory. The limits are scaled down, so that the tests are quick."""

import gzip
import io
import json
import random
import tracemalloc
import zipfile

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from fgws_detect.errors import InputError
from fgws_detect.files import limits, open_table, open_writer, pages, read_texts

ROWS, CELL = 400, "x" * 30_000


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 100_000)
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 300_000)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)


def rows_of(path):
    with open_table(path) as table:
        return list(table)


def peak_of_copying(path, out):
    """The rows copied, and the most bytes that Python and Arrow held."""
    before = in_arrow = pa.total_allocated_bytes()
    tracemalloc.start()
    try:
        with open_table(path) as table, open_writer(out, like=table) as writer:
            for rows in table.batches(1024):
                in_arrow = max(in_arrow, pa.total_allocated_bytes())
                writer.write(row.cells for row in rows)
        return writer.rows_written, tracemalloc.get_traced_memory()[1] + in_arrow - before
    finally:
        tracemalloc.stop()


def workbook(path, sheet, strings=None):
    """A workbook with a header, and then this XML."""
    book = openpyxl.Workbook()
    book.active.append(["text", "note"])
    listed = f'<Override PartName="/xl/strings.xml" ContentType="{SHARED_STRINGS}"/>'
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as parts, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as changed:
        for name in parts.namelist():
            part = parts.read(name).decode().replace("</sheetData>", f"{sheet}</sheetData>")
            changed.writestr(name, part.replace("</Types>", f"{listed}</Types>"))
        changed.writestr("xl/strings.xml", f'<sst xmlns="{SHEET_MAIN_NS}">{strings or ""}</sst>')
    return path


def inline(*texts):
    return "<row>" + "".join(f'<c t="inlineStr"><is><t>{text}</t></is></c>' for text in texts) + "</row>"


def parquet(notes, **options):
    return lambda path: pq.write_table(pa.table({"text": ["hi"] * ROWS, "note": notes}), path, **options)


def gzipped(header, line):
    return lambda path: path.write_bytes(gzip.compress((header + line * ROWS).encode(), 1))


LONG_ROWS = {
    "a.csv.gz": gzipped("text,note\n", f"hi,{CELL}\n"),
    "a.jsonl.gz": gzipped("", json.dumps({"text": "hi", "note": {"deep": [CELL]}}) + "\n"),
    "keys.jsonl.gz": gzipped("", json.dumps({"text": "hi", CELL: 1}) + "\n"),
    "a.xlsx": lambda path: workbook(path, inline("hi", CELL) * ROWS),
    "dictionary.parquet": parquet([CELL] * ROWS),
    "categorical.parquet": parquet(pa.array([CELL] * ROWS).dictionary_encode()),
    "late.parquet": parquet([*map(str, range(ROWS // 2)), *[CELL] * (ROWS // 2)], data_page_version="2.0"),
    "prefixes.parquet": parquet(
        [CELL] * ROWS, use_dictionary=False, column_encoding={"note": "DELTA_BYTE_ARRAY"}
    ),
    "pages.parquet": parquet([CELL] * ROWS, use_dictionary=False, write_batch_size=1, data_page_size=1),
    "fields.parquet": parquet([{"at": pa.scalar(1, pa.date32()).as_py(), "deep": CELL}] * ROWS),
}


@pytest.mark.parametrize("name", LONG_ROWS)
def test_batches_are_bounded_by_whole_rows(tmp_path, name):
    LONG_ROWS[name](path := tmp_path / name)
    rows, peak = peak_of_copying(path, tmp_path / "out.jsonl")
    assert rows == ROWS
    assert peak < ROWS * len(CELL) / 3
    assert CELL in (tmp_path / "out.jsonl").read_text().splitlines()[-1]


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.jsonl"])
def test_the_search_for_a_header_holds_few_long_lines(tmp_path, name):
    line = json.dumps({"text": "x" * 250_000}) if name == "a.jsonl" else "x" * 250_000
    (path := tmp_path / name).write_text("text\n" * (name == "a.csv") + f"{line}\n" * 49)
    rows, peak = peak_of_copying(path, tmp_path / "out.jsonl")
    assert rows == 49
    assert peak < 49 * len(line) / 3


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
@pytest.mark.parametrize("note", ["😀" + "x" * 400_000, [1] * 150_000], ids=["text", "list"])
def test_a_row_that_takes_too_much_memory_fails_alone(tmp_path, monkeypatch, name, note):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000_000)
    with open_writer(path := tmp_path / name) as writer:
        writer.write([{"text": "a"}, {"text": "b", "note": note}, {"text": "c"}])
    rows = rows_of(path)
    assert [row.text for row in rows] == ["a", None, "c"]
    assert rows[1].error.startswith("the row takes over")
    assert rows[1].cells["text"] == "b"
    assert rows[1].cells["note"] == (str(note)[:1000] if isinstance(note, str) or name == "a.csv" else None)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,n\na,1\nb" + "," * 2000 + "\nc,1\n"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b", "n": [' + "[]," * 300 + '[]]}\n{"text": "c"}\n'),
    ],
    ids=["csv", "jsonl"],
)
def test_a_line_of_too_many_values_is_not_parsed(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(limits, "MAX_ROW_VALUES", 1000)
    (path := tmp_path / name).write_text(content)
    rows = rows_of(path)
    assert [row.text for row in rows] == ["a", None, "c"]
    assert "values; only its first" in rows[1].error


def test_a_json_document_of_too_many_values_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROW_VALUES", 1000)
    for indent in (None, 1):
        (path := tmp_path / "a.json").write_text(json.dumps([{"text": "a"}] * 300, indent=indent))
        with pytest.raises(InputError, match="1,000 values; save it as JSON Lines"):
            rows_of(path)


@pytest.mark.parametrize("place", [0, 16_384])
def test_too_many_columns_are_refused(tmp_path, place):
    names = [f"c{number}" for number in range(16_385)]
    names[place] = "text"
    (path := tmp_path / "a.csv").write_text(",".join(names) + "\nhi\n")
    with pytest.raises(InputError, match="over 16,384 columns"):
        rows_of(path)
    (path := tmp_path / "a.jsonl").write_text('{"text": "a"}\n' + json.dumps(dict.fromkeys(names)))
    assert [row.error for row in rows_of(path)] == [None, "line 2 has over 16,384 keys"]
    with pytest.raises(InputError, match="the output has over"), open_writer(tmp_path / "b.csv") as writer:
        writer.write({name: 1} for name in names)


def test_objects_whose_keys_are_identifiers_are_written_as_json(tmp_path):
    with open_writer(path := tmp_path / "a.parquet") as writer:
        for start in (0, 600):
            numbers = range(start, start + 600)
            writer.write(
                {"few": {"a": n}, "many": {str(n): 1}, "more": [{f"a{n}": 1, f"b{n}": 1}]} for n in numbers
            )
    assert pq.read_table(path).to_pylist()[0] == {
        "few": {"a": 0},
        "many": '{"0": 1}',
        "more": '[{"a0": 1, "b0": 1}]',
    }


@pytest.mark.parametrize(
    "write",
    [
        parquet([CELL] * ROWS, use_dictionary=False, compression="zstd", data_page_size=1 << 30),
        parquet([[CELL] * ROWS] + [[]] * (ROWS - 1)),
        parquet([[0] * 400_000] + [[]] * (ROWS - 1)),
    ],
    ids=["one page", "a list of texts", "a list of numbers"],
)
def test_parquet_pages_that_unpack_too_far_are_refused_at_once(tmp_path, write):
    write(path := tmp_path / "a.parquet")
    with pytest.raises(InputError, match="unpack to over 1 MB"), open_table(path):
        pass


def test_but_many_short_lists_are_read(tmp_path):
    parquet([[1] * 512] * ROWS)(path := tmp_path / "a.parquet")
    assert [row.cells["note"] for row in rows_of(path)] == [[1] * 512] * ROWS


def test_and_so_is_a_page_that_is_large_in_the_file(tmp_path):
    notes = [random.Random(seed).randbytes(4000).hex() for seed in range(ROWS)]
    parquet(notes, use_dictionary=False, data_page_size=1 << 30)(path := tmp_path / "a.parquet")
    assert [row.cells["note"] for row in rows_of(path)] == notes


@pytest.mark.parametrize(
    "write",
    [
        lambda table, path: pq.write_table(table, path, data_page_size=100, write_page_checksum=True),
        lambda table, path: pq.write_table(table, path, data_page_version="2.0", write_page_index=True),
        lambda table, path: pl.from_arrow(table).write_parquet(path, data_page_size=100),
    ],
    ids=["arrow", "arrow, version 2", "polars"],
)
def test_page_headers_add_up_to_what_the_footer_says(tmp_path, write):
    texts = [f"row {number % 7}" * 200 for number in range(3000)]
    table = pa.table(
        {"text": texts, "n": range(3000), "tags": [[1, None], []] * 1500, "no": pa.nulls(3000, "bool")}
    )
    write(table, path := tmp_path / "a.parquet")
    chunks = pq.read_metadata(path).row_group(0)
    with path.open("rb") as stream:
        for chunk in map(chunks.column, range(chunks.num_columns)):
            found = list(pages._pages(stream, chunk))
            assert sum(page.values for page in found if page.encoding is not None) == chunk.num_values
            saved = sum(page.unpacked - page.packed for page in found)
            assert saved == chunk.total_uncompressed_size - chunk.total_compressed_size
    assert [row.cells for row in rows_of(path)] == table.to_pylist()


@pytest.mark.parametrize(
    ("sheet", "strings", "message"),
    [
        (inline("x" * 500_000), None, "a row, a text or a part"),
        ("<row>" + "<c/>" * 40_000 + "</row>", None, "10,000 XML tags"),
        ("", f"<si><t>{'x' * 500_000}</t></si>", "a row, a text or a part"),
        ("", f"<si><t>{CELL}</t></si>" * 20 + "<si/>" * 5000, "texts of .* unpack to over"),
    ],
    ids=["cell", "cells", "shared string", "shared strings"],
)
def test_a_workbook_that_unpacks_too_far_is_refused_at_once(tmp_path, monkeypatch, sheet, strings, message):
    monkeypatch.setattr(limits, "MAX_ROW_CHARACTERS", 300_000)
    monkeypatch.setattr(limits, "MAX_XML_TAGS", 10_000)
    with pytest.raises(InputError, match=message), open_table(workbook(tmp_path / "a.xlsx", sheet, strings)):
        pass


def test_a_zip_file_that_python_would_unpack_in_one_go_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.txt", f"{CELL}\n" * 40)
    with pytest.raises(InputError, match="unpack it first"):
        rows_of(path)


def test_a_sample_is_bounded_by_the_size_of_its_file(tmp_path):
    gzipped("", f"{CELL}\n")(path := tmp_path / "a.txt.gz")
    assert len(read_texts(path, limit=10).texts) == 10
    with pytest.raises(InputError, match="pass fewer"):
        read_texts(path)
    (path := tmp_path / "a.txt").write_text(f"{CELL}\n" * 40)
    assert len(read_texts(path).texts) == 40
