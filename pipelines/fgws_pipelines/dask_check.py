"""Refusing the pipelines to which DaskRunner would silently give a wrong result."""

from typing import Any

import apache_beam as beam
from apache_beam.pipeline import PipelineVisitor

from fgws_detect.errors import InputError

from .beam_internals import check_before_running


def check_if_on_dask(pipeline: Any) -> None:
    """On Dask, have the pipeline checked as it starts. The runner is known by name, as importing it needs Dask."""
    if any(kind.__name__ == "DaskRunner" for kind in type(pipeline.runner).__mro__):
        check_before_running(pipeline.runner, _check)


class _Steps(PipelineVisitor):
    def __init__(self) -> None:
        self.steps: list[Any] = []

    def visit_transform(self, step: Any) -> None:
        self.steps.append(step)


def _check(pipeline: Any) -> None:
    if problem := _problem(pipeline):
        raise InputError(
            f"DaskRunner would give a wrong result: {problem}. Use one linear pipeline, or another runner."
        )


def _problem(pipeline: Any) -> str | None:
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
