"""Run `fgws beam` through Beam's portable job service, and compare its rows with those of `fgws detect`.

    python scripts/check_portable_job.py rows.csv guard [--memory]

The service and two workers are processes of their own, on loopback. Each worker starts in an empty folder, and does
what Beam's container does: it fetches the wheel that the launcher staged, and imports the package from that.
"""

import json
import os
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
ITSELF = [sys.executable, str(Path(__file__).resolve())]
FGWS = [sys.executable, "-m", "fgws_detect"]


def serve() -> None:
    """Print the service's port, and serve until standard input is closed."""
    from apache_beam.runners.portability.fn_api_runner import FnApiRunner
    from apache_beam.runners.portability.local_job_service import BeamJob, LocalJobServicer

    from fgws_pipelines.beam_internals import loopback_servers

    class WithTwoWorkers(BeamJob):
        """Beam's local service starts one worker, whatever the options say."""

        def _invoke_runner(self) -> object:
            runner = FnApiRunner(provision_info=self._provision_info)
            runner._num_workers = 2
            return runner.run_via_runner_api(self._pipeline_proto, self.pipeline_options())

    with loopback_servers():
        service = LocalJobServicer(beam_job_type=WithTwoWorkers)
        print(service.start_grpc_server(), flush=True)
        sys.stdin.read()
        service.stop()


def work() -> None:
    import grpc
    from apache_beam.portability.api import beam_artifact_api_pb2 as artifacts
    from apache_beam.portability.api import (
        beam_artifact_api_pb2_grpc,
        beam_provision_api_pb2_grpc,
        endpoints_pb2,
    )
    from apache_beam.portability.api import beam_provision_api_pb2 as provision
    from apache_beam.runners.worker import sdk_worker_main
    from google.protobuf import text_format

    control = text_format.Parse(
        os.environ["CONTROL_API_SERVICE_DESCRIPTOR"], endpoints_pb2.ApiServiceDescriptor()
    )
    with tempfile.TemporaryDirectory() as folder, grpc.insecure_channel(control.url) as channel:
        os.chdir(folder)
        request, worker = provision.GetProvisionInfoRequest(), [("worker_id", os.environ["WORKER_ID"])]
        provisions = beam_provision_api_pb2_grpc.ProvisionServiceStub(channel)
        staged = provisions.GetProvisionInfo(request, metadata=worker).info.dependencies
        (wheel,) = (one for one in staged if one.role_payload.endswith(b".whl"))
        retrieval = beam_artifact_api_pb2_grpc.ArtifactRetrievalServiceStub(channel)
        parts = retrieval.GetArtifact(artifacts.GetArtifactRequest(artifact=wheel))
        Path("staged.whl").write_bytes(b"".join(part.data for part in parts))
        zipfile.ZipFile("staged.whl").extractall(installed := os.path.join(folder, "installed"))
        sys.path.insert(0, installed)
        sdk_worker_main.main(sys.argv[:1])
        origins = {
            name: getattr(sys.modules.get(name), "__file__", None)
            for name in ("fgws_detect", "fgws_pipelines")
        }
        print(f"Worker {os.getpid()} imported {origins}", file=sys.stderr)


def build_wheel(scratch: Path) -> Path:
    source = shutil.copytree(
        ROOT, scratch / "source", ignore=shutil.ignore_patterns(".*", "tests", "__pycache__")
    )
    subprocess.run([sys.executable, "-m", "build", "-wn", source], check=True, capture_output=True)
    return next(source.glob("dist/*.whl"))


def rounded(line: bytes) -> Any:
    """The last digits of a score depend on the size of its batch."""
    return json.loads(line, parse_float=lambda number: round(float(number), 6))


def check(rows: str, detector: str, *flags: str) -> None:
    scoring = [rows, "--detector", detector, "--trust"]
    os.environ["FGWS_MEMORY_KEY"] = secrets.token_hex()  # so that two memories give their groups the same ids
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            [*ITSELF, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=scratch
        ) as service,
    ):
        assert service.stdout is not None
        options = {
            "runner": "PortableRunner",
            "job_endpoint": f"localhost:{int(service.stdout.readline())}",
            "environment_type": "beam:env:harness_subprocess_python:v1",
            "environment_config": shlex.join([*ITSELF, "work"]),
            "extra_package": build_wheel(Path(scratch)),
            "sdk_location": "container",
            "out": (out := Path(scratch, "out")),
        }
        ours, theirs = ([f"--memory={scratch}/{name}"] * ("--memory" in flags) for name in "ab")
        subprocess.run(
            [*FGWS, "beam", *scoring, *ours, *(f"--{k}={v}" for k, v in options.items())], check=True
        )
        scored = [line for shard in sorted(out.glob("*.jsonl")) for line in shard.read_bytes().splitlines()]
        expected = subprocess.check_output([*FGWS, "detect", *scoring, *theirs, "--out", "-"]).splitlines()
    scored, expected = (list(map(rounded, lines)) for lines in (scored, expected))
    print(
        f"{len(expected):,} rows in, {len(scored):,} out; the same as those of fgws detect: {scored == expected}"
    )
    sys.exit(scored != expected)


if __name__ == "__main__":
    {"serve": serve, "work": work}.get(sys.argv[1], lambda: check(*sys.argv[1:]))()
