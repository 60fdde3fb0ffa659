import csv
import json

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from fgws_detect.cli.normalize import command
from fgws_detect.errors import InputError


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, **files):
    for name, content in files.items():
        with open(name.replace("_", "."), "w", encoding="utf-8", newline="") as file:
            file.write(content)
    return CliRunner().invoke(command, line.split(), catch_exceptions=False)


def test_every_row_and_column_is_kept_and_a_bad_row_is_marked():
    result = run("in.jsonl --out -", in_jsonl='{"id": 1, "text": "so b0ring"}\n{"id": 2}\n{"text": "NA"}\n')
    changed, missing, clean = map(json.loads, result.stdout.splitlines())
    assert changed == {
        "id": 1,
        "text": "so b0ring",
        "fgws_normalized_text": "so boring",
        "fgws_edits": [{"start": 3, "end": 9, "replacement": "boring", "field": 0, "step": "signs"}],
        "fgws_error": None,
    }
    assert (missing["fgws_normalized_text"], missing["fgws_error"]) == (None, "the text is missing")
    assert (clean["fgws_normalized_text"], clean["fgws_edits"]) == ("NA", [])
    assert "Changed 1 of 3 rows" in result.stderr
    assert "without a result: 1" in result.stderr


def test_pairs():
    run("in.csv --pair-column b --out out.csv", in_csv="text,b\r\na f1lm,a dreadfull day\r\n")
    with open("out.csv", encoding="utf-8", newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["fgws_normalized_text"], row["fgws_normalized_pair"]) == ("a film", "a dreadful day")


def test_parquet_has_the_same_types_when_nothing_changed():
    run("a.txt --out a.parquet", a_txt="all is well\n")
    run("b.txt --out b.parquet", b_txt="all is w3ll\n")
    assert pq.read_schema("a.parquet") == pq.read_schema("b.parquet")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "the dashboard is boring"),
        ("--steps signs", "the dashbord is boring"),
        ("--allow words.txt", "the dashbord is boring"),
        ("--train mine.csv", "the dashbord is boring"),
    ],
)
def test_options(options, expected):
    files = {
        "words_txt": "\ufeffdashbord \r\n\r\n",
        "mine_csv": "text\nour dashbord\nmy dashbord\na dashbord\n",
    }
    result = run(f"in.txt --out - --output-format txt {options}", in_txt="the dashbord is b0ring\n", **files)
    assert result.stdout == expected + "\n"


def test_chinese():
    assert (
        run("in.txt --out - --output-format txt --language zh", in_txt="環境不*錯\n").stdout == "环境不错\n"
    )


def test_the_allow_list_is_not_overwritten():
    with pytest.raises(InputError, match="also an input"):
        run("in.txt --allow words.txt --out words.txt", in_txt="a\n", words_txt="b\n")
