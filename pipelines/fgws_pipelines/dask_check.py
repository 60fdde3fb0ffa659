"""Refusing the pipelines to which DaskRunner would silently give a wrong result."""

from typing import Any

import apache_beam as beam

from fgws_detect.errors import InputError

from .beam_internals import check_before_running, steps_of

NO_MEMORY = (
    "DaskRunner cannot match against a memory, as it runs only one branch: use another runner, or Spark"
)


def check_if_on_dask(pipeline: Any, *, has_memory: bool = False) -> None:
    """On Dask, have the pipeline checked as it starts. The runner is known by name, as importing it needs Dask."""
    if any(kind.__name__ == "DaskRunner" for kind in type(pipeline.runner).__mro__):
        if has_memory:
            raise InputError(NO_MEMORY)
        check_before_running(pipeline.runner, _check)


def _check(pipeline: Any) -> None:
    if problem := _problem(pipeline):
        raise InputError(
            f"DaskRunner would give a wrong result: {problem}. Use one linear pipeline, or another runner."
        )


def _problem(pipeline: Any) -> str | None:
    steps, last = steps_of(pipeline)
    for step in steps:
        if any(tag is not None for tag in step.outputs):
            return f"it ignores the output tags of {step.full_label!r}"
        if isinstance(step.transform, beam.WindowInto) and not step.transform.windowing.is_default():
            return f"it loses the windows of {step.full_label!r}"
    ends = [step.full_label for step in last]
    return f"it would run only the last of the branches {ends}" if len(ends) > 1 else None
