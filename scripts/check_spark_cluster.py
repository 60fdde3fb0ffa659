"""Annotate a file on a standalone Spark cluster on loopback, kill an executor halfway, and check the rows.

    python scripts/check_spark_cluster.py rows.csv guard [--memory]

With a memory, one executor is killed during the matching, and another before the result is read.
"""

import os
import sys
import tempfile
import threading
import time
from typing import Any

import psutil
import pyarrow as pa
import pyspark
from pyspark.sql import SparkSession

from fgws_detect import Memory, load
from fgws_detect.files import read_texts
from fgws_pipelines.spark import annotate

_TASKS, _MATCHING_STAGE = 8, 14


def kill_halfway(session: Any, killed: threading.Event, remembers: bool) -> None:
    """Once some tasks are done and others are running, or in the midst of a memory's stages."""
    tracker = session.sparkContext.statusTracker()
    while not any(
        stage.stageId >= _MATCHING_STAGE
        if remembers
        else stage.numTasks == _TASKS and stage.numCompletedTasks >= 2
        for stage in filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))
    ):
        time.sleep(0.1)
    kill_an_executor()
    killed.set()


def kill_an_executor() -> None:
    # Java's own children are the executors. Below those come Python's workers.
    (driver,) = psutil.Process().children()
    executor = next(one for one in driver.children() if one.name() == "java")
    executor.kill()
    print(f"Killed the executor with process id {executor.pid}.")


def check(rows: str, folder: str, *options: str) -> None:
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_HOME=os.path.dirname(pyspark.__file__),
        SPARK_SCALA_VERSION="2.13",
        PYSPARK_PYTHON=sys.executable,
    )
    builder = SparkSession.builder.master("local-cluster[2,1,1024]").config("spark.ui.enabled", "false")
    texts, killed, remembers = read_texts(rows).texts, threading.Event(), "--memory" in options
    with (
        tempfile.TemporaryDirectory() as scratch,
        builder.config("spark.checkpoint.dir", scratch).getOrCreate() as session,
    ):
        ours, theirs = (Memory(os.path.join(scratch, name)) if remembers else None for name in "ab")
        table = pa.table({"row": range(len(texts)), "text": texts})
        frame = session.createDataFrame(table).repartitionByRange(_TASKS, "row").sortWithinPartitions("row")
        threading.Thread(target=kill_halfway, args=(session, killed, remembers), daemon=True).start()
        annotated = annotate(frame, folder, trust=True, memory=ours)
        if remembers:
            kill_an_executor()
        scored = sorted(map(tuple, annotated.select("row", "fgws_flag").collect()))
        found = load(folder, trust=True).inspect(texts, memory=theirs)
        is_same = scored == [(row, one.flag) for row, one in enumerate(found)] and len(ours or ()) == len(
            theirs or ()
        )
    print(f"{len(texts):,} rows in, {len(scored):,} out; each once, with the flag of inspect: {is_same}")
    sys.exit(not killed.is_set() or not is_same)


if __name__ == "__main__":
    check(*sys.argv[1:])
