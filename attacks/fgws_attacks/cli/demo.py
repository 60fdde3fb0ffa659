"""`fgws demo`: the whole job on a sample that ships with the package."""

import json
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fgws_detect.cli import options
from fgws_detect.cli.terminal import console, progress, say

if TYPE_CHECKING:
    from fgws_detect.inspection import Inspection

    from ..engine import AttackResult

_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_CLEAN_SAMPLE, _ATTACKED, _SHOWN = 240, 40, 4


@click.command("demo")
@click.option("--model", default=_MODEL, metavar="M", help="A classifier of positive and negative reviews.")
@click.option("--method", type=click.Choice(["combined", "fgws"]), default="combined", help="The detector.")
@click.option("--out", type=Path, metavar="DIR", help="Also save the detector as this folder.")
@options.device
@options.precision
def command(*, model: str, method: str, out: Path | None, device: str, precision: str) -> None:
    """Attack a real model, calibrate a detector, and catch new attacks."""
    from fgws_detect import as_model

    from .. import attack, calibrate

    lines = files("fgws_attacks").joinpath("data/reviews.jsonl").read_bytes().splitlines()
    reviews = [json.loads(line)["text"] for line in lines]
    sample, unseen = reviews[:_CLEAN_SAMPLE], reviews[_CLEAN_SAMPLE:]

    say(f"1. Opening {model}.")
    victim = as_model(model, device=device, precision=precision)
    say(f"2. Attacking {len(sample)} model-written reviews and calibrating on them, for 5% false alarms.")
    detector = calibrate(victim, sample, method=method, max_seconds=60, progress=progress)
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
        _show(result, record)
    repaired = sum(record.repaired_prediction == result.label for result, record in caught)
    say("")
    say(f"Caught {len(caught)} of {len(attacks)} attacks, and gave {repaired} of those their label back.")
    say(f"False alarms: {false_alarms} of {len(unseen)} clean reviews.")


def _show(result: "AttackResult", record: "Inspection") -> None:
    from fgws_detect.text import Edit

    from ..reporting.display import difference

    repairs = [Edit(s.start, s.end, s.replacement, s.field) for s in record.suspects]
    say("")
    console().print("  Attack:", difference(result.original, result.edits), soft_wrap=True)
    say(f"          {result.label} became {result.prediction}. Flagged with p = {record.p_value:.3f}.")
    console().print("  Repair:", difference(result.text, repairs), soft_wrap=True)
    say(f"          Repaired prediction: {record.repaired_prediction}.")
