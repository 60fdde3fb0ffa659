"""`fgws detect` and `fgws beam` against an S3 server on loopback."""

import copy
import gzip
import io
import json
import os
import random
import shutil
import signal
import threading
import time
from functools import cache
from pathlib import Path

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fgws_detect import Memory, load
from fgws_detect.errors import InputError
from fgws_detect.files import ReadOptions, stores
from fgws_detect.files.finding import find_inputs
from fgws_pipelines import storage


@pytest.fixture
def bucket(s3, guard):
    """With the detector under `guard`, and the rows under `in [1]`."""
    for path in Path(guard.folder).iterdir():
        s3.put(f"guard/{path.name}", path.read_bytes())
    s3.put("in [1]/rows.csv.gz", gzip.compress(Path(guard.csv).read_bytes()))
    return s3


def rows_in(content):
    return [json.loads(line) for line in content.splitlines()]


def test_detect_reads_writes_and_keeps_the_last_output(bucket, guard, fgws):
    run = ["detect", f"{bucket.url}/in [1]", "--detector", f"{bucket.url}/guard", "--trust"]
    run += ["--out", f"{bucket.url}/out/rows.jsonl", "--summary", f"{bucket.url}/out/summary.json"]
    assert fgws(*run).exit_code == 0
    written = bucket.files("out")
    assert rows_in(written["out/rows.jsonl"]) == guard.expected
    assert json.loads(written["out/summary.json"])["rows"] == 100
    assert fgws(*run, "--fpr", "0.5", "--max-failed", "0").exit_code == 1
    assert bucket.files("out") == written


def test_parquet_in_a_bucket(bucket, guard, fgws):
    pq.write_table(pa.table({"text": guard.texts[:5]}), buffer := io.BytesIO())
    bucket.put("in.parquet", buffer.getvalue())
    fgws(
        "detect",
        f"{bucket.url}/*.parquet",
        "--detector",
        guard.folder,
        "--trust",
        "--out",
        f"{bucket.url}/out.pq",
    )
    scores = pq.read_table(io.BytesIO(bucket.files("out")["out.pq"]))["fgws_score"].to_pylist()
    assert scores == [row["fgws_score"] for row in guard.expected[:5]]


def test_a_missing_object_or_bucket_gets_one_line(s3, guard, fgws):
    for source, out, message in [
        (f"{s3.url}/none.csv", "-", "no file to read"),
        (guard.csv, f"{s3.url}-not/out.csv", "no bucket"),
    ]:
        result = fgws("detect", source, "--detector", guard.folder, "--trust", "--out", out)
        assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
        assert message in result.stderr


def test_a_detector_is_saved_to_a_bucket_and_loaded(s3, guard):
    guard.detector.save(f"{s3.url}/guard", bundle_model=True)
    loaded = load(f"{s3.url}/guard", trust=True)
    assert (loaded.score_samples(guard.texts) == guard.detector.score_samples(guard.texts)).all()
    before = s3.files()
    with (
        s3.refusing(lambda *request: request == ("PutObject", "guard/detector.json")),
        pytest.raises(InputError, match="AccessDenied"),
    ):
        loaded.reset_threshold(guard.texts[:50]).save(f"{s3.url}/guard")
    assert s3.files() == before
    guard.detector.save(f"{s3.url}/guard")
    assert set(before) - set(s3.files()) == {"guard/model.joblib"}
    s3.put("data/mine.csv", b"text")
    with pytest.raises(InputError, match=r"mine\.csv"):
        guard.detector.save(f"{s3.url}/data")


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_the_job_with_everything_in_a_bucket(bucket, guard, fgws_beam, format):
    bucket.put("out/fgws-00007-of-00008.jsonl", b"stale")
    arguments = [f"{bucket.url}/in [1]/", "--output-format", format, *bucket.flags]
    fgws_beam(*arguments, detector=f"{bucket.url}/guard", out=f"{bucket.url}/out")
    (marker, manifest), (name, shard) = bucket.files("out").items()
    assert (marker, json.loads(manifest)["shards"]) == ("out/_SUCCESS", {name.removeprefix("out/"): 100})
    assert (
        rows_in(shard) if format == "jsonl" else pq.read_table(io.BytesIO(shard)).to_pylist()
    ) == guard.expected


@pytest.mark.parametrize("first", ["detect", "beam"])
def test_detect_and_the_job_share_a_memory_in_a_bucket(s3, inbox, fgws_beam, tmp_path, first):
    def run(command, file):
        if command == "detect":
            return inbox.detect(file, memory, *inbox.options)
        return fgws_beam(file, "--memory", memory, *inbox.options, *s3.flags, detector=inbox.guard).rows

    memory, second = f"{s3.url}/memory", {"detect": "beam", "beam": "detect"}[first]
    s3.put("memory/memory.json", (inbox.memory(tmp_path / "m") / "memory.json").read_bytes())
    assert [run(first, inbox.files[0]), run(second, inbox.files[1])] == inbox.expected
    stored = s3.files()
    assert run(first, inbox.files[1]) == inbox.expected[1]
    assert (s3.files(), len(stored), len(Memory(memory))) == (stored, 2, inbox.stored)


def test_a_memory_is_made_in_a_bucket_and_a_refused_write_fails_the_job(s3, inbox, fgws_beam):
    inbox.detect(inbox.files[0], memory := f"{s3.url}/memory")
    before = s3.files()
    with s3.refusing(lambda name, _: name == "PutObject"):
        result = fgws_beam(inbox.files[1], "--memory", memory, *s3.flags, detector=inbox.guard)
    assert ("AccessDenied" in failure(result), len(before), s3.files()) == (True, 2, before)


def test_no_rows_into_the_root_of_a_bucket(s3, fgws_beam, tmp_path):
    (tmp_path / "header.csv").write_text("text\n")
    assert fgws_beam(tmp_path / "header.csv", *s3.flags, out=s3.url).exit_code == 0
    assert list(s3.files()) == ["_SUCCESS"]


def test_a_replacement_that_is_cut_short_is_undone(s3, guard, fgws_beam, monkeypatch):
    fgws_beam(guard.csv, "--shard-rows", 50, *s3.flags, out=f"{s3.url}/out")
    before, move = s3.files(), storage.S3.move

    def move_one(store, sources, targets):
        move(store, sources[:1], targets[:1])
        assert "out/_SUCCESS" not in s3.files()
        assert s3.files()["out/_fgws-previous/_SUCCESS"] == before["out/_SUCCESS"]
        raise InputError("the connection was lost")

    monkeypatch.setattr(storage.S3, "move", move_one)
    result = fgws_beam(guard.csv, "--shard-rows", 50, "--fpr", 0.5, *s3.flags, out=f"{s3.url}/out")
    assert "the connection was lost" in result.stderr
    assert s3.files() == before


MULTIPART = ["CreateMultipartUpload", "UploadPart", "CompleteMultipartUpload"]
READING = ["GetObject", "ListObjects"]


@pytest.fixture(scope="module")
def large_file(tmp_path_factory):
    """Its output is too large for one request."""
    path = tmp_path_factory.mktemp("large") / "large.jsonl"
    path.write_text((json.dumps({"text": "a fine film", "other": "x" * 1_000_000}) + "\n") * 9)
    return path


def assert_each_refusal_changes_nothing(s3, runs):
    """`runs` has, for each kind of request, what fails for its refusal and gives the message."""
    before = s3.files()
    for kind, run in runs.items():
        with s3.refusing(lambda name, _, kind=kind: name == kind):
            (message,) = run().splitlines()
        assert "AccessDenied" in message, kind
        kept = {key: content for key, content in s3.files().items() if "/_fgws-" not in key}
        assert (kept == before, s3.unfinished()) == (True, []), kind


def failure(result):
    assert result.exit_code == 1
    return result.stderr


def test_detect_fails_on_any_refusal_and_keeps_yesterdays_output(bucket, guard, fgws, large_file):
    bucket.put("out.jsonl", b"yesterday")
    rest = ["--detector", guard.folder, "--trust", "--out", f"{bucket.url}/out.jsonl"]
    assert_each_refusal_changes_nothing(
        bucket,
        dict.fromkeys(["PutObject", *READING], lambda: failure(fgws("detect", f"{bucket.url}/in [1]", *rest)))
        | dict.fromkeys(MULTIPART, lambda: failure(fgws("detect", large_file, *rest))),
    )
    assert fgws("detect", large_file, *rest).exit_code == 0
    with stores.store_of(bucket.url).read(f"{bucket.url}/out.jsonl") as stream:
        assert [len(json.loads(line)["other"]) for line in stream] == [1_000_000] * 9


def test_the_job_fails_on_any_refusal_and_keeps_yesterdays_output(s3, guard, fgws_beam, large_file):
    def run(source):
        return fgws_beam(source, "--fpr", 0.5, *s3.flags, out=f"{s3.url}/out")

    s3.put("out/_SUCCESS", b"{}")
    s3.put("out/fgws-00000-of-00001.jsonl", b"yesterday")
    assert_each_refusal_changes_nothing(
        s3,
        dict.fromkeys(MULTIPART, lambda: failure(run(large_file)))
        | dict.fromkeys(
            ["PutObject", *READING, "CopyObject", "DeleteObjects"], lambda: failure(run(guard.csv))
        ),
    )
    assert run(guard.csv).exit_code == 0
    assert list(s3.files()) == ["out/_SUCCESS", "out/fgws-00000-of-00001.jsonl"]


def test_saving_fails_on_any_refusal_and_keeps_yesterdays_detector(s3, guard):
    guard.detector.save(url := f"{s3.url}/guard", bundle_model=True)
    newer = copy.deepcopy(guard.detector).reset_threshold(guard.texts[:50])
    newer.model_.estimator.ballast = random.Random(0).randbytes(9_000_000)

    def save(bundle_model):
        with pytest.raises(InputError) as raised:
            newer.save(url, bundle_model=bundle_model)
        assert "damaged" not in str(raised.value)
        return str(raised.value)

    assert_each_refusal_changes_nothing(
        s3,
        dict.fromkeys(["PutObject", *READING, "DeleteObjects"], lambda: save(False))
        | dict.fromkeys(MULTIPART, lambda: save(True)),
    )


def test_an_upload_that_is_interrupted_is_aborted(s3):
    def interrupt_once(name, _):
        if name == "UploadPart" and next(once, False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
            time.sleep(0.5)

    once, usual = iter([True]), signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with (
            s3.refusing(interrupt_once),
            pytest.raises(KeyboardInterrupt),
            stores.atomic_file(f"{s3.url}/out.csv") as stream,
        ):
            stream.write(bytes(9_000_000))
    finally:
        signal.signal(signal.SIGUSR1, usual)
    assert (s3.files(), s3.unfinished()) == ({}, [])


def test_a_detector_that_cannot_be_put_back_is_kept_on_the_disk(s3, guard, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    guard.detector.save(url := f"{s3.url}/guard", bundle_model=True)
    newer, allowed = copy.deepcopy(guard.detector).reset_threshold(guard.texts[:50]), iter([True])
    with (
        s3.refusing(lambda name, _: name == "PutObject" and not next(allowed, False)),
        pytest.raises(InputError, match="a copy of it is in") as raised,
    ):
        newer.save(url, bundle_model=True)
    kept = load(str(raised.value).rpartition(" is in ")[2], trust=True)
    assert (kept.decision_function(guard.texts) == guard.detector.decision_function(guard.texts)).all()


def test_a_policy_for_one_prefix_is_enough(s3, guard, fgws, fgws_beam):
    def is_outside(name, key):
        is_missing = name == "HeadObject" and key in ("team/in", "team/guard", "team/_SUCCESS")
        return name != "DeleteObjects" and (is_missing or not key.startswith("team/"))

    s3.put("team/in/rows.csv", Path(guard.csv).read_bytes())
    team = f"{s3.url}/team"
    with s3.refusing(is_outside):
        guard.detector.save(f"{team}/guard", bundle_model=True)
        fgws("detect", f"{team}/in", "--detector", f"{team}/guard", "--trust", "--out", f"{team}/rows.jsonl")
        assert fgws_beam(guard.csv, *s3.flags, out=team).exit_code == 0
    written = s3.files()
    assert rows_in(written["team/rows.jsonl"]) == guard.expected
    assert rows_in(written["team/fgws-00000-of-00001.jsonl"]) == guard.expected


def test_settings_in_a_url_are_no_part_of_the_key(s3, s3_server, guard, fgws, fgws_beam, monkeypatch):
    s3.put("in/rows-1.csv.gz", gzip.compress(Path(guard.csv).read_bytes()))
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"{s3_server.url}/not-here")
    query = f"?region=eu-west-1&scheme=http&endpoint_override={s3_server.url.removeprefix('http://')}"
    guard.detector.save(folder := f"{s3.url}/guard{query}", bundle_model=True)
    out = f"{s3.url}/out.jsonl.gz{query}"
    result = fgws(
        "detect", f"{s3.url}/in/rows-?.csv.gz{query}", "--detector", folder, "--trust", "--out", out
    )
    assert result.exit_code == 0, result.stderr
    assert rows_in(gzip.decompress(s3.files()["out.jsonl.gz"])) == guard.expected
    assert not any("?" in key for key in s3.files())
    assert "no setting regoin" in failure(fgws("describe", f"{s3.url}/guard?regoin=eu-west-1"))
    assert "--s3_region_name" in failure(fgws_beam(guard.csv, *s3.flags, out=f"{s3.url}/out{query}"))


def test_many_inputs_cost_one_listing_and_one_client(s3, s3_server):
    from apache_beam.io.filesystems import FileSystems
    from apache_beam.options.pipeline_options import PipelineOptions

    for number in range(30):
        s3.put(f"in/{number}.csv", b"text\n" * number)
    FileSystems.set_options(PipelineOptions(s3.flags))
    s3_server.requests.clear()
    assert len(find_inputs([f"{s3.url}/in"], ReadOptions(), store_of=storage.store_of)) == 29
    assert s3_server.requests == [("HeadObject", "in"), ("ListObjects", "in/")]
    assert storage.store_of(f"{s3.url}/in/1.csv") is storage.store_of(f"{s3.url}/in/2.csv")


def test_attacks_reach_the_bucket(s3, guard, fgws, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(guard.csv, "in.csv")
    fgws(
        "attack", "in.csv", "--model", guard.model, "--limit", 1, "--budget", 5, "--out", f"{s3.url}/a.jsonl"
    )
    assert (len(rows_in(s3.files()["a.jsonl"])), os.listdir()) == (1, ["in.csv"])


def test_any_other_file_system_of_beam(s3, guard, fgws_beam, monkeypatch):
    """Beam's own S3 file system stands in for one such as GCS."""
    monkeypatch.setattr(storage, "_s3_store", lambda options: storage.BeamStore())
    # Beam makes a client for every call, and each new session reads boto's models again.
    monkeypatch.setattr(boto3.session, "Session", cache(boto3.session.Session))
    s3.put("in [1]/rows.csv", Path(guard.csv).read_bytes())
    for shard_rows in (50, 100):
        result = fgws_beam(f"{s3.url}/in [1]", "--shard-rows", shard_rows, *s3.flags, out=f"{s3.url}/out")
        assert result.exit_code == 0, result.stderr
    written = s3.files("out")
    assert list(written) == ["out/_SUCCESS", "out/fgws-00000-of-00001.jsonl"]
    assert rows_in(written["out/fgws-00000-of-00001.jsonl"]) == guard.expected


def test_any_other_store_of_pyarrow(tmp_path):
    store = stores.ArrowStore("mock://")
    with store.create("mock:///a.csv") as stream:
        stream.write(b"yesterday")
    with pytest.raises(KeyboardInterrupt), store.create("mock:///a.csv"):
        raise KeyboardInterrupt
    with store.create("mock:///empty.csv"):
        pass
    assert store.walk("mock:///") == {"mock:///a.csv": 9, "mock:///empty.csv": 0}
    assert Path(store.fetch("mock:///a.csv", tmp_path)).read_bytes() == b"yesterday"
    with pytest.raises(InputError, match="cannot write"), store.create("mock:///a.csv/below.csv"):
        pass
