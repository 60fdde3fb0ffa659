"""`fgws detect` and `fgws beam` against an S3 server on loopback."""

import gzip
import io
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fgws_detect import load
from fgws_detect.errors import InputError
from fgws_detect.files.stores import ObjectStore
from fgws_pipelines.storage import BeamStore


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


def test_a_detector_is_saved_to_a_bucket_and_loaded(s3, guard, monkeypatch):
    guard.detector.save(f"{s3.url}/guard", bundle_model=True)
    loaded = load(f"{s3.url}/guard", trust=True)
    assert (loaded.score_samples(guard.texts) == guard.detector.score_samples(guard.texts)).all()
    before, create = s3.files(), ObjectStore.create

    def fail_once(store, path):
        if path.endswith("detector.json"):
            monkeypatch.setattr(ObjectStore, "create", create)
            raise InputError("the connection was lost")
        return create(store, path)

    monkeypatch.setattr(ObjectStore, "create", fail_once)
    with pytest.raises(InputError, match="connection"):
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


def test_no_rows_into_the_root_of_a_bucket(s3, fgws_beam, tmp_path):
    (tmp_path / "header.csv").write_text("text\n")
    assert fgws_beam(tmp_path / "header.csv", *s3.flags, out=s3.url).exit_code == 0
    assert list(s3.files()) == ["_SUCCESS"]


def test_a_replacement_that_is_cut_short_is_undone(s3, guard, fgws_beam, monkeypatch):
    fgws_beam(guard.csv, "--shard-rows", 50, *s3.flags, out=f"{s3.url}/out")
    before, move = s3.files(), BeamStore.move

    def move_one(store, sources, targets):
        move(store, sources[:1], targets[:1])
        assert "out/_SUCCESS" not in s3.files()
        assert s3.files()["out/_fgws-previous/_SUCCESS"] == before["out/_SUCCESS"]
        raise InputError("the connection was lost")

    monkeypatch.setattr(BeamStore, "move", move_one)
    result = fgws_beam(guard.csv, "--shard-rows", 50, "--fpr", 0.5, *s3.flags, out=f"{s3.url}/out")
    assert "the connection was lost" in result.stderr
    assert s3.files() == before
