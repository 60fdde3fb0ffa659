import os
import shutil
import sys

import pytest

from fgws_detect.errors import InputError
from fgws_pipelines.spark import annotate

pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.ui.enabled": "false",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # quick to start
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
            "spark.sql.execution.arrow.maxRecordsPerBatch": "20",
        }
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def test_two_workers_give_what_detect_gives(spark, guard, rows, expected, tmp_path):
    folder = shutil.copytree(guard.folder, tmp_path / "guard [1]")
    frame = spark.createDataFrame([(row["id"], row["text"]) for row in rows], "id string, text string")
    annotated = annotate(frame, folder, trust=True)
    shutil.rmtree(folder)  # so the workers have only what was shipped
    assert [row.asDict(recursive=True) for row in annotated.collect()] == expected
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("options", "message"), [({}, "trust"), ({"trust": True, "text_column": "body"}, "no column 'body'")]
)
def test_a_wrong_argument_fails_on_the_driver(spark, guard, options, message):
    with pytest.raises(InputError, match=message):
        annotate(spark.sql("select 'fine' as text"), guard.folder, **options)
