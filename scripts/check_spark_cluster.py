"""Annotate a file on a standalone Spark cluster on loopback, kill an executor halfway, and check the rows.

python scripts/check_spark_cluster.py rows.csv guard
"""

import os
import sys
import threading
import time
from typing import Any

import psutil
import pyarrow as pa
import pyspark
from pyspark.sql import SparkSession

from fgws_detect import load
from fgws_detect.files import read_texts
from fgws_pipelines.spark import annotate

_TASKS = 8


def kill_an_executor(session: Any, killed: threading.Event) -> None:
    """Once some tasks are done and others are running."""
    tracker = session.sparkContext.statusTracker()
    while not any(
        stage and stage.numTasks == _TASKS and stage.numCompletedTasks >= 2
        for stage in map(tracker.getStageInfo, tracker.getActiveStageIds())
    ):
        time.sleep(0.1)
    # Java's own children are the executors. Below those come Python's workers.
    (driver,) = psutil.Process().children()
    executor = next(one for one in driver.children() if one.name() == "java")
    executor.kill()
    print(f"Killed the executor with process id {executor.pid}.")
    killed.set()


def check(rows: str, folder: str) -> None:
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_HOME=os.path.dirname(pyspark.__file__),
        SPARK_SCALA_VERSION="2.13",
        PYSPARK_PYTHON=sys.executable,
    )
    builder = SparkSession.builder.master("local-cluster[2,1,1024]").config("spark.ui.enabled", "false")
    texts, killed = read_texts(rows).texts, threading.Event()
    with builder.getOrCreate() as session:
        frame = session.createDataFrame(pa.table({"row": range(len(texts)), "text": texts})).repartition(
            _TASKS
        )
        annotated = annotate(frame, folder, trust=True)
        threading.Thread(target=kill_an_executor, args=(session, killed), daemon=True).start()
        scored = sorted(map(tuple, annotated.select("row", "fgws_flag").collect()))
    expected = [(row, found.flag) for row, found in enumerate(load(folder, trust=True).inspect(texts))]
    print(
        f"{len(texts):,} rows in, {len(scored):,} out; each once, with the flag of inspect: {scored == expected}"
    )
    sys.exit(not killed.is_set() or scored != expected)


if __name__ == "__main__":
    check(*sys.argv[1:])
