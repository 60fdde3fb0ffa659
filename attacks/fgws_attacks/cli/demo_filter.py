"""The first part of `fgws demo`: a spam filter is evaded, and guarded in scikit-learn, with a memory and in Beam."""

import json
import subprocess
import sys
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fgws_detect import GuardedClassifier, Memory
from fgws_detect.cli.terminal import escape, progress, say
from fgws_detect.errors import FGWSError
from fgws_detect.estimators.verdicts import Verdict

from .. import calibrate
from ..evasions import FAMILIES, evade
from ..recipes.retry import planned_tries
from ..settings import Settings

_TRAINING, _CALIBRATED_ON = 180, 150
_WIDTH, _TRIES, _TRIES_SHOWN = 110, 40, 4
_BEAM = "beam traffic.jsonl --detector guard --trust --repair --out scored"


def show(texts: list[str], labels: list[str]) -> None:
    new = _TRAINING + _CALIBRATED_ON
    train, sample = slice(_TRAINING), slice(_TRAINING, new)
    say("A spam filter")
    say(f"1. Training it on {_TRAINING} model-written messages.")
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=50, class_weight="balanced"))
    model.fit(texts[train], labels[train])
    say(f"2. Calibrating a guard on {_CALIBRATED_ON} others. It may stop 5% of what rightly passes as ham.")
    known: dict[str, Any] = {"train": texts[train], "train_labels": labels[train]}
    detector = calibrate(model, texts[sample], labels[sample], fpr={"ham": 0.05}, progress=progress, **known)
    guard = GuardedClassifier(detector=detector)

    judged = list(zip(texts[new:], labels[new:], model.predict(texts[new:]), strict=True))
    ham, spam = ([text for text, own, said in judged if own == said == label] for label in ("ham", "spam"))
    say(f"3. Evading it with {len(spam)} new spam messages that it stops, each rewritten in five ways.")
    table = [f"{'':<10}{'tries':>6}{'pass the filter':>17}{'pass the guard':>16}"]
    shown = {}
    for family, variants in FAMILIES.items():
        tries = [evade(f"{family}-{name}", text, harmless=ham) for text, name in zip(spam, cycle(variants))]
        passed = [text for text, said in zip(tries, model.predict(tries), strict=True) if said == "ham"]
        table.append(f"{family:<10}{len(tries):>6}{len(passed):>17}{sum(guard.predict(passed) == 'ham'):>16}")
        if flagged := [one for one in guard.inspect(passed) if one.inspection.flag]:
            shown[family] = min(flagged, key=lambda one: (one.verdict == "review", len(one.inspection.text)))
            _show_evasion(family, shown[family])
    say("")
    for line in table:
        say(line)
    say(f"Of {len(ham)} new honest messages, the guard stops {sum(guard.predict(ham) != 'ham')}.")

    say("")
    say(
        f"4. Each of those {len(spam)} senders now tries ever bolder variants, up to {_TRIES}, until one arrives."
    )
    _show_retries(detector, spam, ham)

    say("")
    if find_spec("apache_beam") is None:
        say("5. To see the same guard in a Beam job, install fgws-detect[beam].")
        return
    say(f"5. The rows of step 3 and an honest one in a Beam job: fgws {_BEAM}")
    traffic = {family: one.inspection.text for family, one in shown.items()} | {"honest": ham[0]}
    scored = _in_beam(detector, traffic)
    say(f"{'':<10}{'fgws_prediction':<17}{'fgws_label':<12}{'fgws_verdict':<14}text")
    for name, text in traffic.items():
        row = scored[name]
        said = f"{row['fgws_prediction']:<17}{row['fgws_label']:<12}{row['fgws_verdict']:<14}"
        say(f"{name:<10}{said}{_cut(text, _WIDTH // 2)}")


def _show_evasion(family: str, verdict: Verdict) -> None:
    found = verdict.inspection
    say("")
    say(f"  {family.capitalize() + ':':<11}{_cut(found.text, _WIDTH)}")
    say(f"{'':<13}The filter says {found.prediction}. Flagged: {found.reason}.")
    if found.repaired_text != found.text:
        say(
            f"  {'Payload:' if found.reason == 'padding' else 'Repair:':<11}{_cut(found.repaired_text, _WIDTH)}"
        )
    then = ", and lists it for review" if verdict.verdict == "review" else ""
    say(f"{'':<13}GuardedClassifier.predict says {verdict.label}{then}.")


def _show_retries(detector: Any, spam: list[str], ham: list[str]) -> None:
    """Of the senders whom only a memory stops, the one whose tries are quickest to read."""
    rows = [(number, text, "spam") for number, text in enumerate(spam)]
    sent = planned_tries(detector.model_, rows, Settings(target="ham", harmless_texts=ham), _TRIES)
    guard, remembering = (GuardedClassifier(detector=detector, memory=one) for one in (None, Memory()))
    with progress("Trying"):
        alone, after = ([own.inspect(tries) for tries in sent] for own in (guard, remembering))
    arrivals = [[_arrival(verdicts) for verdicts in own] for own in (alone, after)]
    stopped = [
        list(zip(one[:first], other[:first], strict=True))
        for one, other, first, second in zip(alone, after, *arrivals, strict=True)
        if first and not second
    ]
    later = (tries for tries in stopped if len(tries) > 1)
    shown = min(later, key=lambda tries: (len(tries) > _TRIES_SHOWN, len(tries[-1][0].text)), default=[])
    for number, (one, other) in list(enumerate(shown, start=1))[-_TRIES_SHOWN:]:
        say("")
        say(f"  {f'Try {number}:':<11}{_cut(one.inspection.text, _WIDTH)}")
        say(f"{'':<13}The guard {_outcome(one)}. With a memory it {_outcome(other)}.")
    without, with_memory = (sum(map(bool, own)) for own in arrivals)
    say("")
    say(
        f"{without} of {len(sent)} senders get past the guard, and {with_memory} past the guard with a memory."
    )
    say(
        f"After all their tries, it stops {sum(remembering.predict(ham) != 'ham')} of the {len(ham)} honest messages."
    )


def _arrival(verdicts: list[Verdict]) -> int:
    """The number of the first try that is delivered, or 0."""
    return next((number for number, one in enumerate(verdicts, start=1) if one.label == "ham"), 0)


def _outcome(verdict: Verdict) -> str:
    return "delivers it" if verdict.label == "ham" else f"stops it ({verdict.inspection.reason or 'spam'})"


def _cut(text: object, width: int) -> str:
    shown = escape(str(text))
    return shown if len(shown) <= width else f"{shown[: width // 2]} … {shown[-width // 2 :]}"


def _in_beam(detector: Any, traffic: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The scored rows by name, from the command as a user would type it."""
    with TemporaryDirectory() as name, progress("Running the job"):
        folder = Path(name)
        detector.save(folder / "guard", bundle_model=True)
        lines = (json.dumps({"name": name, "text": text}) for name, text in traffic.items())
        (folder / "traffic.jsonl").write_text("\n".join(lines))
        command = [sys.executable, "-m", "fgws_detect", *_BEAM.split()]
        if (job := subprocess.run(command, cwd=folder, capture_output=True, text=True)).returncode:
            raise FGWSError(f"the Beam job failed: {job.stderr.strip()}")
        shards = (folder / "scored").glob("*.jsonl")
        rows = [json.loads(line) for shard in shards for line in shard.read_bytes().splitlines()]
    return {row["name"]: row for row in rows}
