import gzip
import json
import os
import resource
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from fgws_detect import Memory
from fgws_pipelines.job import launching
from fgws_pipelines.runners import WorkerDiedError

# A model that behaves as the real one but for three magic words.
TROUBLE = """
import os, signal, joblib
real = joblib.load({model!r})
down = False
def model(texts):
    global down
    if down := down or "outage" in texts:
        raise ConnectionError("refused")
    if "poison" in texts:
        raise RuntimeError("cannot score this")
    if "fatal" in texts and not os.path.exists("died"):
        open("died", "w").close()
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
    assert "Warning" not in result.stderr


def test_an_output_inside_the_input_folder_is_refused(fgws_beam, tmp_path):
    write_rows(tmp_path / "a.jsonl", [{"text": "a"}])
    assert "lies in an input" in fgws_beam(tmp_path).stderr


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


def test_a_killed_worker_loses_no_row_and_repeats_none(guard, tmp_path):
    (tmp_path / "trouble.py").write_text(TROUBLE.format(model=guard.model))
    write_rows(tmp_path / "a.jsonl", [{"text": text} for text in ("fine", "good", "fatal", "nice")])
    job = ["a.jsonl", "--model=trouble:model", "--shard-rows=1", "--direct_running_mode=multi_processing"]
    command = [sys.executable, "-m", "fgws_detect", "beam", *job, "--detector", guard.folder, "--out", "out"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=180)
    assert result.stderr.startswith("Warning: a worker died 1 time(s)")
    assert (result.returncode, "Traceback" in result.stderr) == (0, False)
    shards = sorted(tmp_path.glob("out/**/*.jsonl"))
    assert [json.loads(shard.read_text())["text"] for shard in shards] == ["fine", "good", "fatal", "nice"]


def content(folder):
    return {file.name: file.read_bytes() for file in folder.glob("[!.]*")}


@pytest.mark.usefixtures("small_blocks")
def test_a_memory_gives_the_rows_and_summary_of_detect(inbox, fgws_beam, tmp_path, monkeypatch):
    monkeypatch.setattr("fgws_pipelines.job.steps.BATCH_ROWS", 16)
    monkeypatch.setattr("fgws_pipelines.job.remembering._LONGEST_CONTENT", 4000)
    ours, theirs = inbox.memory(tmp_path / "ours"), inbox.memory(tmp_path / "theirs")
    for file in [*inbox.files, inbox.files[1]]:
        options = [*inbox.options, "--repair", "--keep=20h", "--summary"]
        expected = inbox.detect(file, theirs, *options, tmp_path / "theirs.json")
        job = [file, "--memory", ours, "--shard-rows=50", *options, tmp_path / "ours.json"]
        assert fgws_beam(*job, detector=inbox.guard).rows == expected
        summary, wanted = (json.loads((tmp_path / f"{one}.json").read_text()) for one in ("ours", "theirs"))
        assert summary["groups"] == wanted["groups"] != []
        assert len(Memory(ours)) == len(Memory(theirs))
    assert sorted(os.listdir(tmp_path / "out"))[:2] == ["_SUCCESS", "fgws-00000-of-00003.jsonl"]


def test_without_times_a_memory_takes_files_in_their_order(inbox, fgws_beam, tmp_path):
    empty, memory = tmp_path / "empty.csv", inbox.memory(tmp_path / "m")
    empty.write_text("text\n")
    assert fgws_beam(empty, "--memory", memory, detector=inbox.guard).exit_code == 0
    result = fgws_beam(
        *inbox.files, empty, "--memory", memory, "--shard-rows=50", "--normalize", detector=inbox.guard
    )
    expected = inbox.untimed[0] + inbox.untimed[1]
    assert [{name: row[name] for name in expected[0]} for row in result.rows] == expected
    assert result.rows[0]["fgws_normalized_text"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--max-failed=0"], "rows failed"),
        (["--time-column=when"], "no column 'when'"),
        (["--runner=DaskRunner"], "DaskRunner cannot match"),
        (["--runner=DataflowRunner"], "the workers are not"),
    ],
)
def test_a_job_that_fails_leaves_the_memory_as_it_was(inbox, fgws_beam, tmp_path, arguments, message):
    inbox.detect(inbox.files[0], memory := tmp_path / "m")
    before = content(memory)
    result = fgws_beam(inbox.files[1], "--memory", memory, *arguments, detector=inbox.guard)
    assert (result.exit_code, message in result.stderr, content(memory)) == (1, True, before)


def test_a_detector_that_can_have_no_memory_says_so(guard, fgws_beam, tmp_path):
    assert "needs an AdversarialDetector" in fgws_beam(guard.csv, "--memory", tmp_path / "m").stderr


# Kills a worker in the midst of the matching, and another as soon as it has written the memory.
DYING = """
import os, signal, joblib
from fgws_detect import Memory
from fgws_pipelines import matching
model = joblib.load({model!r})
def dying(work):
    def once(*arguments):
        result = work(*arguments)
        if not os.path.exists(work.__name__):
            open(work.__name__, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        return result
    return once
matching.compare, Memory._add_once = dying(matching.compare), dying(Memory._add_once)
"""


def test_killed_workers_change_no_flag_and_store_no_row_twice(inbox, tmp_path):
    (tmp_path / "dying.py").write_text(DYING.format(model=inbox.model))
    inbox.detect(inbox.files[0], memory := inbox.memory(tmp_path / "m"), *inbox.options)
    job = [inbox.files[1], "--memory", memory, *inbox.options, "--direct_running_mode=multi_processing"]
    job += ["--detector", inbox.guard, "--trust", "--out", "out", "--beam_plugins=dying.model"]
    command = [sys.executable, "-m", "fgws_detect", "beam", *job]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=180)
    assert result.returncode == 0, result.stderr
    assert {"compare", "_add_once"} <= set(os.listdir(tmp_path))
    shards = sorted(tmp_path.glob("out/*.jsonl"))
    assert [json.loads(line) for one in shards for line in one.read_bytes().splitlines()] == inbox.expected[1]
    assert len(Memory(memory)) == inbox.stored


def test_workers_that_keep_dying_fail_the_job(guard, fgws_beam, tmp_path, monkeypatch):
    attempts = []

    def die(pipeline, plan):
        attempts.append(pipeline)
        raise WorkerDiedError("a worker died")

    monkeypatch.setattr(launching, "_run", die)
    assert fgws_beam(guard.csv).stderr == "Error: a worker died\n"
    assert (len(attempts), os.listdir(tmp_path / "out")) == (2, [])


def test_running_out_of_room_leaves_no_output(guard, fgws_beam, tmp_path):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, usual[1]))
    try:
        result = fgws_beam(guard.csv)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert result.exit_code == 1
    assert "File too large" in result.stderr
    assert os.listdir(tmp_path / "out") == []


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [("outage", ["--retries=0"], "refused"), ("poison", ["--max-failed=0.4"], "1 of 2 rows failed")],
)
def test_a_failed_run_keeps_the_last_output(
    guard, fgws_beam, tmp_path, monkeypatch, text, arguments, message
):
    (tmp_path / f"{text}.py").write_text(TROUBLE.format(model=guard.model))
    monkeypatch.syspath_prepend(tmp_path)
    fgws_beam(guard.csv)
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    path = write_rows(tmp_path / "a.jsonl", [{"text": "fine"}, {"text": text}])
    result = fgws_beam(path, "--model", f"{text}:model", *arguments)
    assert result.exit_code == 1
    assert message in result.stderr
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before
