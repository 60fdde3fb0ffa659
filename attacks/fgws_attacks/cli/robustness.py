"""`fgws robustness`: how fragile is the model?"""

from typing import Any

import click

from fgws_detect.cli import options, paths
from fgws_detect.cli.options import labelled_read_options
from fgws_detect.cli.terminal import progress, say
from fgws_detect.files import ReadOptions, read_texts
from fgws_detect.files.writer import json_file

from . import shared

_METHODS = ("pgd", "fgsm", "deepfool", "cw", "replay")


def _numbers(context: Any, parameter: Any, given: str | None) -> list[float] | None:
    return (
        None
        if given is None
        else [click.FloatRange(min=0)(part) for part in given.split(",") if part.strip()]
    )


@click.command("robustness", cls=paths.Command)
@click.argument("path", type=paths.ROWS, metavar="INPUT")
@shared.model
@click.option(
    "--method", type=click.Choice(_METHODS), default="pgd", help="replay reads INPUT as saved attacks."
)
@click.option(
    "--out",
    type=paths.NEW_FILE,
    required=True,
    metavar="FILE",
    help="The figures as JSON; - is standard output.",
)
@click.option(
    "--eps", type=click.FloatRange(min=0), help="The radius to report.  [default: 0.1 in linf, 1 in l2]"
)
@click.option(
    "--sweep", callback=_numbers, metavar="A,B,...", help="Other radii.  [default: 1, 3, 10 and 30% of --eps]"
)
@click.option("--norm", type=click.Choice(["linf", "l2"]), help="[default: linf; l2 for deepfool and cw]")
@click.option(
    "--steps", type=click.IntRange(min=1), help="[default: 10 for pgd, 50 for deepfool, 100 for cw]"
)
@click.option(
    "--restarts", type=click.IntRange(min=0), default=0, help="More runs of pgd, from random starts."
)
@click.option("--target", metavar="LABEL", help="The label to reach. By default any wrong one will do.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Use the first N rows only.")
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Exit with 3 if attacked accuracy is lower.",
)
@shared.seed
@options.device
@shared.model_options
@labelled_read_options
def command(
    *,
    path: str,
    model: str,
    out: str,
    limit: int | None,
    fail_under: float | None,
    device: str,
    model_options: dict[str, Any],
    reading: ReadOptions,
    **probe: Any,
) -> None:
    """Attack the model's word embeddings on the rows of INPUT, or replay saved adversarial text."""
    from fgws_detect import as_model

    with json_file(out) as write:
        victim = as_model(model, device=device, precision="float32", **model_options)
        if probe["method"] == "replay":
            from ..replay import replay

            figures = replay(victim, path, reading, limit)
        else:
            figures = _attacked(victim, path, reading, limit, probe)
        write(figures)
    for line in _lines(figures):
        say(line)
    if fail_under is not None and figures["attacked_accuracy"] < fail_under:
        say(f"Failed: attacked accuracy is {figures['attacked_accuracy']:.1%}, under {fail_under:.1%}.")
        raise SystemExit(3)


def _attacked(
    victim: Any, path: str, reading: ReadOptions, limit: int | None, probe: dict[str, Any]
) -> dict[str, Any]:
    from ..whitebox.access import with_gradients

    with_gradients(victim, probe["method"])  # before torch is imported, as it may not be installed
    from ..whitebox.robustness import Probe, robustness

    sample = read_texts(path, reading, limit=limit)
    if sample.labels is None:
        say("There are no labels, so the model's own predictions count as right.")
    with progress("Attacking", len(sample.texts)) as advance:
        figures = robustness(victim, sample.texts, sample.labels, Probe(**probe), advance)
    return figures | {"rows_without_text": sample.skipped}


def _lines(figures: dict[str, Any]) -> list[str]:
    def cell(row: dict[str, Any], name: str, style: str) -> str:
        return f"{'–' if row.get(name) is None else format(row[name], style):>12}"

    columns = {
        "eps": "g",
        "attacked_accuracy": ".1%",
        "success_rate": ".1%",
        "confidence_drop": ".3f",
        "mean_l2": ".3g",
    }
    return [
        f"{figures['rows']:,} rows; clean accuracy {cell(figures, 'clean_accuracy', '.1%').strip()}.",
        "".join(f"{name:>12}" for name in ("Radius", "Accuracy", "Success", "Conf. drop", "Mean L2")),
        *(
            "".join(cell(row, *column) for column in columns.items())
            for row in figures.get("sweep", [figures])
        ),
    ]
