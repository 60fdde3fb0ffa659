import os
import shutil
import socket
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fgws_attacks.evasions import evade
from fgws_detect import FGWSDetector, Memory
from fgws_detect.errors import InputError
from fgws_detect.reporting.columns import COLUMNS
from fgws_pipelines.spark import annotate

pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")


@pytest.fixture(scope="module")
def spark(tmp_path_factory, s3_environment):
    """A classic session that also serves Spark Connect, since starting Java takes most of these tests' time."""
    from pyspark.sql import SparkSession

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        for name, value in s3_environment.items():  # Java's workers keep the one that it started with
            patch.setenv(name, value)
        settings = {
            "spark.ui.enabled": "false",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # quick to start
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
            "spark.checkpoint.dir": str(tmp_path_factory.mktemp("checkpoints")),
            "spark.sql.execution.arrow.maxRecordsPerBatch": "20",
            "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": str(port),
        }
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def connect(spark, monkeypatch):
    from pyspark.sql.connect.session import SparkSession

    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    session = SparkSession(f"sc://127.0.0.1:{spark.conf.get('spark.connect.grpc.binding.port')}")
    yield session
    session.stop()


def collected(frame):
    return [row.asDict(recursive=True) for row in frame.collect()]


def test_two_workers_give_what_detect_gives(spark, guard, rows, expected, tmp_path):
    folder = shutil.copytree(guard.folder, tmp_path / "guard [1]")
    frame = spark.createDataFrame([(row["id"], row["text"]) for row in rows], "id string, text string")
    annotated = annotate(frame, folder, trust=True)
    shutil.rmtree(folder)  # so the workers have only what was shipped
    assert collected(annotated) == expected
    assert os.listdir(tmp_path) == []


def test_spark_connect_gives_the_same(connect, guard, rows, expected, tmp_path):
    folder = shutil.copytree(guard.folder, tmp_path / "guard")
    annotated = annotate(connect.createDataFrame(pa.Table.from_pylist(rows)).coalesce(1), folder, trust=True)
    shutil.rmtree(folder)
    assert collected(annotated) == expected


@pytest.mark.usefixtures("small_blocks")
def test_a_memory_gives_what_detect_gives_and_is_written_once(spark, inbox, tmp_path):
    inbox.detect(inbox.files[0], memory := inbox.memory(tmp_path / "m"), *inbox.options)
    frame = spark.createDataFrame(inbox.nights[1], "id long, text string, at long, sender string")
    annotated = annotate(frame, inbox.guard, trust=True, memory=memory, **inbox.columns)
    assert len(Memory(memory)) == inbox.stored
    assert os.listdir(spark.conf.get("spark.checkpoint.dir"))
    shutil.rmtree(memory)  # which no later action may need
    assert collected(annotated.limit(3)) == inbox.expected[1][:3]
    assert (collected(annotated), memory.exists()) == (inbox.expected[1], False)


def test_a_memory_in_a_bucket_under_spark_connect_takes_the_frames_order(connect, s3, inbox, tmp_path):
    table, memory = pa.Table.from_pylist(inbox.nights[0]), f"{s3.url}/memory"
    s3.put("memory/memory.json", (inbox.memory(tmp_path / "m") / "memory.json").read_bytes())
    annotated = annotate(connect.createDataFrame(table), inbox.guard, trust=True, memory=memory, repair=True)
    assert collected(annotated) == inbox.detect(inbox.files[0], inbox.memory(tmp_path / "other"), "--repair")
    assert inbox.detect(inbox.files[1], memory) == inbox.untimed[1]


def test_a_memory_takes_odd_columns_bad_utf8_and_no_rows(spark, inbox, tmp_path):
    frame = spark.sql(
        "select 7 as `user.id`, named_struct('body', string(body), 'at', timestamp_seconds(5)) as message"
        " from values (binary('See you at nine')), (x'6e61ef7665') as rows(body)"
    )
    options = {
        "trust": True,
        "memory": tmp_path / "m",
        "text_column": "message.body",
        "time_column": "message.at",
    }
    good, bad = annotate(frame, inbox.guard, **options).drop("message").collect()
    assert (good["user.id"], good.fgws_flag, bad.fgws_group, "UTF-8" in bad.fgws_error) == (
        7,
        False,
        None,
        True,
    )
    assert annotate(frame.limit(0), inbox.guard, **options).count() == 0
    assert len(Memory(tmp_path / "m")) == 1


def test_a_frame_that_fails_or_never_ends_leaves_the_memory_alone(spark, inbox, tmp_path):
    failing = spark.range(4).selectExpr("if(id < 3, 'fine', raise_error('broken')) as text")
    endless = spark.readStream.format("rate").load().selectExpr("string(value) as text")
    for frame, message in ((failing, "broken"), (endless, "foreachBatch")):
        with pytest.raises(Exception, match=message):
            annotate(frame, inbox.guard, trust=True, memory=tmp_path / "m")
    assert len(Memory(tmp_path / "m")) == 0


def test_the_other_columns_may_have_any_name_and_type(spark, guard):
    frame = spark.sql(
        "select *, make_interval(1, 2) as wait, interval '3' month as term, parse_json('[1]') as extra,"
        " named_struct('the `body`', 'a fine film', 'age', make_interval(1)) as message"
        " from (select 7 as `user.id`, 1 as n) a cross join (select 2 as n) b"
    )
    annotated = annotate(frame, guard.folder, text_column="message.the `body`", trust=True)
    assert annotated.schema.fields[:7] == frame.schema.fields
    assert annotated.columns[7:] == list(COLUMNS)
    kept = annotated.selectExpr("`user.id`", "a.n", "b.n", "string(wait)", "fgws_repaired_text")
    assert tuple(kept.first()) == (7, 1, 2, "1 years 2 months", "a fine film")


def test_bad_utf8_fails_one_row_and_keeps_its_bytes(spark, guard, tmp_path):
    cells = [b"a fine film", b"na\xefve", "naïve".encode()]
    pq.write_table(pa.table({"the.text": pa.array(cells).view(pa.string())}), tmp_path / "in.parquet")
    annotated = annotate(spark.read.parquet(str(tmp_path)), guard.folder, text_column="the.text", trust=True)
    found = annotated.selectExpr("binary(`the.text`)", "fgws_flag is null", "fgws_error").collect()
    assert [tuple(row[:2]) for row in found] == list(zip(cells, [False, True, False], strict=True))
    assert "UTF-8" in found[1].fgws_error


def test_the_guards_answer_and_no_column_of_an_earlier_run(spark, spam_detector, spam_filter, tmp_path):
    padded = [evade("padding-after", text, harmless=spam_filter.ham[-30:]) for text in spam_filter.spam[10:]]
    attack = next(one.text for one in spam_detector.inspect(padded) if one.reason == "padding")
    honest = next(one.text for one in spam_detector.inspect(spam_filter.ham[-30:]) if not one.flag)
    spam_detector.save(tmp_path / "guard", bundle_model=True)
    frame = spark.createDataFrame(pa.table({"text": [attack, honest, None]})).coalesce(1)

    def answers(scored):
        return [tuple(row) for row in scored.select("fgws_label", "fgws_verdict").collect()]

    guarded = annotate(frame, tmp_path / "guard", trust=True, repair=True)
    assert answers(guarded) == [("spam", "review"), ("ham", "clean"), ("spam", "review")]
    watched = annotate(guarded, tmp_path / "guard", trust=True, on_review="pass")
    assert answers(watched) == [("ham", "review"), ("ham", "clean"), (None, "review")]
    assert annotate(watched, tmp_path / "guard", trust=True).columns == ["text", *COLUMNS]


def test_a_model_over_frames_gets_its_other_columns(spark, guard, tmp_path):
    reviews = pd.DataFrame({"text": guard.texts, "stars": [5 * (one == "positive") for one in guard.labels]})
    features = make_column_transformer((TfidfVectorizer(), "text"), ("passthrough", ["stars"]))
    model = make_pipeline(features, LogisticRegression()).fit(reviews, [*map(int, reviews.stars > 0)])
    detector = FGWSDetector(model, fpr=0.2).fit(reviews)
    detector.save(tmp_path / "guard", bundle_model=True)
    table = pa.table({"text": ["a film", "a film", None], "stars": [0, 5, None]})
    scored = collected(annotate(spark.createDataFrame(table).coalesce(1), tmp_path / "guard", trust=True))
    assert [row["fgws_prediction"] for row in scored] == [0, 1, None]
    assert scored == detector.annotate(table).to_pylist()


def test_a_filter_on_the_result_scores_no_row_twice(spark, guard, capsys):
    annotated = annotate(spark.range(3).selectExpr("string(id) as text"), guard.folder, trust=True)
    annotated.where("fgws_flag").explain()
    assert capsys.readouterr().out.count("ArrowEvalPython") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trust": False}, "trust"),
        ({"text_column": "body"}, "no column 'body'"),
        ({"text_column": "text.body"}, "no column 'text.body'"),
        ({"on_review": "drop"}, "on_review"),
        ({"repair": "some"}, "repair"),
        ({"keep": "1d"}, "give memory="),
        ({"memory": Memory()}, "needs an AdversarialDetector"),
        ({"memory": Memory(), "time_column": "at"}, "no column 'at'"),
    ],
)
def test_a_wrong_argument_fails_on_the_driver(spark, guard, options, message):
    with pytest.raises(InputError, match=message):
        annotate(spark.sql("select 'fine' as text"), guard.folder, **{"trust": True} | options)
