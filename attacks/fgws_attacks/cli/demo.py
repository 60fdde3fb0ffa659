"""`fgws demo`: the whole job, on model-written samples that ship with the package."""

import json
from collections import Counter
from importlib.resources import files
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fgws_detect.cli import options
from fgws_detect.cli.terminal import console, progress, say

if TYPE_CHECKING:
    from fgws_detect.estimators.verdicts import Verdict
    from fgws_detect.inspection import Inspection

    from ..engine import AttackResult

_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_TRAINING, _CALIBRATED_ON = 180, 150
_CLEAN_SAMPLE, _ATTACKED, _SHOWN = 240, 40, 4
_QUERIES = 1500
_WIDTH = 110


@click.command("demo")
@click.option(
    "--only", type=click.Choice(["filter", "sentiment"]), help="Show one part. The filter needs no torch."
)
@click.option("--model", default=_MODEL, metavar="M", help="A classifier of positive and negative reviews.")
@click.option("--method", type=click.Choice(["combined", "fgws"]), default="combined", help="Its detector.")
@click.option("--out", type=Path, metavar="DIR", help="Also save that detector as this folder.")
@options.device
@options.precision
def command(
    *, only: str | None, model: str, method: str, out: Path | None, device: str, precision: str
) -> None:
    """Evade a spam filter and guard it. Then attack a sentiment model, and catch the attacks."""
    if only == "filter" and out:
        raise click.UsageError("--out saves the sentiment model's detector, which --only filter leaves out")
    if only != "sentiment":
        _filter()
    if only is None:
        say("")
    if only != "filter":
        _sentiment(model, method, out, device, precision)


def _read(name: str) -> tuple[list[str], list[str]]:
    rows = list(map(json.loads, files("fgws_attacks").joinpath("data", name).read_bytes().splitlines()))
    return [row["text"] for row in rows], [row["label"] for row in rows]


def _filter() -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    from fgws_detect import GuardedClassifier

    from .. import calibrate
    from ..evasions import FAMILIES, evade

    texts, labels = _read("messages.jsonl")
    train, sample, new = (
        slice(_TRAINING),
        slice(_TRAINING, _TRAINING + _CALIBRATED_ON),
        _TRAINING + _CALIBRATED_ON,
    )
    say("A spam filter")
    say(f"1. Training it on {_TRAINING} model-written messages.")
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=50, class_weight="balanced"))
    model.fit(texts[train], labels[train])
    say(
        f"2. Calibrating a guard on {_CALIBRATED_ON} others, to flag at most 5% of what rightly passes as ham."
    )
    known: dict[str, Any] = {"train": texts[train], "train_labels": labels[train]}
    detector = calibrate(model, texts[sample], labels[sample], fpr={"ham": 0.05}, progress=progress, **known)
    guard = GuardedClassifier(detector=detector)

    judged = list(zip(texts[new:], labels[new:], model.predict(texts[new:]), strict=True))
    ham, spam = ([text for text, own, said in judged if own == said == label] for label in ("ham", "spam"))
    say(f"3. Evading it with {len(spam)} new spam messages that it blocks, each rewritten in four ways.")
    table = [
        f"{'':<10}{'tries':>6}{'pass the filter':>17}{'pass the guard':>16}{'blocked':>9}{'to review':>11}"
    ]
    for family, variants in FAMILIES.items():
        tries = [evade(f"{family}-{name}", text, harmless=ham) for text, name in zip(spam, cycle(variants))]
        passed = [text for text, said in zip(tries, model.predict(tries), strict=True) if said == "ham"]
        verdicts = guard.inspect(passed)
        ends = Counter("review" if one.verdict == "review" else one.label for one in verdicts)
        table.append(
            f"{family:<10}{len(tries):>6}{len(passed):>17}{ends['ham']:>16}{ends['spam']:>9}{ends['review']:>11}"
        )
        if flagged := [one for one in verdicts if one.inspection.flag]:
            _show_evasion(
                family, min(flagged, key=lambda one: (one.verdict == "review", len(one.inspection.text)))
            )
    say("")
    for line in table:
        say(line)
    ends = Counter("review" if one.verdict == "review" else one.label for one in guard.inspect(ham))
    say(
        f"Of {len(ham)} new honest messages, the guard blocks {ends['spam']} and sends {ends['review']} to review."
    )


def _show_evasion(family: str, verdict: "Verdict") -> None:
    from fgws_detect.cli.terminal import escape

    def cut(text: object) -> str:
        return (
            shown
            if len(shown := escape(str(text))) <= _WIDTH
            else f"{shown[: _WIDTH // 2]} … {shown[-_WIDTH // 2 :]}"
        )

    found = verdict.inspection
    say("")
    say(f"  {family.capitalize() + ':':<11}{cut(found.text)}")
    say(f"{'':<13}The filter says {found.prediction}. Flagged: {found.reason}.")
    if found.reason == "padding":
        say(f"  {'Payload:':<11}{cut(found.repaired_text)}")
    if verdict.verdict == "review":
        say(f"{'':<13}The guard sends it to review.")
    else:
        say(f"  {'Repair:':<11}{cut(verdict.text)}")
        say(f"{'':<13}The guard says {verdict.label}.")


def _sentiment(model: str, method: str, out: Path | None, device: str, precision: str) -> None:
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
