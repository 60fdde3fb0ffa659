"""`fgws bench`: how well is this model protected?"""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fgws_detect.cli import options
from fgws_detect.cli.file_options import labelled_read_options
from fgws_detect.errors import InputError, require

from .studies import STUDIES

if TYPE_CHECKING:
    from .config import Grid

SUITES = ("quick", "standard", "chinese", "adaptive", "fgws-paper", "gpu")


@click.command("bench")
@click.option(
    "--data",
    metavar="DATA",
    help="A file, a folder of splits, a folder of those, or a Hugging Face data set.",
)
@click.option(
    "--model",
    "victims",
    multiple=True,
    metavar="M",
    help=f"Your classifier: {options.MODEL_FORMS}. "
    "Or one to train: tfidf, word-cnn, char-cnn, bilstm, transformer[:NAME].",
)
@click.option(
    "--suite", type=click.Choice(SUITES), help="A grid that ships with the package.  [default: quick]"
)
@click.option(
    "--config", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Your own grid, in TOML."
)
@click.option(
    "--study", type=click.Choice(list(STUDIES)), help="One of the studies behind the manual's other figures."
)
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="FOLDER")
@click.option(
    "--attack",
    "attacks",
    multiple=True,
    help="Also RECIPE, RECIPE@CONFIDENCE, or a file such as TextAttack's log.",
)
@click.option(
    "--detector", "detectors", multiple=True, help="Also this one: a name, a saved folder or module:callable."
)
@click.option(
    "--fpr", type=click.FloatRange(0, 1, min_open=True, max_open=True), help="In place of the grid's rate."
)
@click.option("--language", help="In place of the grid's language: en or zh.")
@click.option("--seed", type=click.IntRange(min=0), help="In place of the grid's seed.")
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    help="Finished work.  [default: FOLDER/cache]",
)
@click.option("--textattack", metavar="PYTHON", help="The python of an environment that has TextAttack.")
@click.option("--hownet", metavar="DIR", help="OpenHowNet's data, for Chinese synonyms and pso.")
@options.device
@options.precision
@labelled_read_options
def command(
    *,
    data: str | None,
    suite: str | None,
    config: Path | None,
    study: str | None,
    out: Path,
    cache: Path | None,
    **given: Any,
) -> None:
    """Attack a model, test detectors and defences against that, and write a report.

    Repeat the command to go on with a stopped run.
    """
    if sum(choice is not None for choice in (suite, config, study)) > 1:
        raise click.UsageError("Give one of --suite, --config and --study.")
    if data is None and config is None:
        raise click.UsageError("Missing option '--data'.")
    for module in ("jinja2", "matplotlib"):
        require(module, "bench")
    from .config import read_config, suite_path
    from .context import Context
    from .provenance import provenance
    from .run import holds_data_sets, run_grids, write_json

    changes = {
        name: given.pop(name) for name in ("victims", "attacks", "detectors", "fpr", "language", "seed")
    }
    is_root = data is not None and holds_data_sets(Path(data))
    root = Path(data or "") if is_root else config.parent if config else Path()
    context = Context(root, cache or out / "cache", **given)
    if study:
        if not is_root:
            raise InputError("a study needs --data to be the folder of data sets")
        figures = import_module(f"{__package__}.studies.{study.replace('-', '_')}").run(context)
        write_json(out / f"{study}.json", {**provenance(), "figures": figures})
        click.echo(f"The figures are in {out / f'{study}.json'}.", err=True)
        return
    defaults, grids = read_config(config or suite_path(suite or "quick"))
    if data is not None and not is_root:
        if not os.path.exists(data) and (
            data.startswith((".", "/", "~")) or Path(data).suffix in (".csv", ".jsonl", ".gz")
        ):
            raise InputError(f"there is no file or folder {data}")
        grids = [
            defaults.model_copy(update={"data": [os.path.abspath(data) if os.path.exists(data) else data]})
        ]
    elif not config and (missing := [n for grid in grids for n in grid.data if not (root / n).exists()]):
        raise InputError(
            f"{data} has neither train, validation and test files nor the suite's data set {missing[0]}"
        )
    run_grids(context, [_changed(grid, **changes) for grid in grids or [defaults]], out)


def _changed(grid: "Grid", *, victims: Any, attacks: Any, detectors: Any, **others: Any) -> "Grid":
    files = [os.path.abspath(name) if os.path.isfile(name) else name for name in attacks]
    changes = {name: value for name, value in others.items() if value is not None}
    changes["victims"] = list(victims) or grid.victims
    changes["attacks"] = list(dict.fromkeys([*grid.attacks, *files]))
    changes["detectors"] = list(dict.fromkeys([*detectors, *grid.detectors]))
    return grid.model_copy(update=changes)
