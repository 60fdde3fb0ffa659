"""The studies use the standard suite's victims and splits, and so share its cache."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from fgws_attacks.hardening.options import Training
from fgws_detect import as_model
from fgws_detect.models import Model

from ..caching import cached
from ..config import read_config, suite_path
from ..context import Context
from ..datasets import load_split
from ..splits import Part
from ..store import digest
from ..task import Task
from ..victims import open_victim


def standard_task(context: Context, data: str, **changes: Any) -> Task:
    grid = next(grid for grid in read_config(suite_path("standard"))[1] if data in grid.data)
    grid = grid.model_copy(update=changes)
    return Task(context, grid, data, changes.get("victims", [context.victim])[0] or grid.victims[0])


def hardened(context: Context, source: Any, train: Part, options: Training) -> Model:
    from fgws_attacks.hardening.api import harden

    name = digest(Path(source).name, train, replace(options, device=""))
    if not (out := context.cache / "victims" / f"{options.method}-{name}").exists():
        harden(source, *train, out, options)
    return cached(as_model(out, device=context.device, precision="float32"), context.store)


def tfidf_victim(context: Context, data: str, language: str = "en") -> Model:
    grid = read_config(suite_path("standard"))[0].model_copy(update={"language": language})
    train = Part(*load_split(context.data, data, "train"))
    return open_victim("tfidf", train, grid, context.cache / "victims", device="cpu", precision="auto")
