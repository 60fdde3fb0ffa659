"""The speed and memory of `fgws detect`, `fgws beam` and `DetectAdversarial`, with a TF-IDF victim.

Commands run in processes of their own. A rate leaves out start-up, which is the time of the same command on a
small file. The rows are sentences of IMDb reviews, which neither the SST-2 victim nor its detectors have seen.
"""

import csv
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from fgws_detect import as_model, load
from fgws_detect.garbage_collection import rare_collections
from fgws_detect.reporting.columns import BATCH_ROWS

from ..context import Context
from ..datasets import load_split, read_records
from ..fitting import Fitter
from .common import standard_task

Figures = dict[str, Any]

# A child inherits its parent's peak memory, so a small process stands between this one and the command.
_MEASURE = """
import json, os, resource, subprocess, sys, time
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
start = time.perf_counter()
subprocess.run(sys.argv[2:], check=True, stdout=subprocess.DEVNULL)
print(json.dumps([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024]))
"""
_TRANSFORM = """
import json, sys, apache_beam as beam
from fgws_pipelines import DetectAdversarial, LocalRunner, ReadRows
with beam.Pipeline(LocalRunner(), argv=[]) as pipeline:
    rows = pipeline | ReadRows(sys.argv[1]) | DetectAdversarial(sys.argv[3], trust=True)
    rows | beam.Map(json.dumps) | beam.io.WriteToText(sys.argv[6] + "/rows", ".jsonl")
"""
_FGWS = (sys.executable, "-m", "fgws_detect")
_WAYS = {
    "detect": (*_FGWS, "detect"),
    "beam": (*_FGWS, "beam"),
    "beam_two_processes": (*_FGWS, "beam", "--workers=2"),
    "transform": (sys.executable, "-c", _TRANSFORM),
}


class Study:
    def __init__(self, context: Context) -> None:
        self.context, self.folder, data = context, context.cache / "throughput", context.data
        self.folder.mkdir(parents=True, exist_ok=True)
        reviews = (
            text for split in ("train", "validation", "test") for text in load_split(data, "imdb", split)[0]
        )
        pieces = (piece.strip() for text in reviews for piece in re.split(r"(?<=[.!?])\s|<br />", str(text)))
        self.sentences = list(dict.fromkeys(piece for piece in pieces if 3 <= len(piece.split()) <= 50))

    def detector(self, name: str) -> Path:
        if not (folder := self.folder / name).exists():
            fitter = Fitter(standard_task(self.context, "sst2", victims=["tfidf"]))
            fitter.detector(fitter.plan(name)).save(folder)
        return folder

    def file(self, rows: int) -> Path:
        path = self.folder / f"{rows}.csv"
        if not path.exists():
            with path.open("w", newline="", encoding="utf-8") as stream:
                csv.writer(stream).writerows(
                    [("id", "text"), *enumerate(islice(cycle(self.sentences), rows))]
                )
        return path

    def kept(self, name: str, measure: Callable[[], Figures]) -> Figures:
        path = self.folder / f"{name}.json"
        if not path.exists():
            path.write_text(json.dumps(measure()))
        return json.loads(path.read_text())

    def out(self, way: str, detector: str, rows: int) -> Path:
        return self.folder / f"out-{way}-{detector}-{rows}{'.jsonl' if way == 'detect' else ''}"

    def run(self, way: str, detector: str, rows: int, cores: int) -> Figures:
        def measure() -> Figures:
            paths = [self.file(rows), "--detector", self.detector(detector), "--trust"]
            command = [*_WAYS[way], *paths, "--out", self.out(way, detector, rows)]
            environment = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
            printed = subprocess.check_output(
                [sys.executable, "-c", _MEASURE, str(cores), *map(str, command)], env=environment
            )
            return dict(zip(("seconds", "peak_megabytes"), json.loads(printed), strict=True))

        return self.kept(f"{detector}-{way}-{rows}", measure)

    def rate(self, way: str, detector: str, rows: int, *, cores: int = 1, few: int = 1024) -> Figures:
        start_up, whole = (self.run(way, detector, count, cores) for count in (few, rows))
        rate = (rows - few) / (whole["seconds"] - start_up["seconds"])
        figures = {"rows": rows, **whole, "start_up_seconds": start_up["seconds"], "rows_a_second": rate}
        return {name: round(value, 1) for name, value in figures.items()}

    def beside_detect(self, way: str, detector: str, rows: int, **options: int) -> Figures:
        figures = self.rate(way, detector, rows, **options)

        def flags(paths: Sequence[Path]) -> dict[str, Any]:
            return {row["id"]: row["fgws_flag"] for path in paths for row in read_records(path)}

        def compare() -> Figures:
            ours = flags(sorted(self.out(way, detector, rows).glob("*.jsonl")))
            theirs = flags([self.out("detect", detector, rows)])
            return {"flags_unlike_detect": sum(ours.get(row) != flag for row, flag in theirs.items())}

        return figures | self.kept(f"{detector}-{way}-{rows}-flags", compare)

    @rare_collections()
    def bare(self, detector: str, rows: int) -> Figures:
        """The model alone, on texts already in memory, in the same batches and at the same precision."""
        model = as_model(load(self.detector(detector), trust=True).model)
        texts = list(islice(cycle(self.sentences), rows))
        model.log_probs(texts[:64])
        start = time.perf_counter()
        for first in range(0, rows, BATCH_ROWS):
            model.log_probs(texts[first : first + BATCH_ROWS])
        return {"rows_a_second": round(rows / (time.perf_counter() - start), 1), "precision": model.precision}


def _tfidf(study: Study, detector: str, rows: int) -> Figures:
    return {
        "detect": study.rate("detect", detector, rows),
        "beam": study.beside_detect("beam", detector, rows),
        "beam_two_processes": study.beside_detect("beam_two_processes", detector, rows, cores=2),
    }


def _fgws(study: Study) -> Figures:
    return _tfidf(study, "fgws", 100_000) | {
        "detect_million": study.rate("detect", "fgws", 1_000_000),
        "transform": study.beside_detect("transform", "fgws", 100_000),
        "bare": study.kept("bare", partial(study.bare, "fgws", 100_000)),
    }


def run(context: Context) -> dict[str, Any]:
    study = Study(context)
    words = sum(len(sentence.split()) for sentence in study.sentences) / len(study.sentences)
    figures = {"distinct_sentences": len(study.sentences), "mean_words": round(words, 1)}
    return figures | {"fgws": _fgws(study), "combined": _tfidf(study, "combined", 50_000)}
