import gzip
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from apache_beam.io.filesystem import FileMetadata, FileSystem

from fgws_pipelines.job import launching

# A model that behaves as the real one but for two magic words.
TROUBLE = """
import os, signal, joblib
real = joblib.load({model!r})
def model(texts):
    if "poison" in texts:
        raise RuntimeError("cannot score this")
    if "fatal" in texts:
        os.kill(os.getpid(), signal.SIGKILL)
    return real.predict_proba(texts)
"""


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_one_worker_gives_what_detect_gives(guard, fgws_beam, tmp_path):
    result = fgws_beam(guard.csv, "--shard-rows", 40, "--summary", tmp_path / "summary.json")
    assert result.rows == guard.expected
    shards = [f"fgws-0000{n}-of-00003.jsonl" for n in range(3)]
    assert sorted(os.listdir(tmp_path / "out")) == ["_SUCCESS", *shards]
    flagged = sum(row["fgws_flag"] is True for row in guard.expected)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert [summary[name] for name in ("rows", "flagged", "failed")] == [100, flagged, 2]
    assert summary["expected_false_alarms"] == pytest.approx(0.2 * 98)
    assert f"100 rows: {flagged} flagged, 2 failed." in result.stderr


def test_two_processes_that_share_one_detector(guard, fgws_beam):
    assert (
        fgws_beam(guard.csv, "--shard-rows", 20, "--workers", 2, "--one-per-machine").rows == guard.expected
    )


def test_dask(guard, fgws_beam, dask_address):
    runner = ["--runner", "DaskRunner", f"--dask_client_address={dask_address}"]
    assert fgws_beam(guard.csv, "--shard-rows", 20, *runner).rows == guard.expected


def test_a_rerun_replaces_the_shards_and_nothing_else(guard, fgws_beam, tmp_path):
    fgws_beam(guard.csv, "--shard-rows", 10)
    write_rows(tmp_path / "out" / "mine.jsonl", [{}])
    write_rows(tmp_path / "out" / "_fgws-staging-killed" / "started", [{}])
    assert fgws_beam(guard.csv).rows == guard.expected
    assert sorted(os.listdir(tmp_path / "out")) == ["_SUCCESS", "fgws-00000-of-00001.jsonl", "mine.jsonl"]


def test_folders_and_globs_give_each_file_once(fgws_beam, tmp_path):
    data = tmp_path / "data [1]"
    write_rows(data / "a.jsonl", [{"text": "a"}])
    write_rows(data / "_temporary" / "c.jsonl", [{"text": "hidden"}])
    write_rows(data / "day=2" / "empty.jsonl", [])
    (data / "day=2" / "b.csv.gz").write_bytes(gzip.compress(b"text\nb\n"))
    (data / "header.csv").write_text("text\n")
    (data / "notes.md").write_text("notes")
    write_rows(tmp_path / "more" / "c.jsonl", [{"text": "c"}])
    result = fgws_beam(data, data / "a.jsonl", tmp_path / "more" / "*.jsonl")
    assert [row["text"] for row in result.rows] == ["a", "b", "c"]
    assert "Left out 2 file(s)" in result.stderr


def test_an_output_inside_the_input_folder_is_not_read_back(fgws_beam, tmp_path):
    write_rows(tmp_path / "a.jsonl", [{"text": "a"}])
    assert [len(fgws_beam(tmp_path).rows) for _ in range(2)] == [1, 1]


def test_normalizing_and_repairing_are_options(guard, fgws_beam, tmp_path):
    path = write_rows(tmp_path / "a.jsonl", [{"text": "a w0nderful, be@utiful story"}, {"text": None}])
    fgws_beam(path, "--normalize", "--repair", "--output-format", "parquet")
    disguised, null = pq.read_table(tmp_path / "out").to_pylist()
    assert disguised["fgws_normalized_text"] == "a wonderful, beautiful story"
    assert disguised["fgws_label"] == "positive"
    assert (null["fgws_flag"], null["fgws_verdict"], null["fgws_error"]) == (
        None,
        "review",
        "the text is missing",
    )


def test_parquet_shards_share_one_schema(fgws_beam, tmp_path):
    rows = [{"text": None, "n": 1}, {"text": "a dull film", "n": "x", "late": [1]}]
    fgws_beam(write_rows(tmp_path / "a.jsonl", rows), "--shard-rows", 1, "--output-format", "parquet")
    assert len({pq.read_schema(shard) for shard in (tmp_path / "out").glob("*.parquet")}) == 1
    table = pq.read_table(tmp_path / "out").to_pydict()
    assert (table["n"], table["late"]) == (["1", "x"], [None, [1]])
    assert [flag is None for flag in table["fgws_flag"]] == [True, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--text-column", "body"], "no column 'body'"),
        (["--fprr", "0.1"], "no such option: --fprr"),
        (["--fpr", "0.0001"], "needs at least 9,999 clean texts"),
        (["--pair-column", "id"], "calibrated on single texts"),
        (["--model", "missing.joblib"], "no model at"),
        (["missing/*.csv"], "no file to read"),
        (["-"], "standard input"),
        (["nowhere://bucket/a.csv"], "cannot reach nowhere://"),
        (["--runner", "Sprinter"], "Unexpected pipeline runner"),
    ],
)
def test_a_bad_job_gets_one_line_and_publishes_nothing(guard, fgws_beam, tmp_path, arguments, message):
    result = fgws_beam(guard.csv, *arguments)
    assert result.exit_code == 1
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert list(tmp_path.glob("out/*")) == []


def test_an_input_in_the_output_folder_is_refused(guard, fgws_beam, tmp_path):
    fgws_beam(guard.csv)
    for source in (tmp_path / "out", tmp_path / "out" / "*.jsonl", tmp_path / "*" / "*.jsonl"):
        result = fgws_beam(source)
        assert (result.exit_code, result.rows) == (1, guard.expected)


def test_a_bad_file_among_good_ones_leaves_the_last_output(guard, fgws_beam, tmp_path):
    fgws_beam(guard.csv)
    (tmp_path / "latin.csv").write_bytes(b"text\ncaf\xe9\n")
    result = fgws_beam(guard.csv, tmp_path / "latin.csv")
    assert "latin.csv is not utf-8 text" in result.stderr
    assert (result.exit_code, result.rows) == (1, guard.expected)


def test_a_runner_that_drops_work_publishes_nothing(guard, fgws_beam, tmp_path, monkeypatch):
    monkeypatch.setattr(launching, "score", lambda chunk, plan: None)
    assert "scored 0 of 100 rows" in fgws_beam(guard.csv).stderr
    assert os.listdir(tmp_path / "out") == []


def test_a_poison_row_fails_alone(guard, fgws_beam, tmp_path, monkeypatch):
    (tmp_path / "trouble.py").write_text(TROUBLE.format(model=guard.model))
    monkeypatch.syspath_prepend(tmp_path)
    path = write_rows(tmp_path / "a.jsonl", [{"text": text} for text in ("fine", "poison", "good")])
    errors = [row["fgws_error"] for row in fgws_beam(path, "--model", "trouble:model").rows]
    assert errors[::2] == [None, None]
    assert "cannot score this" in errors[1]


def run_apart(guard, folder, *arguments, prelude=""):
    program = f"{prelude}\nfrom fgws_detect.cli.main import main\nmain()"
    fixed = ["--detector", guard.folder, "--trust", "--out", "out"]
    command = [sys.executable, "-c", program, "beam", *arguments, *fixed]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=180)


def test_a_killed_worker_ends_the_job_and_leaves_no_output(guard, tmp_path):
    (tmp_path / "trouble.py").write_text(TROUBLE.format(model=guard.model))
    write_rows(tmp_path / "a.jsonl", [{"text": text} for text in ("fine", "good", "nice", "fatal")])
    result = run_apart(guard, tmp_path, "a.jsonl", "--model=trouble:model", "--workers=2", "--shard-rows=1")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: a worker died")
    assert [*tmp_path.glob("out/_SUCCESS"), *tmp_path.glob("out/**/*.jsonl")] == []


def test_running_out_of_room_leaves_no_output(guard, tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    result = run_apart(
        guard, tmp_path, guard.csv, prelude=f"import sys; sys.dont_write_bytecode = True\n{limit}"
    )
    assert result.returncode == 1
    assert "File too large" in result.stderr
    assert os.listdir(tmp_path / "out") == []


class Bucket(FileSystem):
    """An object store in memory: it has no folders, and an object appears when it is closed."""

    objects: dict[str, bytes] = {}  # noqa: RUF012

    scheme = classmethod(lambda cls: "bucket")
    has_dirs = lambda self: False  # noqa: E731
    join = split = mkdirs = copy = checksum = last_updated = None

    def _list(self, prefix):
        return [self.metadata(path) for path in self.objects if path.startswith(prefix)]

    def metadata(self, path):
        return FileMetadata(path, self.size(path))

    def size(self, path):
        return len(self.objects[path])

    def exists(self, path):
        return path in self.objects

    def open(self, path, *_):
        return io.BytesIO(self.objects[path])

    def create(self, path, *_):
        class Upload(io.BytesIO):
            def close(upload):
                if not upload.closed:
                    self.objects[path] = upload.getvalue()
                super().close()

        return Upload()

    def rename(self, sources, targets):
        for source, target in zip(sources, targets, strict=True):
            self.objects[target] = self.objects.pop(source)

    def delete(self, paths):
        for path in paths:
            del self.objects[path]


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_data_detector_and_output_on_another_file_system(guard, fgws_beam, tmp_path, format):
    shutil.copytree(guard.folder, tmp_path / "guard")
    Bucket.objects = {
        f"bucket://b/{path.relative_to(tmp_path)}": path.read_bytes()
        for path in tmp_path.rglob("*")
        if path.is_file()
    }
    Bucket.objects["bucket://b/data/in.csv.gz"] = gzip.compress(Path(guard.csv).read_bytes())
    Bucket.objects["bucket://b/out/fgws-00007-of-00008.jsonl"] = b"stale"
    fgws_beam(
        "bucket://b/data/", "--output-format", format, detector="bucket://b/guard", out="bucket://b/out"
    )
    marker, shard = sorted(path for path in Bucket.objects if path.startswith("bucket://b/out"))
    assert marker == "bucket://b/out/_SUCCESS"
    stream = io.BytesIO(Bucket.objects[shard])
    rows = list(map(json.loads, stream)) if format == "jsonl" else pq.read_table(stream).to_pylist()
    assert rows == guard.expected
