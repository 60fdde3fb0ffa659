"""What is refused before launch. No test here starts a job."""

import re
import shlex
import shutil
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator
from apache_beam.runners import create_runner

from fgws_detect import FGWSDetector
from fgws_detect.detector_source import DetectorSource
from fgws_detect.errors import InputError
from fgws_pipelines import DetectAdversarial
from fgws_pipelines.clusters import check_launch
from fgws_pipelines.job import launching
from fgws_pipelines.storage import store_of

FLINK = "--runner FlinkRunner --flink_master flink.invalid:8081"
SPARK = "--runner SparkRunner --spark_master_url spark://spark.invalid:7077"


@pytest.fixture(autouse=True)
def no_launch(monkeypatch):
    monkeypatch.setattr(beam.Pipeline, "run", lambda *_: pytest.fail("a job was launched"))


def check(flags, detector, **loading):
    source = DetectorSource(detector=detector, store_of=store_of, **loading)
    return check_launch(source, PipelineOptions(shlex.split(flags)))


@pytest.mark.parametrize(
    "flags",
    [
        "--runner DataflowRunner",
        f"{FLINK} --flink_submit_uber_jar",
        f"{SPARK} --artifacts_dir /mnt/beam --environment_type PROCESS",
        "--runner FlinkRunner --environment_type DOCKER",
        "--runner PortableRunner --job_endpoint localhost:8099",
        "--runner PortableRunner --job_endpoint jobs.invalid:8099 --environment_type EXTERNAL",
    ],
)
def test_a_local_detector_is_refused_unless_the_disk_is_shared(guard, flags):
    with pytest.raises(InputError, match="is on this machine, and the workers are not"):
        check(flags, guard.folder, trust=True)
    assert check(f"{flags} --shared_disk", guard.folder, trust=True) is None
    assert check(flags, guard.detector) is None
    assert check(flags, "/only/in/the/image") is None


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--runner DaskRunner",
        "--runner PrismRunner",
        "--runner FlinkRunner",
        "--runner SparkRunner --spark_master_url local[2]",
        f"{FLINK} --environment_type LOOPBACK",
        "--runner PortableRunner --job_endpoint 127.0.0.1:8099 --environment_type PROCESS",
    ],
)
def test_workers_on_this_machine_need_only_trust(guard, flags):
    assert check(flags, guard.folder, trust=True) is None
    with pytest.raises(InputError, match="--trust"):
        check(flags, guard.folder)


def test_a_detector_in_a_bucket_needs_a_model_that_workers_can_open(guard, s3, tmp_path):
    shutil.copytree(guard.folder, tmp_path / "bundled")
    guard.detector.save(tmp_path / "object")
    FGWSDetector(guard.model, fpr=0.2).fit(guard.texts[:20]).save(tmp_path / "named")
    for manifest in tmp_path.glob("*/detector.json"):
        s3.put(f"{manifest.parent.name}/detector.json", manifest.read_bytes())
    FileSystems.set_options(PipelineOptions(s3.flags))
    flags = f"{FLINK} --flink_submit_uber_jar"
    for folder, loading, message in [
        ("bundled", {}, f"{s3.url}/bundled.*--trust"),
        ("object", {"trust": True}, "was given as an object"),
        ("named", {"trust": True}, "model.joblib is on this machine.*--bundle-model"),
        ("bundled", {"model": guard.model}, "model.joblib is on this machine"),
    ]:
        with pytest.raises(InputError, match=message):
            check(flags, f"{s3.url}/{folder}", **loading)
    assert check(flags, f"{s3.url}/bundled", trust=True) is None
    for model in (f"{s3.url}/model.joblib", "package:model", "owner/model"):
        assert check(flags, f"{s3.url}/object", model=model) is None


@pytest.mark.parametrize(
    ("flags", "remedy"), [(FLINK, "--flink_submit_uber_jar"), (SPARK, "--artifacts_dir")]
)
def test_staged_files_must_reach_the_cluster(guard, flags, remedy):
    with pytest.raises(InputError, match=remedy):
        check(flags, guard.detector)


def test_the_command_refuses_in_one_line(guard, fgws_beam, s3, tmp_path):
    cluster = [*s3.flags, *shlex.split(FLINK), "--flink_submit_uber_jar"]
    s3.put("guard/detector.json", Path(guard.folder, "detector.json").read_bytes())
    s3.put("in.csv", b"text\nfine\n")
    remote = {"rows": f"{s3.url}/in.csv", "detector": f"{s3.url}/guard", "out": f"{s3.url}/out"}
    for name, local in {"rows": guard.csv, "detector": guard.folder, "out": tmp_path / "out"}.items():
        paths = remote | {name: local}
        result = fgws_beam(paths.pop("rows"), *cluster, **paths)
        assert result.exit_code == 1
        assert re.fullmatch(f"Error: {re.escape(str(local))} is on this machine, .*\n", result.stderr)
    assert (s3.files("out"), list(tmp_path.iterdir())) == ({}, [])


def test_the_transform_refuses_as_it_is_applied(guard):
    pipeline = beam.Pipeline("FlinkRunner", PipelineOptions(["--flink_master=flink.invalid:8081"]))
    with pytest.raises(InputError, match="is on this machine"):
        pipeline | beam.Create(["fine"]) | DetectAdversarial(guard.folder, trust=True)


def test_the_manuals_cluster_commands_pass_our_checks_and_beams(guard):
    page = (Path(__file__).parents[2] / "docs/beam.md").read_text().replace("\\\n", " ")
    commands = re.findall(r"^fgws beam .*? (--runner (Dataflow|Flink|Spark)Runner .*)", page, re.M)
    assert [runner for _, runner in commands] == ["Dataflow", "Flink", "Spark"]
    for line, runner in commands:
        # Without a dry run, checking Dataflow's options would ask Google about the bucket.
        options = PipelineOptions([*shlex.split(line, comments=True), "--dry_run=true"])
        assert options.get_all_options(retain_unknown_options=True) == options.get_all_options()
        assert launching.is_on_a_service(options)
        assert PipelineOptionsValidator(options, create_runner(f"{runner}Runner")).validate() == []
        check_launch(DetectorSource(detector=guard.detector), options)
