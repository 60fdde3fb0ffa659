"""TextAttack, which runs in an environment of its own."""

import json
import subprocess
from pathlib import Path
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.models.transformers.huggingface import HuggingFaceModel

from ..splits import Part
from ..task import Task

PEER_RECIPES = ("textattack-pwws", "textattack-deepwordbug")


def run_textattack(task: Task, name: str, part: Part) -> dict[str, Any]:
    """`results` as `fgws attack` would write them, and the `seconds` that they took."""
    model, python = task.model, task.context.textattack
    if python is None:
        raise InputError("it needs --textattack")
    if not isinstance(model, HuggingFaceModel) or not model.source or not isinstance(part.texts[0], str):
        raise InputError("it is run on Hugging Face models and single texts only")
    rows = ({"text": text, "label": model.classes.index(label)} for text, label in zip(*part, strict=True))
    command = [python, str(Path(__file__).with_name("script.py")), model.source, name.partition("-")[2]]
    done = subprocess.run(
        command, input="".join(json.dumps(row) + "\n" for row in rows), capture_output=True, text=True
    )
    if done.returncode:
        raise InputError(f"TextAttack failed: {done.stderr.strip().rpartition(chr(10))[2]}")
    *results, timing = map(json.loads, done.stdout.splitlines())
    return {"results": results, **timing}
