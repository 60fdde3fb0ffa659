"""What detection costs in front of a TF-IDF model: beside the bare pipeline, from a cold start, and at extreme sizes.

The model is trained on SST-2. The traffic is sentences of IMDb reviews, on 1,000 others of which the detectors are
calibrated. Each measurement has a process of its own, which has seen none of its texts.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import joblib

from fgws_detect import load

from ..context import Context
from ..datasets import imdb_sentences, load_split
from .common import tfidf_victim
from .timing import beside_bare, timed

_IN_BATCHES, _SINGLY, _CALIBRATION_ROWS = 30_000, 1_000, 1_000
_MESSAGE, _DOCUMENT, _CHARACTERS = 50, 5_000, 400_000
_STARTS = 21  # a single pair can be off by a third

_BARE_START = "import sys, sklearn, joblib; joblib.load(sys.argv[1])"
_LOAD = "import sys; from fgws_detect import load; detector = load(sys.argv[1], trust=True)"
_FIRST_ANSWER = f"{_LOAD}; detector.inspect(['A quiet, charming film about a difficult year.'])"
_LONG_ROW = f"""{_LOAD}
import random
[row] = detector.inspect(["".join(random.Random(0).choices("abcdefghijklmnopqrstuvwxyz     ", k=2_000_000))])
assert row.error is None, row.error"""
_PEAK = "print([line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')][0])"


def _python(*arguments: Any) -> tuple[float, Any]:
    """The seconds that a process takes, and its last line as JSON."""
    seconds, done = timed(
        subprocess.run, [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, check=True
    )
    return seconds, json.loads(done.stdout.splitlines()[-1])


def _cost(code: str, path: Path) -> dict[str, float]:
    """With the peak memory as Linux gives it."""
    seconds, kilobytes = _python("-c", f"{code}\n{_PEAK}", path)
    return {"seconds": round(seconds, 2), "megabytes": round(kilobytes / 1024)}


def _start(model: Path, detector: Path) -> dict[str, float]:
    turns = [(_cost(_BARE_START, model), _cost(_FIRST_ANSWER, detector)) for _ in range(_STARTS)]
    return {
        "seconds": median(ours["seconds"] for _, ours in turns),
        "times_bare": round(median(ours["seconds"] / bare["seconds"] for bare, ours in turns), 2),
        "megabytes": turns[0][1]["megabytes"],
    }


def _cut(sentences: list[str], size: int) -> Iterator[str]:
    """The sentences as one text, in pieces of about `size` characters that end with a word."""
    text, start = " ".join(sentences), 0
    while (end := text.find(" ", start + size)) >= 0:
        yield text[start:end]
        start = end + 1


def _by_length(work: Any, sentences: list[str]) -> dict[str, float]:
    """Microseconds a character, in batches. The two sizes take turns, on different text."""
    seconds = dict.fromkeys((_MESSAGE, _DOCUMENT), 0.0)
    for turn in range(8):
        size = list(seconds)[turn % 2]
        texts = list(islice(_cut(sentences[turn::8], size), _CHARACTERS // 4 // size))
        seconds[size] += timed(work, texts)[0] / sum(map(len, texts)) / 4
    return {f"{size}_characters": round(1e6 * own, 2) for size, own in seconds.items()}


def _measure(what: str, data: str, model: str, folder: str, method: str) -> Any:
    pipeline, sentences = joblib.load(model), imdb_sentences(Path(data))[:-_CALIBRATION_ROWS]
    work = getattr(load(folder, model=pipeline), method)
    if what == "length":
        return _by_length(work, sentences)
    return beside_bare(pipeline.predict_proba, {method: work}, sentences[: _IN_BATCHES + _SINGLY], _SINGLY)


def run(context: Context) -> dict[str, Any]:
    from fgws_attacks import calibrate

    victim, (train, labels) = tfidf_victim(context, "sst2"), load_split(context.data, "sst2", "train")
    sample, model = imdb_sentences(context.data)[-_CALIBRATION_ROWS:], Path(str(victim.source))
    combined, fgws = context.cache / "timed-combined", context.cache / "timed-fgws"
    calibrate(victim, sample, train=train, train_labels=labels).save(combined)
    calibrate(victim, sample, train=train, method="fgws").save(fgws)

    def apart(what: str, folder: Path, method: str) -> Any:
        return _python("-m", __name__, what, context.data, model, folder, method)[1]

    return {
        "combined": {method: apart("stream", combined, method) for method in ("predict", "inspect")},
        "fgws": apart("stream", fgws, "predict"),
        "microseconds_a_character": apart("length", combined, "predict"),
        "first_answer": _start(model, combined),
        "one_row_of_2_000_000_characters": _cost(_LONG_ROW, combined),
    }


if __name__ == "__main__":
    print(json.dumps(_measure(*sys.argv[1:])))
