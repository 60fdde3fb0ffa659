"""The speed and memory of each way to score rows, with the combined detector over a TF-IDF victim.

Each way runs in a process of its own: twice on a small file, and then on a large one. Its rate is from the difference
between the last two, which leaves out start-up. The rows are sentences of IMDb reviews, and the victim is trained on
SST-2.
"""

import csv
import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from fgws_detect import load
from fgws_detect.errors import require

from ..context import Context
from ..datasets import imdb_sentences, load_split, read_records

Figures = dict[str, Any]
Way = Callable[[Path, Path, Path], None]
"""Scores a CSV file with a saved detector, into files of JSON Lines in a folder."""

ROWS, MANY_ROWS = 20_000, 200_000
_FEW_ROWS, _CALIBRATION_ROWS, _TRAINING_ROWS = 1024, 900, 8000


def _command(name: str, out: str, *flags: str) -> Way:
    def way(rows: Path, detector: Path, folder: Path) -> None:
        from fgws_detect.cli.main import main

        arguments = [name, rows, "--detector", detector, "--trust", "--out", folder / out, *flags]
        main(list(map(str, arguments)), standalone_mode=False)

    return way


def _in_memory(flags: Callable[[Any, Any], Any]) -> Way:
    def way(rows: Path, detector: Path, folder: Path) -> None:
        frame = require("pandas", "bench").read_csv(rows, dtype=str, keep_default_na=False)
        frame["fgws_flag"] = flags(load(detector, trust=True), frame)
        folder.mkdir(exist_ok=True)
        frame[["id", "fgws_flag"]].to_json(folder / "rows.jsonl", orient="records", lines=True)

    return way


def _spark(rows: Path, detector: Path, folder: Path) -> None:
    from fgws_pipelines.spark import annotate

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    builder = require("pyspark.sql", "spark").SparkSession.builder
    session = builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
    frame = session.read.csv(str(rows), "id string, text string", header=True, escape='"', multiLine=True)
    annotate(frame, detector, trust=True).write.json(str(folder), mode="overwrite")


WAYS: dict[str, Way] = {
    "detect": _command("detect", "rows.jsonl"),
    "predict": _in_memory(lambda detector, frame: detector.predict(frame["text"]) == 1),
    "annotate": _in_memory(lambda detector, frame: detector.annotate(frame)["fgws_flag"]),
    "beam": _command("beam", ""),
    "beam_two_workers": _command("beam", "", "--workers=2"),
    "spark": _spark,
}


def _clocks() -> tuple[float, float]:
    """Seconds on the wall, and the processor's seconds for this process and all below it."""
    own = require("psutil", "bench").Process()
    return time.perf_counter(), sum(sum(one.cpu_times()[:4]) for one in (own, *own.children(recursive=True)))


def _measure(way: str, detector: Path, out: Path, few: Path, many: Path) -> Figures:
    readings = []
    for rows in (few, few, many):
        WAYS[way](rows, detector, out)
        readings.append(_clocks())
    wall, processor = (
        (last - second) - (second - first) for first, second, last in zip(*readings, strict=True)
    )
    more_rows = int(many.stem) - int(few.stem)
    return {
        "rows_a_second": round(more_rows / wall),
        "rows_a_processor_second": round(more_rows / processor),
        "peak_megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


class Study:
    def __init__(self, context: Context) -> None:
        self.data, self.folder = context.data, context.cache / "throughput"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.sentences = imdb_sentences(self.data)

    def detector(self) -> Path:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        from fgws_attacks import calibrate

        if not (folder := self.folder / "detector").exists():
            texts, labels = (column[:_TRAINING_ROWS] for column in load_split(self.data, "sst2", "train"))
            model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=5)).fit(texts, labels)
            detector = calibrate(model, self.sentences[-_CALIBRATION_ROWS:], train=texts, train_labels=labels)
            detector.save(folder, bundle_model=True)
        return folder

    def file(self, rows: int) -> Path:
        """The small file has other sentences than the start of the large ones, which must not find them cached."""
        sentences = self.sentences[::-1] if rows == _FEW_ROWS else self.sentences
        if not (path := self.folder / f"{rows}.csv").exists():
            with path.open("w", newline="", encoding="utf-8") as stream:
                csv.writer(stream).writerows([("id", "text"), *enumerate(islice(cycle(sentences), rows))])
        return path

    def measure(self, way: str, rows: int) -> Figures:
        out = self.folder / f"{way}-{rows}"
        if not (kept := out.with_suffix(".json")).exists():
            paths = [self.detector(), out, self.file(_FEW_ROWS), self.file(rows), kept]
            environment = os.environ | {"OMP_NUM_THREADS": "1"}
            subprocess.run(
                [sys.executable, "-m", __name__, way, *map(str, paths)], check=True, env=environment
            )
        return {"rows": rows, **json.loads(kept.read_text())}

    def flags(self, way: str, rows: int) -> dict[str, Any]:
        files = (self.folder / f"{way}-{rows}").glob("[!._]*.json*")
        return {row["id"]: row["fgws_flag"] for path in files for row in read_records(path)}


def run(context: Context) -> dict[str, Any]:
    study = Study(context)
    figures: Figures = {way: study.measure(way, ROWS) for way in WAYS}
    expected = study.flags("detect", ROWS)
    for way in WAYS:
        figures[way]["flags_unlike_detect"] = len(expected.items() - study.flags(way, ROWS).items())
    words = sum(len(sentence.split()) for sentence in study.sentences) / len(study.sentences)
    return figures | {
        "detect_many": study.measure("detect", MANY_ROWS),
        "distinct_sentences": len(study.sentences),
        "mean_words": round(words, 1),
    }


if __name__ == "__main__":
    *places, result = map(Path, sys.argv[2:])
    result.write_text(json.dumps(_measure(sys.argv[1], *places)))
