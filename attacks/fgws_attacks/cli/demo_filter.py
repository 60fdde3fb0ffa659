"""The first part of `fgws demo`: a spam filter is evaded, and guarded in scikit-learn and in Beam."""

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

from fgws_detect import GuardedClassifier
from fgws_detect.cli.terminal import escape, progress, say
from fgws_detect.errors import FGWSError
from fgws_detect.estimators.verdicts import Verdict

from .. import calibrate
from ..evasions import FAMILIES, evade

_TRAINING, _CALIBRATED_ON = 180, 150
_WIDTH = 110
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
    if find_spec("apache_beam") is None:
        say("4. To see the same guard in a Beam job, install fgws-detect[beam].")
        return
    say(f"4. Those rows and an honest one in a Beam job: fgws {_BEAM}")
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
