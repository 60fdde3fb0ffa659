"""All that this package knows of Beam beyond its public interface.

The `beam` extra admits only the versions for which this holds, and tests/pipelines/test_beam_internals.py fails
when one of these facts changes.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from apache_beam.portability import python_urns
from apache_beam.runners.portability.fn_api_runner.fn_runner import ExtendedProvisionInfo
from apache_beam.runners.portability.portable_runner import JobServiceHandle

WORKER_THREAD = "run_worker"
"""The name of the thread that waits for a worker process, and raises when that dies."""
EVERY_INTERFACE = "[::]:0"


def new_provision() -> Any:
    """For `FnApiRunner(provision_info=...)`: what it hands to each worker process."""
    return ExtendedProvisionInfo()


def provide_options(provision: Any, options: Any) -> None:
    """FnApiRunner gives its worker processes no pipeline options of its own accord."""
    encoded = JobServiceHandle.encode_pipeline_options(options.get_all_options(drop_default=True))
    provision.provision_info.pipeline_options.CopyFrom(encoded)


def set_worker_command(pipeline_proto: Any, command: str) -> None:
    """Have the pipeline's worker processes started by this shell command."""
    for environment in pipeline_proto.components.environments.values():
        if environment.urn == python_urns.SUBPROCESS_SDK:
            environment.payload = command.encode()


@contextmanager
def loopback_servers() -> Iterator[None]:
    """Beam opens unauthenticated ports on every interface, with no option, though its workers dial localhost."""
    make_server = grpc.server

    def server(*args: Any, **kwargs: Any) -> Any:
        made = make_server(*args, **kwargs)
        add = made.add_insecure_port
        made.add_insecure_port = lambda address: add("127.0.0.1:0" if address == EVERY_INTERFACE else address)
        return made

    grpc.server = server
    try:
        yield
    finally:
        grpc.server = make_server


def check_before_running(runner: Any, check: Callable[[Any], None]) -> None:
    """Have `check` called with the finished pipeline. Beam gives a transform no way to see what follows it."""
    if "run_pipeline" in vars(runner):
        return
    run = runner.run_pipeline

    def checked(pipeline: Any, options: Any) -> Any:
        check(pipeline)
        return run(pipeline, options)

    runner.run_pipeline = checked
