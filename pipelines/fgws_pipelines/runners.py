"""What it takes for FnApiRunner and DaskRunner to give the right result or none."""

import os
import queue
import shlex
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import apache_beam as beam
import grpc
from apache_beam.options.pipeline_options import DirectOptions
from apache_beam.pipeline import PipelineVisitor
from apache_beam.portability import python_urns
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.runners.portability.portable_runner import JobServiceHandle

from fgws_detect.errors import FGWSError, InputError

_Hook = Callable[[threading.ExceptHookArgs], object]


class LocalRunner(FnApiRunner):
    """FnApiRunner for real jobs on one machine.

    It listens on loopback only, fails instead of hanging when a worker process dies, and tells its workers the
    pipeline's options, which they need for remote file systems and for their share of the cores.
    """

    def run_pipeline(self, pipeline: Any, options: Any) -> Any:
        run = super().run_pipeline
        if options.view_as(DirectOptions).direct_running_mode == "in_memory":
            return run(pipeline, options)
        encoded = JobServiceHandle.encode_pipeline_options(options.get_all_options(drop_default=True))
        self._provision_info.provision_info.pipeline_options.CopyFrom(encoded)
        outcomes: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def attempt() -> None:
            try:
                outcomes.put(run(pipeline, options))
            except BaseException as error:
                outcomes.put(error)

        with _loopback_servers(), _reporting_deaths(outcomes):
            threading.Thread(target=attempt, daemon=True).start()
            outcome = outcomes.get()
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def run_via_runner_api(self, pipeline_proto: Any, options: Any) -> Any:
        program = [sys.executable, "-m", "fgws_pipelines.local_worker"]
        command = f"exec {shlex.join(program)}" if os.name == "posix" else subprocess.list2cmdline(program)
        for environment in pipeline_proto.components.environments.values():
            if environment.urn == python_urns.SUBPROCESS_SDK:
                environment.payload = command.encode()
        return super().run_via_runner_api(pipeline_proto, options)


@contextmanager
def _loopback_servers() -> Iterator[None]:
    """Beam opens unauthenticated ports on every interface, with no option, though its workers dial localhost."""
    make_server = grpc.server

    def server(*args: Any, **kwargs: Any) -> Any:
        made = make_server(*args, **kwargs)
        add_port = made.add_insecure_port
        made.add_insecure_port = lambda address: add_port("127.0.0.1:0" if address == "[::]:0" else address)
        return made

    grpc.server = server
    try:
        yield
    finally:
        grpc.server = make_server


@contextmanager
def _reporting_deaths(outcomes: queue.SimpleQueue[Any]) -> Iterator[None]:
    """Beam notices a dead worker only in a thread that nothing waits for."""
    usual, died = threading.excepthook, threading.Event()
    older = set(threading.enumerate())

    def hook(failure: threading.ExceptHookArgs) -> None:
        name = failure.thread.name if failure.thread else ""
        if name == "run_worker":
            died.set()
            outcomes.put(FGWSError(f"a worker died, perhaps for lack of memory ({failure.exc_value})"))
        elif not isinstance(failure.exc_value, grpc.RpcError):  # other threads lose their connection to it
            usual(failure)

    threading.excepthook = hook
    try:
        yield
    finally:
        threading.excepthook = (
            _excusing(set(threading.enumerate()) - older, usual) if died.is_set() else usual
        )


def _excusing(abandoned: set[threading.Thread], usual: _Hook) -> _Hook:
    """The threads of a failed job outlive it, and may lose their connection only after it has been reported."""

    def hook(failure: threading.ExceptHookArgs) -> None:
        if failure.thread not in abandoned or not isinstance(failure.exc_value, grpc.RpcError):
            usual(failure)

    return hook


def is_dask(runner: Any) -> bool:
    """By name, as importing the class needs Dask."""
    return any(kind.__name__ == "DaskRunner" for kind in type(runner).__mro__)


def guard_against_dask(pipeline: Any) -> None:
    """On Dask, have the finished pipeline checked as it starts: what follows a transform is not there before."""
    runner = pipeline.runner
    if not is_dask(runner) or "run_pipeline" in vars(runner):
        return
    run = runner.run_pipeline

    def checked(pipeline: Any, options: Any) -> Any:
        if problem := _dask_problem(pipeline):
            raise InputError(
                f"DaskRunner would give a wrong result: {problem}. Use one linear pipeline, or another runner."
            )
        return run(pipeline, options)

    runner.run_pipeline = checked


class _Steps(PipelineVisitor):
    def __init__(self) -> None:
        self.steps: list[Any] = []

    def visit_transform(self, step: Any) -> None:
        self.steps.append(step)


def _dask_problem(pipeline: Any) -> str | None:
    pipeline.visit(visitor := _Steps())
    consumed: set[Any] = set()
    for step in visitor.steps:
        consumed.update(value.producer for value in step.inputs)
        consumed.update(side.pvalue.producer for side in step.side_inputs)
        if any(tag is not None for tag in step.outputs):
            return f"it ignores the output tags of {step.full_label!r}"
        if isinstance(step.transform, beam.WindowInto) and not step.transform.windowing.is_default():
            return f"it loses the windows of {step.full_label!r}"
    ends = [step.full_label for step in visitor.steps if step not in consumed]
    return f"it would run only the last of the branches {ends}" if len(ends) > 1 else None
