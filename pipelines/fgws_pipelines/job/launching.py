"""Running the job's two steps on the runner that the user chose."""

import logging
import pkgutil
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions, SetupOptions
from apache_beam.runners.runner import PipelineState

from fgws_detect.errors import FGWSError, InputError, require, summarize

from ..clusters import runner_name
from ..runners import LocalRunner, WorkerDiedError
from ..shuffling import shuffled
from .steps import Plan, cut, finish, score, score_alone

# DirectRunner would download Prism, and choose among several runners of its own.
_LOCAL = ("", "direct", "fnapi", "local")
_MOST_RESTARTS = 3


def is_on_a_service(options: PipelineOptions) -> bool:
    return runner_name(options) not in (*_LOCAL, "dask")


def pipeline_options(flags: Sequence[str], *, workers: int | None) -> PipelineOptions:
    """Beam's options, also put in force for its file systems, which the launcher uses too."""
    name = runner_name(PipelineOptions(list(flags)))
    if name == "dask":
        require("distributed", "dask")
        require("apache_beam.runners.dask.dask_runner", "dask")  # which defines the --dask_* options
    for plugin in PipelineOptions(list(flags)).view_as(SetupOptions).beam_plugins or ():
        try:
            pkgutil.resolve_name(plugin)  # Beam imports these only in workers. One may be a file system.
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"cannot import the Beam plug-in {plugin!r} ({summarize(error)})") from error
    options = PipelineOptions(list(flags))
    if not is_on_a_service(options):
        _refuse_unknown(options)
        direct = options.view_as(DirectOptions)
        if workers is not None:
            direct.direct_num_workers = workers
        if direct.direct_num_workers != 1 and direct.direct_running_mode == "in_memory":
            direct.direct_running_mode = "multi_processing"
    elif workers is not None:
        raise InputError(
            "--workers is for this machine; a cluster has options of its own, such as --num_workers"
        )
    FileSystems.set_options(options)
    return options


def _refuse_unknown(options: PipelineOptions) -> None:
    """Beam would drop a misspelt option. Other runners pass options on that Beam does not know."""
    unknown = options.get_all_options(retain_unknown_options=True).keys() - options.get_all_options().keys()
    if unknown:
        raise InputError(f"no such option: --{min(unknown)}")


def launch(plan: Plan, options: PipelineOptions, *, to_remember: bool = False) -> None:
    """Score the rows or, once they are published, have a worker add them to the memory."""
    name, run = runner_name(options), _remember if to_remember else _run
    try:
        if name == "dask":
            _launch_on_dask(plan, options)
        elif name in _LOCAL:
            _launch_here(run, plan, options)
        else:
            run(beam.Pipeline(options=options), plan)
    except FGWSError as error:
        raise FGWSError(plan.staging.noted_error() or str(error).splitlines()[0]) from error
    except Exception as error:
        raise FGWSError(plan.staging.noted_error() or f"the job failed: {summarize(error)}") from error


def _run(pipeline: Any, plan: Plan) -> None:
    chunks = (
        pipeline | beam.Create(range(len(plan.files))) | "Cut" >> beam.FlatMap(cut, plan) | beam.Reshuffle()
    )
    if plan.matching is None:
        _ = chunks | "Score" >> beam.Map(score, plan)
    else:
        scored = chunks | "Score" >> beam.FlatMap(score_alone, plan, plan.matching)
        matched, _ = map(shuffled, plan.matching.stages(scored, shuffled))
        _ = matched | "Write" >> beam.Map(finish, plan)
    _wait(pipeline.run())


def _remember(pipeline: Any, plan: Any) -> None:
    _ = pipeline | beam.Impulse() | "Remember" >> beam.Map(plan.matching.commit)
    _wait(pipeline.run())


def _launch_here(run: Callable[[Any, Plan], None], plan: Plan, options: PipelineOptions) -> None:
    """A cluster replaces a dead worker itself. Here the pipeline is run again, for as long as that gets further."""
    done = -1
    for restarts in range(_MOST_RESTARTS + 1):
        try:
            run(beam.Pipeline(LocalRunner(), options), plan)
            break
        except WorkerDiedError:
            before, done = done, plan.rows_scored()
            if done == before or restarts == _MOST_RESTARTS:
                raise
    if restarts:
        warnings.warn(f"a worker died {restarts} time(s), and new workers finished the job", stacklevel=2)


def _wait(result: Any) -> None:
    try:
        state = result.wait_until_finish()
    except KeyboardInterrupt:
        with suppress(Exception):  # A cluster would go on with a job that nobody publishes.
            result.cancel()
        raise
    if state != PipelineState.DONE:
        raise FGWSError(f"the job ended in the state {state}")


def _launch_on_dask(plan: Plan, options: PipelineOptions) -> None:
    """Dask ignores Reshuffle, so each step is a linear pipeline of its own, with a task for each element."""
    from apache_beam.runners.dask.dask_runner import DaskOptions, DaskRunner

    dask = options.view_as(DaskOptions)
    if not dask.npartitions and not dask.partition_size:
        dask.partition_size = 1

    def run(elements: Sequence[Any], step: Any) -> None:
        pipeline = beam.Pipeline(DaskRunner(), options)
        _ = pipeline | beam.Create(elements) | step
        result = pipeline.run()
        with result.client:
            _wait(result)

    with ExitStack() as stack:
        if not dask.address and not dask.scheduler_file:
            dask.address = stack.enter_context(
                _local_cluster(options.view_as(DirectOptions).direct_num_workers)
            )
        run(range(len(plan.files)), beam.FlatMap(cut, plan))
        run(plan.staging.chunks(len(plan.files)), beam.Map(score, plan))


@contextmanager
def _local_cluster(workers: int) -> Iterator[str]:
    """Dask's default cluster would serve its dashboard on every interface."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=workers or None,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster.scheduler_address
