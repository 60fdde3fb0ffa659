"""Refusing, before launch, a job that would fail only once its cluster is up."""

import os
import re
from collections.abc import Iterable
from typing import Any

from apache_beam.options.pipeline_options import (
    FlinkRunnerOptions,
    JobServerOptions,
    PipelineOptions,
    PortableOptions,
    SparkRunnerOptions,
    StandardOptions,
)

from fgws_detect.detector_source import DetectorSource
from fgws_detect.errors import InputError
from fgws_detect.files import stores
from fgws_detect.saved.model_record import recorded_source

from .manifests import saved_manifest

_EMBEDDED = re.compile(r"\[local]|\[auto]|local(\[.+])?")
"""The masters that Flink and Spark run inside the launcher's own job server."""
_LOOPBACK = re.compile(r"(\w+://)?(localhost|127(\.\d+){3}|\[::1])(:\d+)?/?|embed")


class ClusterOptions(PipelineOptions):
    @classmethod
    def _add_argparse_args(cls, parser: Any) -> None:
        parser.add_argument(
            "--shared_disk",
            action="store_true",
            help="Every worker has the job's local paths, on a shared mount or in its image.",
        )


def runner_name(options: PipelineOptions, runner: Any = None) -> str:
    """Such as "flink". A pipeline's own `runner` overrules its options."""
    name = type(runner).__name__ if runner else options.view_as(StandardOptions).runner or ""
    return name.rpartition(".")[2].lower().removesuffix("runner")


def check_launch(
    source: DetectorSource, options: PipelineOptions, *, paths: Iterable[str] = (), runner: Any = None
) -> None:
    """Refuse what the workers could not open: the detector, its model, or the other `paths` of the job.

    The model itself stays closed, since the launcher may lack its device or its libraries.
    """
    name = runner_name(options, runner)
    lacks_disk = _is_elsewhere(name, options) and not options.view_as(ClusterOptions).shared_disk
    folder, model = source.detector, source.model
    # A local folder that is not here may be in the workers' image.
    is_saved = isinstance(folder, str) and (not stores.is_local(folder) or os.path.exists(folder))
    for path in [folder, *paths] if is_saved else paths:
        if lacks_disk and stores.is_local(path):
            raise _not_shared(path, "put it in an object store")
    if is_saved and model is None:
        record = saved_manifest(source).model
        recorded_source(record, folder, trust=source.trust)
        model = record.source
    if lacks_disk and isinstance(model, str) and os.path.isabs(model.removeprefix("file://")):
        raise _not_shared(
            f"the model {model}", "calibrate with --bundle-model, name a copy in an object store"
        )
    if _leaves_artifacts_behind(name, options):
        upload = "--flink_submit_uber_jar, or " if name == "flink" else ""
        raise InputError(
            "Beam would stage the job's files where its workers cannot read them: "
            f"pass {upload}an --artifacts_dir that they share"
        )


def _not_shared(what: str, remedy: str) -> InputError:
    return InputError(
        f"{what} is on this machine, and the workers are not: {remedy}, "
        "or pass --shared_disk if they have the same path"
    )


def _master(name: str, options: PipelineOptions) -> str | None:
    """Where a portable runner sends the job. None for any other runner."""
    spark = options.view_as(SparkRunnerOptions)
    return {
        "flink": options.view_as(FlinkRunnerOptions).flink_master,
        "spark": spark.spark_rest_url if spark.spark_submit_uber_jar else spark.spark_master_url,
        "portable": options.view_as(PortableOptions).job_endpoint,
        "prism": "local",
    }.get(name)


def _is_elsewhere(name: str, options: PipelineOptions) -> bool:
    """Whether workers run on other machines or in containers. Dask's usually share a disk, and start at once."""
    if (master := _master(name, options)) is None:
        return name == "dataflow"
    default = "LOOPBACK" if _EMBEDDED.fullmatch(master) else "DOCKER"
    environment = options.view_as(PortableOptions).environment_type or default
    return environment != "LOOPBACK" and ("docker" in environment.lower() or not _is_here(master))


def _is_here(master: str) -> bool:
    return bool(_EMBEDDED.fullmatch(master) or _LOOPBACK.fullmatch(master))


def _leaves_artifacts_behind(name: str, options: PipelineOptions) -> bool:
    """The job server that Beam starts keeps them in a temporary folder, which it tells the workers to read."""
    portable = options.view_as(PortableOptions)
    uploads = {
        "flink": options.view_as(FlinkRunnerOptions).flink_submit_uber_jar,
        "spark": options.view_as(SparkRunnerOptions).spark_submit_uber_jar,
    }
    return not (
        uploads.get(name, True)
        or portable.job_endpoint  # a job server that was started with a folder of its own
        or portable.output_executable_path
        or portable.environment_type == "LOOPBACK"
        or options.view_as(JobServerOptions).artifacts_dir
        or _is_here(_master(name, options) or "")
    )
