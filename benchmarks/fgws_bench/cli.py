"""`fgws bench`: how well is this model protected?"""

import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from fgws_attacks.cli import shared
from fgws_detect.cli import options, paths
from fgws_detect.cli.options import labelled_read_options
from fgws_detect.errors import InputError, require
from fgws_detect.files import formats, stores
from fgws_detect.files.overlap import Input, Output

from .studies import STUDIES

if TYPE_CHECKING:
    from .config import Grid

SUITES = ("quick", "filters", "standard", "languages", "chinese", "adaptive", "fgws-paper", "gpu")
_FILTER_ATTACKS = ("padding", "disguise", "smuggling", "marking")
_FALSE_ALARMS_EXPECTED = 10
_RATE = click.FloatRange(0, 1, min_open=True, max_open=True)


def _victim(name: str, victim: str, store_of: stores.StoreOf) -> Iterator[Input | Output]:
    from .victims import is_trained_here

    if not is_trained_here(victim):
        yield from paths.MODEL.places(name, victim, store_of)


@click.command("bench", cls=paths.Command)
@click.option(
    "--data",
    type=paths.ROWS,
    metavar="DATA",
    help="A file, a folder of splits, a folder of those, or a Hugging Face data set.",
)
@click.option(
    "--model",
    "victims",
    type=paths.PathType(_victim),
    multiple=True,
    metavar="M",
    help=f"Your classifier: {options.MODEL_FORMS}. "
    "Or one to train: tfidf, word-cnn, char-cnn, bilstm, transformer[:NAME].",
)
@click.option(
    "--suite",
    type=click.Choice(SUITES),
    help="A grid that ships with the package.  [default: quick, or filters with --guard]",
)
@click.option("--config", type=paths.EXISTING, metavar="FILE", help="Your own grid, in TOML.")
@click.option(
    "--study", type=click.Choice(list(STUDIES)), help="One of the studies behind the manual's other figures."
)
@click.option(
    "--out",
    required=True,
    type=shared.local_folder("results.*", "report.html", "attacks", shared=True),
    metavar="FOLDER",
)
@click.option(
    "--attack",
    "attacks",
    multiple=True,
    help="Also RECIPE, RECIPE@CONFIDENCE, or a file such as TextAttack's log.",
)
@click.option(
    "--detector", "detectors", multiple=True, help="Also this one: a name, a saved folder or module:callable."
)
@click.option("--fpr", type=_RATE, help="In place of the grid's rate.")
@click.option(
    "--guard",
    "guards",
    multiple=True,
    metavar="LABEL[=RATE]",
    help="Benchmark a filter: attacks aim for LABEL, the harmless class, and only its rows are flagged.",
)
@click.option(
    "--min-recall",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Exit with status 1 if the first detector catches less than this of any family of attacks.",
)
@click.option(
    "--examples/--no-examples",
    default=True,
    help="With --no-examples no file in FOLDER quotes your texts. Only --cache then lets a run resume.",
)
@click.option(
    "--develop",
    is_flag=True,
    help="Stay off the test part: calibrate on half of the other, and report on the rest.",
)
@click.option("--language", help="In place of the grid's language: a code such as en or de, or auto.")
@click.option("--seed", type=click.IntRange(min=0), help="In place of the grid's seed.")
@click.option(
    "--cache",
    type=shared.local_folder("victims", "downloads", shared=True),
    metavar="DIR",
    help="Finished work.  [default: FOLDER/cache]",
)
@click.option("--textattack", metavar="PYTHON", help="The python of an environment that has TextAttack.")
@click.option(
    "--hownet", type=paths.READ, metavar="DIR", help="OpenHowNet's data, for Chinese synonyms and pso."
)
@click.option(
    "--thesaurus",
    type=paths.EXISTING,
    metavar="PATH",
    help="A LibreOffice thesaurus, or a folder of them, for the attacks and FGWS.",
)
@shared.model_options
@options.device
@options.precision
@labelled_read_options
def command(
    *,
    data: str | None,
    suite: str | None,
    config: str | None,
    study: str | None,
    out: str,
    cache: str | None,
    thesaurus: str | None,
    guards: tuple[str, ...],
    min_recall: float | None,
    **given: Any,
) -> None:
    """Attack a model, test detectors and defences against that, and write a report.

    Repeat the command to go on with a stopped run.
    """
    if sum(choice is not None for choice in (suite, config, study)) > 1:
        raise click.UsageError("Give one of --suite, --config and --study.")
    if study and (guards or min_recall is not None):
        raise click.UsageError("--guard and --min-recall go with a suite or a grid, not with a study.")
    if data is None and config is None:
        raise click.UsageError("Missing option '--data'.")
    for module in ("jinja2", "matplotlib"):
        require(module, "bench")
    from .config import read_config, suite_path
    from .context import Context
    from .provenance import provenance
    from .report.gate import shortfalls
    from .run import holds_data_sets, run_grids, write_json

    changes = {
        name: given.pop(name)
        for name in ("victims", "attacks", "detectors", "fpr", "language", "seed", "model_options")
    }
    is_root = data is not None and holds_data_sets(Path(data))
    root = Path(data or "") if is_root else Path(config).parent if config else Path()
    folder, kept = Path(out), Path(cache) if cache else None
    context = Context(
        root,
        (kept or folder / "cache") if given["examples"] else _cache_apart(folder, kept),
        thesaurus=Path(thesaurus) if thesaurus else None,
        **given,
    )
    click.get_current_context().call_on_close(context.close)
    if study:
        if not is_root:
            raise InputError("a study needs --data to be the folder of data sets")
        context.victim = next(iter(changes["victims"]), None)
        figures = import_module(f"{__package__}.studies.{study.replace('-', '_')}").run(context)
        write_json(folder / f"{study}.json", {**provenance(), "develop": context.develop, "figures": figures})
        click.echo(f"The figures are in {folder / f'{study}.json'}.", err=True)
        return
    defaults, grids = read_config(
        Path(config) if config else suite_path(suite or ("filters" if guards else "quick"))
    )
    if data is not None and not is_root:
        if not os.path.exists(data) and (
            data.startswith((".", "/", "~")) or Path(data).suffix in (".csv", ".jsonl", ".gz")
        ):
            raise InputError(f"there is no file or folder {data}")
        grids = [
            defaults.model_copy(update={"data": [os.path.abspath(data) if os.path.exists(data) else data]})
        ]
    elif not config and (
        missing := [n for grid in grids for n in _data_sets(grid) if not (root / n).exists()]
    ):
        raise InputError(
            f"{data} has neither train, validation and test files nor the suite's data set {missing[0]}"
        )
    changes["attacks"] = [os.path.abspath(a) if os.path.isfile(a) else a for a in changes["attacks"]]
    grids = [_changed(grid, **changes) for grid in grids or [defaults]]
    paths.check(click.get_current_context(), *(place for grid in grids for place in _inputs(grid, root)))
    experiments = run_grids(
        context, [_guarded(grid, one) for grid in grids for one in guards] or grids, folder
    )
    named = list(dict.fromkeys(a for grid in grids for a in grid.attacks)) if config else changes["attacks"]
    if min_recall is not None and (
        under := [line for one in experiments for line in shortfalls(one, min_recall, named)]
    ):
        raise InputError(f"under --min-recall {min_recall:g}: {'; '.join(under)}")


def _cache_apart(out: Path, cache: Path | None) -> Path:
    """For a folder that must quote no text: the user's cache elsewhere, or one that is removed at the end."""
    if cache and cache.resolve().is_relative_to(out.resolve()):
        raise InputError("the cache holds your texts, so with --no-examples it must lie outside --out")
    if left := [name for name in ("attacks", "cache") if (out / name).exists()]:
        raise InputError(
            f"{out / left[0]} is from an earlier run and holds your texts; with --no-examples, give another --out"
        )
    return cache or Path(click.get_current_context().with_resource(TemporaryDirectory(prefix="fgws-bench-")))


def _inputs(grid: "Grid", root: Path) -> Iterator[Input | Output]:
    """The paths among a grid's names."""
    from .detectors import DETECTORS

    yield from (Input("the data", str(root / name), rows=True) for name in {*grid.data, *_data_sets(grid)})
    yield from (Input("the attacks", name) for name in grid.attacks if formats.format_by_extension(name))
    for victim in grid.victims:
        yield from _victim("the model", victim, stores.store_of)
    for name in {*grid.detectors, *grid.adaptive} - set(DETECTORS):
        kind = paths.DETECTOR if os.path.isdir(name) else paths.MODEL
        yield from kind.places("the detector", name, stores.store_of)


def _data_sets(grid: "Grid") -> list[str]:
    return [name for entry in grid.data for name in entry.split("+")]


def _guarded(grid: "Grid", entry: str) -> "Grid":
    """`grid` for a filter: with the ways in which filters are evaded, and enough texts for the rate."""
    label, _, given = entry.rpartition("=")
    label, rate = (label, _RATE(click.FLOAT(given))) if label else (entry, grid.fpr)
    rows = round(_FALSE_ALARMS_EXPECTED / rate)
    changes = {
        "guard": label,
        "fpr": rate,
        "attacks": list(dict.fromkeys([*_FILTER_ATTACKS, *grid.attacks])),
        "calibration_rows": max(grid.calibration_rows, rows),
        "clean_rows": max(grid.clean_rows, rows),
    }
    return grid.model_copy(update=changes)


def _changed(
    grid: "Grid", *, victims: Any, attacks: Any, detectors: Any, model_options: Any, **others: Any
) -> "Grid":
    changes = {name: value for name, value in others.items() if value is not None}
    changes["model_options"] = grid.model_options | model_options
    changes["victims"] = list(victims) or grid.victims
    changes["attacks"] = list(dict.fromkeys([*grid.attacks, *attacks]))
    changes["detectors"] = list(dict.fromkeys([*detectors, *grid.detectors]))
    return grid.model_copy(update=changes)
