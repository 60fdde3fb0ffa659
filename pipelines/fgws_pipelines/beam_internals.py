"""All that this package knows of Beam beyond its public interface.

The `beam` extra admits only the versions for which this holds, and a test in tests/pipelines fails
when one of these facts changes.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import apache_beam as beam
import grpc
from apache_beam.pipeline import PipelineVisitor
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


class _Steps(PipelineVisitor):
    def __init__(self) -> None:
        self.steps: list[Any] = []

    def visit_transform(self, step: Any) -> None:
        self.steps.append(step)


def steps_of(pipeline: Any) -> tuple[list[Any], list[Any]]:
    """All its steps, and those whose output no other reads."""
    pipeline.visit(visitor := _Steps())
    read = {value.producer for step in visitor.steps for value in step.inputs}
    read |= {side.pvalue.producer for step in visitor.steps for side in step.side_inputs}
    return visitor.steps, [step for step in visitor.steps if step not in read]


def _applied(collection: Any) -> Iterator[Any]:
    """The step that makes a collection, and the transforms that it is a part of."""
    step = collection.producer
    while step is not None:
        yield step
        step = step.parent


def created_values(collection: Any) -> Any:
    """The list of the `beam.Create` that makes this collection, if one does."""
    makers = (step.transform for step in _applied(collection))
    return next((one.values for one in makers if isinstance(one, beam.Create)), None)


def set_windowing(collection: Any, windowing: Any) -> None:
    """For elements that were given their windows back, as `Reshuffle` does it."""
    collection._windowing = windowing


def apply_last(inputs: tuple[Any, ...], transform: Any) -> None:
    """Apply a transform that waits for all its inputs. Each bounded end of the pipeline becomes one more, and is empty.

    The ends are known only when the pipeline is run. An expansion service never runs it, so it is applied here too.
    """
    early, pipeline = inputs | transform, inputs[0].pipeline
    early.is_bounded, run = False, pipeline.run  # so that no other such transform waits for it
    applied = next(step for step in _applied(early) if step.transform is transform)

    def run_with_it(*arguments: Any, **keywords: Any) -> Any:
        pipeline.run = run
        applied.parent.parts.remove(applied)
        ends = [one for step in steps_of(pipeline)[1] for one in step.outputs.values()]
        label, nothing = applied.full_label.replace("/", ": "), beam.FlatMap(lambda _: ())
        done = [
            one | f"{label} after {at}" >> (nothing | beam.WindowInto(beam.window.GlobalWindows()))
            for at, one in enumerate(ends)
            if isinstance(one, beam.PCollection) and one.is_bounded
        ]
        _ = (*inputs, *done) | label >> transform
        return run(*arguments, **keywords)

    pipeline.run = run_with_it


def check_before_running(runner: Any, check: Callable[[Any], None]) -> None:
    """Have `check` called with the finished pipeline. Beam gives a transform no way to see what follows it."""
    if "run_pipeline" in vars(runner):
        return
    run = runner.run_pipeline

    def checked(pipeline: Any, options: Any) -> Any:
        check(pipeline)
        return run(pipeline, options)

    runner.run_pipeline = checked
