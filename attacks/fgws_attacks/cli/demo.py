"""`fgws demo`: the whole job, on model-written samples that ship with the package."""

import json
from importlib.resources import files
from typing import TYPE_CHECKING

import click

from fgws_detect.cli import options, paths
from fgws_detect.cli.terminal import console, progress, say

if TYPE_CHECKING:
    from fgws_detect.inspection import Inspection

    from ..engine import AttackResult

_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_CLEAN_SAMPLE, _ATTACKED, _SHOWN = 240, 40, 4
_QUERIES = 1500


@click.command("demo", cls=paths.Command)
@click.option(
    "--only", type=click.Choice(["filter", "sentiment"]), help="Show one part. The filter needs no torch."
)
@click.option(
    "--model",
    type=paths.MODEL,
    default=_MODEL,
    metavar="M",
    help="A classifier of positive and negative reviews.",
)
@click.option("--method", type=click.Choice(["combined", "fgws"]), default="combined", help="Its detector.")
@click.option("--out", type=paths.NEW_DETECTOR, metavar="DIR", help="Also save that detector as this folder.")
@options.device
@options.precision
def command(
    *, only: str | None, model: str, method: str, out: str | None, device: str, precision: str
) -> None:
    """Evade a spam filter and guard it. Then attack a sentiment model, and catch the attacks."""
    if only == "filter" and out:
        raise click.UsageError("--out saves the sentiment model's detector, which --only filter leaves out")
    if only != "sentiment":
        from . import demo_filter

        demo_filter.show(*_read("messages.jsonl"))
    if only is None:
        say("")
    if only != "filter":
        _sentiment(model, method, out, device, precision)


def _read(name: str) -> tuple[list[str], list[str]]:
    rows = list(map(json.loads, files("fgws_attacks").joinpath("data", name).read_bytes().splitlines()))
    return [row["text"] for row in rows], [row["label"] for row in rows]


def _sentiment(model: str, method: str, out: str | None, device: str, precision: str) -> None:
    from fgws_detect import as_model

    from .. import attack, calibrate

    reviews, _ = _read("reviews.jsonl")
    sample, unseen = reviews[:_CLEAN_SAMPLE], reviews[_CLEAN_SAMPLE:]

    say("A sentiment model")
    say(f"1. Opening {model}.")
    victim = as_model(model, device=device, precision=precision)
    say(f"2. Attacking {len(sample)} model-written reviews and calibrating on them, for 5% false alarms.")
    detector = calibrate(victim, sample, method=method, max_queries=_QUERIES, progress=progress)
    if out:
        detector.save(out)

    say(
        f"3. Attacking {_ATTACKED} other reviews with PWWS, and looking for those among {len(unseen)} clean ones."
    )
    with progress("Attacking and detecting"):
        attacks = [r for r in attack(victim, unseen[:_ATTACKED], recipe="pwws") if r.outcome == "success"]
        false_alarms = int(detector.predict(unseen).sum())
        found = detector.inspect([result.text for result in attacks])
    caught = [(result, record) for result, record in zip(attacks, found, strict=True) if record.flag]
    for result, record in caught[:_SHOWN]:
        _show_attack(result, record)
    repaired = sum(record.repaired_prediction == result.label for result, record in caught)
    say("")
    say(f"Caught {len(caught)} of {len(attacks)} attacks, and gave {repaired} of those their label back.")
    say(f"False alarms: {false_alarms} of {len(unseen)} clean reviews.")


def _show_attack(result: "AttackResult", record: "Inspection") -> None:
    from fgws_detect.text import Edit

    from ..reporting.display import difference

    repairs = [Edit(s.start, s.end, s.replacement, s.field) for s in record.suspects]
    say("")
    console().print("  Attack:", difference(result.original, result.edits), soft_wrap=True)
    say(f"          {result.label} became {result.prediction}. Flagged with p = {record.p_value:.3f}.")
    console().print("  Repair:", difference(result.text, repairs), soft_wrap=True)
    say(f"          Repaired prediction: {record.repaired_prediction}.")
