import bz2
import gzip
import io
import json
import lzma
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fgws_detect.errors import InputError
from fgws_detect.files import ReadOptions, limits, open_table, read_texts

EXPECTED = [("007", "NA", "1"), ("008", 'two\nlines, "quoted"', "0"), ("009", "café", "1")]
PLAIN = 'id,text,label\n007,NA,1\n008,"two\nlines, ""quoted""",0\n009,café,1\n'
SAVED_AS = {
    "plain": PLAIN,
    "byte-order mark": "\ufeff" + PLAIN,
    "crlf": 'id,text,label\r\n007,NA,1\r\n008,"two\nlines, ""quoted""",0\r\n009,café,1\r\n',
    "cr": 'id,text,label\r007,NA,1\r008,"two\nlines, ""quoted""",0\r009,café,1',
    "semicolons": 'id;text;label\n007;NA;1\n008;"two\nlines, ""quoted""";0\n009;café;1\n',
    "tabs": 'id\ttext\tlabel\n007\tNA\t1\n008\t"two\nlines, ""quoted"""\t0\n009\tcafé\t1\n',
    "padded": 'id, text, label\n007, NA, 1\n008, "two\nlines, ""quoted""", 0\n009, café, 1\n',
    "header case and spaces": PLAIN.replace("text,label", " Text ,LABEL"),
    "empty rows": PLAIN.replace("009", "\n,,\n  \n009") + ",,\n\n",
    "title": "March export,,\n" + PLAIN,
    "title with commas": "Reviews, March, all shops\n\n" + PLAIN,
    "comments": "# shops: a, b, c, d\n" + PLAIN,
    "excel hint": "sep=,\n" + PLAIN,
}


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(tmp_path / name, ReadOptions(**options)) as table:
            return list(table)

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("how", SAVED_AS)
def test_csv_reads_the_same_however_it_was_saved(read, how):
    rows = read("a.csv", SAVED_AS[how])
    assert [(row.cells["id"], row.text, row.label) for row in rows] == EXPECTED


def test_gzip_and_capitals_in_the_extension(read):
    assert read("a.CSV.GZ", gzip.compress(PLAIN.encode())) == read("a.csv", PLAIN)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(read, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read("a.csv", PLAIN.encode(encoding))
    assert read("a.csv", PLAIN.encode(encoding), encoding=encoding) == read("b.csv", PLAIN)


def test_undecodable_bytes_are_located(read):
    with pytest.raises(InputError, match="line 5001"):
        read("a.txt", b"a fine line\n" * 5000 + b"caf\xe9 au lait\n")


def test_a_cell_that_reads_text_is_not_taken_for_the_header(read):
    with pytest.raises(InputError, match="no column 'text'; its columns are 'id', 'body', 'kind'"):
        read("a.csv", "id,body,kind\n1,hello,text\n2,bye,text\n")


def test_a_single_column_keeps_its_commas_and_empty_texts(read):
    rows = read("a.csv", 'text\nslow, dull; long\n""\n"a, b"\n"Best" film\n')
    assert [row.text for row in rows] == ["slow, dull; long", "", "a, b", '"Best" film']


def test_repeated_names_hide_no_column(read):
    (row,) = read("a.csv", "id,text,id,id.1\n1,fine,2,3\n")
    assert row.cells == {"id": "1", "text": "fine", "id.2": "2", "id.1": "3"}
    with pytest.raises(InputError, match="could be 'text'"):
        read("a.csv", "Text,TEXT\na,b\n")


def test_a_broken_csv_row_fails_alone_and_keeps_its_content(read):
    rows = read("a.csv", 'id,text\n1,"never closed\n2,fine\n3,one,too many\n4,"fine, too"\n5\n')
    assert [row.text for row in rows] == [None, "fine", None, "fine, too", None]
    assert rows[0].cells == {"id": "1", "text": '"never closed'}
    assert rows[0].error.startswith("line 2 has a quote")
    assert rows[2].cells == {"id": "3", "text": "one,too many"}
    assert rows[2].error.startswith("line 4 has 3 cells")


def test_endless_unclosed_quotes_are_refused(read):
    with pytest.raises(InputError, match="unclosed quotes"):
        read("a.csv", "id,text\n" + 'a","b\n' * 20_000)


def test_tsv_without_quoting(read):
    rows = read("a.tsv", 'text\tlabel\n"Best" it is not\t0\n"unclosed\t1\nplain\t1\n')
    assert [row.text for row in rows] == ['"Best" it is not', '"unclosed', "plain"]


def test_a_broken_json_line_fails_alone(read):
    deep = '{"text": "a", "x": ' + "[" * 100 + "]" * 100 + "}"
    content = ['{"text": "cut', '{"Text": "a\u2028b"}', "[1]", "", deep, "[" * 100_000, '{"id": 1}']
    rows = read("a.jsonl", "\n".join(content))
    assert [row.text for row in rows] == [None, "a\u2028b", None, None, None, None]
    assert [row.error and row.error[:20] for row in rows] == [
        "line 1 is not valid ",
        None,
        "line 3 is not a JSON",
        "line 5 is nested mor",
        "line 6 is nested mor",
        None,
    ]
    assert rows[0].cells == {"text": '{"text": "cut'}


def test_nesting_at_the_limit_and_brackets_in_text_are_read(read):
    (row,) = read("a.jsonl", '{"text": "[[[", "x": ' + "[" * 99 + "]" * 99 + "}")
    assert row.text == "[[["


@pytest.mark.parametrize(
    ("name", "form"), [("a.jsonl", '{{"text": "{}"}}\n'), ("a.txt", "{}\n"), ("a.csv", "{},1\n")]
)
def test_a_row_over_the_limit_fails_alone(read, monkeypatch, name, form):
    monkeypatch.setattr(limits, "MAX_ROW_CHARACTERS", 2000)
    header = "text,n\n" if name == "a.csv" else ""
    rows = read(name, header + "".join(map(form.format, ["before", "x" * 5000, "after"])))
    assert [row.text for row in rows] == ["before", None, "after"]
    assert "longer than 2,000 characters" in rows[1].error


def test_workbook_with_a_title_a_notes_sheet_and_formatted_identifiers(read):
    table = [["Export"], [], [None, "id", "Text"], [None, 7, "NA"], [], [None, "08", "a_x000D_b", "note"]]
    book = workbook(notes=[["Read me"]], data=table)
    book["data"]["B4"].number_format = "000"
    assert [row.cells for row in read("a.xlsx", saved(book))] == [
        {"id": "007", "Text": "NA"},
        {"id": "08", "Text": "a\rb", "column D": "note"},
    ]


def test_two_sheets_of_texts_need_a_choice(read):
    content = saved(workbook(may=[["text"], ["a"]], june=[["text"], ["b"]]))
    with pytest.raises(InputError, match="--sheet"):
        read("a.xlsx", content)
    assert [row.text for row in read("a.xlsx", content, sheet="june")] == ["b"]


def test_pairs_from_gzipped_parquet(read):
    pq.write_table(pa.table({"text": ["a", None], "Second Text": ["b", "c"]}), buffer := io.BytesIO())
    rows = read("a.parquet.gz", gzip.compress(buffer.getvalue()), pair_column="second_text")
    assert [row.text for row in rows] == [("a", "b"), (None, "c")]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "", {}, "is empty"),
        ("a.csv", PLAIN, {"label_column": "gold"}, "no column 'gold'.*--label-column"),
        ("a.csv", PLAIN, {"encoding": "rot13"}, "not a known text encoding"),
        ("a.csv.gz", gzip.compress(PLAIN.encode(), mtime=0)[:-12], {}, "(?i)cannot read"),
        ("a.jsonl", '{"body": "a"}', {}, "no column 'text'; its columns are 'body'"),
        ("a.json", json.dumps([{"text": "a"}], indent=1)[:-1], {}, "not valid JSON"),
        ("a.parquet", PLAIN, {}, "a.parquet as parquet"),
        ("a.xlsx", PLAIN, {}, "a.xlsx as xlsx"),
        ("a.doc", PLAIN, {}, "--input-format"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_bad_files_get_one_line(read, name, content, options, message):
    with pytest.raises(InputError, match=message) as raised:
        read(name, content, **options)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("content", ['{"text": "a, b"}\n', 'id,text\n1,"a, b"\n', "a, b\n"])
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert read_texts("-").texts == ["a, b"]


def test_read_texts_leaves_out_unusable_rows_and_says_where_the_rest_were(tmp_path):
    rows = [{"text": None}, {"text": "a"}, {"text": 3}, {"text": " "}, {"text": "b", "label": 0}] * 2
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    sample = read_texts(path, limit=2)
    assert (sample.texts, sample.labels) == (["a", "b"], [None, 0])
    assert (sample.source_rows, sample.skipped) == ([1, 4], 3)
    assert read_texts(path, limit=1).labels is None


def texts_of(rows):
    return [row.text for row in rows]


def test_a_stray_quote_in_tsv_swallows_no_rows(read):
    rows = read("a.tsv", 'id\ttext\n1\t"Best ever, he said\n2\tfine\n3\tmy TV is 55"\n4\t"two\nlines"\n')
    assert texts_of(rows) == ['"Best ever, he said', "fine", 'my TV is 55"', "two\nlines"]


@pytest.mark.parametrize(
    "rows",
    [
        [("", '"quite so'), ("", "free cash"), ("", 'a nail of 3"')],
        [("a", '"quite so'), ("", "free cash"), ("c", 'a nail of 3"')],
        [(" ", '"quite so'), (" ", 'a nail of 3"')],
        [("", "first"), ("a", '"quite so'), ("", 'a nail of 3"')],
        [("a", '"quite so', "x"), ("", "free cash"), ("", 'a nail of 3"', "")],
    ],
)
def test_nor_where_rows_start_with_an_empty_cell(read, rows):
    header = ("note", "text", "more")[: len(rows[0])]
    content = "".join("\t".join(row) + "\n" for row in [header, *rows])
    assert texts_of(read("a.tsv", content)) == [row[1] for row in rows]


def test_but_the_indented_lines_of_a_quoted_text_are_no_rows(read):
    assert texts_of(read("a.tsv", 'id\ttext\n1\t"To do:\n\tmilk\n\ttea"\n')) == ["To do:\n\tmilk\n\ttea"]


@pytest.mark.parametrize(
    ("body", "texts"),
    [
        ("1,hi, win cash,\n2,bye,\n", [None, "bye"]),
        ("1,hi,win cash,\n", [None]),
        ("1,hi, win cash,\n2,oh, win more,\n", [None, None]),
        ("1,hi,a,\n2,oh,win cash,,\n,,,,,\n3,bye,b,\n", ["hi", None, "bye"]),
    ],
    ids=["one of two", "alone", "all", "separators end every row"],
)
def test_an_unquoted_comma_fails_its_row_though_the_last_cell_is_empty(read, body, texts):
    rows = read("a.csv", "id,text,note\n" + body)
    assert texts_of(rows) == texts
    for row in rows:
        assert row.text or ("cells but the header has 3" in row.error and "win" in row.cells["note"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_excels_text_formats_are_tables(read, encoding):
    content = "id\ttext\r\n1\tcafé\r\n2\tdull\r\n".encode(encoding)
    assert texts_of(read("a.txt", content, encoding=encoding, has_header=True)) == ["café", "dull"]
    with pytest.raises(InputError, match="no column 'body'"):
        read("a.txt", content, encoding=encoding, text_column="body", has_header=True)
    assert texts_of(read("a.txt", content, encoding=encoding)) == ["café", "dull"]


def test_a_text_file_of_tabs_without_a_header_is_not_guessed_at(read):
    with pytest.raises(InputError, match=r"--text-column.*--input-format txt"):
        read("a.txt", content := "ham\tsee you\nspam\twin cash\n")
    assert texts_of(read("a.txt", content, format="txt")) == ["ham\tsee you", "spam\twin cash"]
    assert texts_of(read("a.txt", "a\tb\nc\n")) == ["a\tb", "c"]


@pytest.mark.parametrize(
    "texts", [["Call, text, or write"], ["hi", "Call, text, or write", "bye", "ok, bye"]]
)
def test_a_message_is_not_taken_for_a_header(read, monkeypatch, texts):
    content = "\n".join(texts)
    assert texts_of(read("a.txt", content)) == texts
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert read_texts("-").texts == texts


def test_the_refusal_of_utf16_gives_the_very_flag(read):
    with pytest.raises(InputError, match=r"pass --encoding utf-16$"):
        read("a.txt", "fine".encode("utf-16"))


NESTED = [{"id": 1, "review": {"text": "a"}}, {"id": 2, "review": None}]


def test_a_field_inside_a_column(read):
    pq.write_table(pa.Table.from_pylist(NESTED), buffer := io.BytesIO())
    for name, content in (("a.jsonl", "\n".join(map(json.dumps, NESTED))), ("a.parquet", buffer.getvalue())):
        rows = read(name, content, text_column="review.text")
        assert (texts_of(rows), [row.cells for row in rows]) == (["a", None], NESTED)
        with pytest.raises(InputError, match=r"'review\.text'; name one"):
            read(name, content)


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "document",
    [
        [{"id": 1, "text": "a"}, {"id": 2, "text": "b"}],
        {"id": {"0": 1, "1": 2}, "text": {"0": "a", "1": "b"}},
    ],
    ids=["array", "pandas"],
)
def test_rows_in_one_json_document(read, document, indent):
    rows = read("a.json", json.dumps(document, indent=indent))
    assert [row.cells for row in rows] == [{"id": 1, "text": "a"}, {"id": 2, "text": "b"}]


def test_an_item_of_a_json_document_that_is_no_row_fails_alone_and_is_kept(read):
    deep = '{"x": ' + "[" * 100 + "]" * 100 + "}"
    rows = read("a.json", f'[{{"text": "a"}}, [1, 2], {deep}]')
    assert [row.cells["text"] for row in rows] == ["a", "[1, 2]", deep]
    assert [row.error for row in rows] == [
        None,
        "item 2 is not a JSON object",
        "item 3 is nested more than 100 levels deep",
    ]


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.csv", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "compress"),
    [
        ("a.csv.bz2", bz2.compress),
        ("a.csv.xz", lzma.compress),
        ("a.csv.zst", lambda data: pa.compress(data, "zstd", asbytes=True)),
        ("a.zip", lambda data: zipped(inner=data)),
    ],
)
def test_compressed_files(read, name, compress):
    assert read(name, compress(PLAIN.encode())) == read("a.csv", PLAIN)
    with pytest.raises(InputError, match="cannot read"):
        read(name, compress(PLAIN.encode())[:-12])


def test_a_zip_of_two_files_is_refused(read):
    with pytest.raises(InputError, match="holds 2 files"):
        read("a.zip", zipped(one=PLAIN, two=PLAIN))


def test_a_folder_a_glob_and_a_name_with_brackets(tmp_path):
    (folder := tmp_path / "day [1]").mkdir()
    for name, content in {"a[1].csv": "text\na\n", "a1.jsonl": '{"text": "b"}', "_SUCCESS": "{}"}.items():
        (folder / name).write_text(content)
    assert read_texts(folder).texts == read_texts(folder / "a*").texts == ["b", "a"]
    assert read_texts(folder / "a[1].csv").texts == ["a"]


def test_texts_carry_the_cells_that_a_model_reads(tmp_path):
    (path := tmp_path / "a.csv").write_text("text,links\nfine,3\n")
    assert read_texts(path, with_cells=lambda text, cells: (text, cells["links"])).texts == [("fine", "3")]


def test_read_texts_names_a_row_that_it_could_not_parse(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,text\n1,fine\n2,one,too many\n")
    with pytest.warns(UserWarning, match="1 unreadable row.*line 3 has 3 cells"):
        assert read_texts(path).texts == ["fine"]


def test_a_sample_with_many_unreadable_rows_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,text\n" + "1,fine\n" * 100 + "2,oh, fine\n" * 11)
    with pytest.raises(InputError, match=r"11 rows .* no fair sample.*line 102 has 3 cells"):
        read_texts(path)
