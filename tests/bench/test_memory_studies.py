"""The studies of the memory, at a tiny size, on model-written samples in the place of their data sets."""

import gzip
import json
from importlib.resources import files

import pytest

from fgws_bench.context import Context
from fgws_bench.studies import memory, memory_transformer
from fgws_bench.studies.common import standard_task
from fgws_bench.studies.memory.filters import Sizes


def write_splits(folder, sample, classes):
    lines = files("fgws_attacks").joinpath("data", sample).read_bytes().splitlines()
    rows = [
        row | {"label": classes.index(row["label"]), "time": at}
        for at, row in enumerate(map(json.loads, lines))
    ]
    folder.mkdir(parents=True)
    for at, split in enumerate(("train", "validation", "test")):
        content = "\n".join(map(json.dumps, rows[at::3]))
        (folder / f"{split}.jsonl.gz").write_bytes(gzip.compress(content.encode()))


@pytest.fixture
def context(tmp_path):
    context = Context(tmp_path / "data", tmp_path / "cache")
    yield context
    context.close()


def test_the_study_of_filters(context):
    for name in ("offensive_tweets", "youtube_spam"):
        write_splits(context.data / name, "messages.jsonl", ["ham", "spam"])
    figures = memory.run(context, Sizes(senders=4, adaptive=1, framed=6, remembered=50, fpr=0.1))
    own, speed = figures["offensive_tweets"], figures["speed"]
    assert (speed["smaller"]["rows"], speed["larger"]["rows"]) == (50, 500)
    assert speed["none"]["in_batches"]["percent_of_none"] == 100
    alone, *remembering = (one["count"] for one in own["honest_flagged"].values())
    assert alone <= min(remembering)
    assert (
        figures["mean"]["senders_through"]["memory"]["40"] == own["senders_through"]["memory"]["40"]["value"]
    )
    assert {one["texts"] for one in (*own["adaptive"].values(), *own["sent_once"].values())} == {1}
    assert len({one["honest_flagged"]["texts"] for one in figures["youtube_spam"].values()}) == 1
    assert {path.name for path in context.cache.glob("memory-outputs/*")} == {
        "offensive_tweets.jsonl",
        "youtube_spam.jsonl",
    }


def test_the_queries_before_a_success_give_it_away(context, review_model_file):
    context.victim = str(review_model_file)
    write_splits(context.data / "sst2", "reviews.jsonl", ["negative", "positive"])
    figures = memory_transformer.run(context, {"pwws": 30}, clean_rows=20)["pwws"]
    alone, remembering = figures["successes_flagged"].values()
    assert alone["count"] < remembering["count"] <= remembering["texts"] == alone["texts"]
    task = standard_task(context, "sst2")
    for text, queries in memory_transformer._successes(task, "pwws", 5):
        assert queries[0] in task.report.texts
        assert text not in queries
