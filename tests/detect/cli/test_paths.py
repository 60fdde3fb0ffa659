"""No command writes in what it reads."""

import glob
import json
import os
import random
from pathlib import Path

import click
import pytest

from fgws_detect.cli import paths
from fgws_detect.cli.main import main
from fgws_detect.errors import InputError
from fgws_detect.files import finding
from fgws_detect.files.overlap import Input, Output, refuse_overlap


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    """Nothing here can be opened as a model or a detector: a refusal must come before that."""
    monkeypatch.chdir(tmp_path)
    for name in (
        *(
            "in/a.csv",
            "in/day/b.csv",
            "far/deep/c.csv",
            "a.csv",
            "b.csv",
            "m.joblib",
            "mine.py",
            "hf/config.json",
        ),
        *("guard/detector.json", "onnx/model.onnx", "onnx/tokenizer.json", "x.csv.partial.jsonl"),
    ):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("text\nhello\n")
    Path("guard/detector.json").write_text(json.dumps({"model": {"source": str(tmp_path / "m.joblib")}}))
    Path("to-in").symlink_to("in")
    Path("to-day").symlink_to("in/day")
    Path("in/linked").symlink_to("../far/deep")
    Path("in/later.csv").symlink_to("../later.csv")
    os.link("in/a.csv", "twin.csv")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "detect a.csv --detector guard --out x.csv --summary guard/detector.json",
            "also an input (--detector",
        ),
        ("detect a.csv --detector guard --out guard/x.csv", "lies in an input (--detector"),
        ("detect a.csv --detector guard --out x.csv --summary m.joblib", "the model of --detector"),
        ("detect a.csv --detector guard --model mine:f --out x.csv --summary mine.py", "--model mine.py"),
        ("detect a.csv --detector guard --out x.csv --summary to-in/../x.csv", "the same file"),
        ("detect a.csv --detector guard --out - --summary -", "the same file"),
        ("detect in/ --detector guard --out in/scored.csv", "lies in an input (INPUT in/)"),
        ("detect in/*.csv --detector guard --out in/scored.csv", "read by the next run"),
        ("beam in --detector guard --out in/scored", "lies in an input"),
        ("beam */*.jsonl --detector guard --out scored", "read by the next run"),
        ("beam a.csv --detector guard --out guard", "also an input"),
        ("beam a.csv --detector guard --out scored --summary scored/_SUCCESS", "would be replaced by --out"),
        ("normalize a.csv --train in --out in/x.csv", "--train in"),
        ("recalibrate a.csv --detector guard --out guard", "also an input"),
        ("recalibrate a.csv --detector guard --out guard/new", "lies in an input"),
        ("calibrate a.csv --model onnx/model.onnx --out onnx", "holds an input (--model"),
        ("calibrate in --model m.joblib --out in/guard", "lies in an input"),
        ("attack a.csv --model m.joblib --harmless b.csv --out b.csv", "--harmless"),
        ("attack a.csv --model onnx/model.onnx --out x.csv --summary onnx/tokenizer.json", "--model"),
        ("attack x.csv.partial.jsonl --model m.joblib --out x.csv", "also an input"),
        ("harden a.csv --model hf --out hf/hard", "lies in an input"),
        ("reading a.csv --model hf --out hf/hard", "lies in an input"),
        ("rules mine a.csv --model hf --out hf/config.json", "also an input"),
        ("rules apply a.csv --rules b.csv --model m.joblib --out m.joblib", "--model"),
        ("triggers classify a.csv --model hf --label x --transfer m.joblib --out m.joblib", "--transfer"),
        ("robustness a.csv --model m.joblib --out m.joblib", "--model"),
        ("harden a.csv --model hf --out s3://b/hard", "not a URL"),
        ("bench --data in --out in/bench", "lies in an input"),
        ("bench --data a.csv --detector guard --out guard", "also an input (the detector"),
        ("bench --data a.csv --attack far/deep/c.csv --out far", "holds an input (the attacks"),
        ("bench --data a.csv --thesaurus none.dat --out bench", "nothing at none.dat"),
        ("demo --model hf --out hf/guard", "lies in an input"),
    ],
)
def test_a_command_refuses_before_any_work(fgws, line, message):
    before, result = contents(), fgws(*line.split())
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert message in result.stderr
    assert contents() == before


def is_refused(source, out, **folder):
    try:
        refuse_overlap([Input("INPUT", source, rows=True)], [Output("--out", out, **folder)])
    except InputError:
        return True
    return False


@pytest.mark.parametrize(
    ("source", "out"),
    [
        ("in", "to-in/new/x.csv"),
        ("to-in", "in/x.csv"),
        ("in", "to-day/../x.csv"),
        ("to-day/..", "in/x.csv"),
        ("in", "twin.csv"),
        ("in/?.csv", "twin.csv"),
        ("in", "far/deep/x.csv"),
        ("in", "later.csv"),
        ("in/*/x*.csv", "far/deep/x.csv"),
        ("in/**/x*.csv", "far/deep/er/x.csv"),
        ("to-in/**/*.csv", "in/new/er/x.csv"),
        ("in", "file://in/x.csv"),
        ("s3://b/in/", "s3://b/in/x.csv"),
        ("s3://b", "s3://b/x.csv"),
        ("s3://b/in/a.csv?region=eu-west-1", "S3://key:secret@b//in/./a.csv"),
        ("s3://b/in/part-?.csv?region=eu-west-1", "s3://b/in/part-9.csv"),
        ("s3://b/in [1]/*.csv", "s3://b/in [1]/x.csv"),
        ("gs://b/in", "gcs://b/in/x.csv"),
    ],
)
def test_no_other_name_hides_an_input(source, out):
    assert is_refused(source, out)


@pytest.mark.parametrize(
    ("source", "out"),
    [
        ("in", "in-scored.csv"),
        ("in", "in/../x.csv"),
        ("in", "in/_scored/x.csv"),
        ("in/a.csv", "in/x.csv"),
        ("in/*.csv", "in/x.jsonl"),
        ("in/*.csv", "in/new/x.csv"),
        ("/dev/null", "/dev/null"),
        ("-", "-"),
        ("s3://b/in", "s3://b/in2/x.csv"),
        ("s3://b/in/*.csv", "s3://c/in/x.csv"),
    ],
)
def test_what_the_next_run_would_not_read_is_allowed(source, out):
    assert not is_refused(source, out)


def test_a_summary_may_lie_beside_shards_but_not_in_a_folder_that_is_replaced():
    summary = Output("--summary", "out/summary.json")
    refuse_overlap([], [summary, Output("--out", "out", ["_SUCCESS"], shared=True)])
    with pytest.raises(InputError, match="would be replaced"):
        refuse_overlap([], [summary, Output("--out", "out", ["detector.json"])])


def test_a_redirected_standard_stream_is_its_file(monkeypatch):
    with open("in/a.csv", "a") as appended, open("b.csv") as given, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", appended)
        patch.setattr("sys.stdin", given)
        assert [is_refused(*pair) for pair in [("in", "-"), ("-", "b.csv"), ("-", "-")]] == [
            True,
            True,
            False,
        ]


def test_a_glob_fits_the_files_that_python_finds():
    chance, files = (
        random.Random(0),
        [name for name in glob.glob("**", recursive=True) if os.path.isfile(name)],
    )
    for _ in range(200):
        pattern = "/".join(chance.choices(["*", "**", "in", "d*", "?.csv", "[ab]*"], k=chance.randint(1, 4)))
        found = set(filter(os.path.isfile, glob.glob(pattern, recursive=True)))
        assert {name for name in files if finding.fits(name.split("/"), pattern)} == found, pattern


def commands(group):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield from commands(command) if isinstance(command, click.Group) else [command]


def test_every_path_of_every_command_is_declared():
    for command in commands(main):
        if command.name == "beam":  # which checks once it has Beam's options
            continue
        assert isinstance(command, paths.Command), command.name
        for parameter in command.params:
            if parameter.metavar in ("FILE", "DIR", "FOLDER", "M") or isinstance(parameter, click.Argument):
                assert isinstance(parameter.type, paths.PathType), (command.name, parameter.name)
