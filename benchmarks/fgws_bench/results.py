"""What every study shares: its two folders, and where its figures go."""

import json
import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import click

RESULTS = Path("benchmarks/results")

data_option = click.option(
    "--data", required=True, type=click.Path(exists=True, path_type=Path), help="The folder of data sets."
)
cache_option = click.option(
    "--cache",
    required=True,
    type=click.Path(path_type=Path),
    help="Where finished steps are kept for a rerun.",
)


def write_results(name: str, figures: dict[str, Any]) -> None:
    """Write `benchmarks/results/NAME.json` under the working folder, and print it."""
    versions = {
        package: version(package) for package in ("fgws-detect", "scikit-learn", "torch", "transformers")
    }
    machine = {
        "cores": os.cpu_count(),
        "architecture": platform.machine(),
        "python": platform.python_version(),
    }
    text = json.dumps(
        {"figures": figures, "versions": versions, "machine": machine}, indent=1, ensure_ascii=False
    )
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / f"{name}.json").write_text(text + "\n", encoding="utf-8")
    click.echo(text)
