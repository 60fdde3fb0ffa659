"""A Beam runner for real jobs on one machine."""

import os
import queue
import shlex
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from apache_beam.options.pipeline_options import DirectOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from fgws_detect.errors import FGWSError

from . import beam_internals

_Hook = Callable[[threading.ExceptHookArgs], object]


class WorkerDiedError(FGWSError):
    """A worker process ended before its work did."""


class LocalRunner(FnApiRunner):
    """Beam's `FnApiRunner`, made fit for real jobs on one machine.

    It listens on loopback only, fails instead of hanging when a worker process dies, and tells its workers the
    pipeline's options, which they need for remote file systems and for their share of the cores.

    Parameters
    ----------
    default_environment, bundle_repeat, use_state_iterables, provision_info, progress_request_frequency, is_drain
        As for `FnApiRunner`. The number of workers is a pipeline option: ``--direct_num_workers=N`` with
        ``--direct_running_mode=multi_processing``.

    Examples
    --------
    >>> import apache_beam as beam
    >>> with beam.Pipeline(LocalRunner(), argv=[]) as pipeline:
    ...     _ = pipeline | beam.Create(["a text"]) | beam.Map(print)
    a text
    """

    _while_running = os.curdir
    """A folder that exists for as long as the pipeline runs. Workers end when it is gone."""

    def __init__(
        self,
        default_environment: Any = None,
        bundle_repeat: int = 0,
        use_state_iterables: bool = False,
        provision_info: Any = None,
        progress_request_frequency: float | None = None,
        is_drain: bool = False,
    ) -> None:
        self._provision = provision_info or beam_internals.new_provision()
        super().__init__(
            default_environment,
            bundle_repeat,
            use_state_iterables,
            self._provision,
            progress_request_frequency,
            is_drain,
        )

    def run_pipeline(self, pipeline: Any, options: Any) -> Any:
        run = super().run_pipeline
        if options.view_as(DirectOptions).direct_running_mode == "in_memory":
            return run(pipeline, options)
        beam_internals.provide_options(self._provision, options)
        outcomes: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def attempt() -> None:
            try:
                outcomes.put(run(pipeline, options))
            except BaseException as error:
                outcomes.put(error)

        with (
            beam_internals.loopback_servers(),
            tempfile.TemporaryDirectory(prefix="fgws-") as self._while_running,
            _reporting_deaths(outcomes),
        ):
            threading.Thread(target=attempt, daemon=True).start()
            outcome = outcomes.get()
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def run_via_runner_api(self, pipeline_proto: Any, options: Any) -> Any:
        program = [sys.executable, "-m", "fgws_pipelines.local_worker", self._while_running]
        command = f"exec {shlex.join(program)}" if os.name == "posix" else subprocess.list2cmdline(program)
        beam_internals.set_worker_command(pipeline_proto, command)
        return super().run_via_runner_api(pipeline_proto, options)


@contextmanager
def _reporting_deaths(outcomes: queue.SimpleQueue[Any]) -> Iterator[None]:
    """Beam notices a dead worker only in a thread that nothing waits for."""
    usual, died = threading.excepthook, threading.Event()
    older = set(threading.enumerate())

    def hook(failure: threading.ExceptHookArgs) -> None:
        name = failure.thread.name if failure.thread else ""
        if name == beam_internals.WORKER_THREAD:
            died.set()
            outcomes.put(WorkerDiedError(f"a worker died, perhaps for lack of memory ({failure.exc_value})"))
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
