"""What detection costs in front of a TF-IDF model: beside the bare pipeline, from a cold start, and at extreme sizes.

The last three run in processes of their own, whose peak memory is read as Linux gives it.
"""

import json
import subprocess
import sys
from typing import Any

import joblib

from ..config import Grid
from ..context import Context
from ..fitting import Fitter
from ..task import Task
from .timing import beside_bare, timed

_LOAD = "import sys; from fgws_detect import load; detector = load(sys.argv[1], trust=True)"
_FIRST_ANSWER = f"{_LOAD}; detector.inspect(['A quiet, charming film about a difficult year.'])"
_LONG_ROW = f"""{_LOAD}
import random
[row] = detector.inspect(["".join(random.Random(0).choices("abcdefghijklmnopqrstuvwxyz     ", k=2_000_000))])
assert row.error is None, row.error"""
_COMMAND = "from fgws_detect.cli.main import main; main(standalone_mode=False)"
_PEAK = "print([line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')][0])"


def _apart(code: str, *arguments: Any) -> dict[str, float]:
    command = [sys.executable, "-c", f"{code}\n{_PEAK}", *map(str, arguments)]
    seconds, done = timed(subprocess.run, command, stdout=subprocess.PIPE, check=True)
    return {"seconds": round(seconds, 2), "megabytes": round(json.loads(done.stdout.splitlines()[-1]) / 1024)}


def run(context: Context) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for data in context.present(["sst2", "ag_news"]):
        task = Task(context, Grid(clean_rows=5000), data, "tfidf")
        fitter = Fitter(task)
        detectors = {name: fitter.detector(fitter.plan(name)) for name in ("fgws", "combined")}
        detectors["combined"].save(folder := context.cache / f"timed-{data}")
        runs = {name: detector.inspect for name, detector in detectors.items()}
        figures[data] = {
            **beside_bare(joblib.load(str(task.model.source)).predict_proba, runs, task.report.texts, 300),
            "first_answer": _apart(_FIRST_ANSWER, folder),
            "one_row_of_2_000_000_characters": _apart(_LONG_ROW, folder),
        }
    for data in context.present(["banking77"]):
        clean, train = (context.data / data / f"{split}.jsonl.gz" for split in ("validation", "train"))
        model, out = Task(context, Grid(), data, "tfidf").model.source, context.cache / f"timed-{data}"
        arguments = "calibrate", clean, "--model", model, "--train", train, "--out", out
        figures[data] = {"calibration": _apart(_COMMAND, *arguments)}
    return figures
