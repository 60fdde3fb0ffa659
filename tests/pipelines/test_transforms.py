import json
import os
import runpy
import sys
from pathlib import Path
from typing import NamedTuple

import apache_beam as beam
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from apache_beam.ml.inference.base import KeyedModelHandler, RunInference
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.dask.dask_runner import DaskRunner
from apache_beam.runners.direct.direct_runner import BundleBasedDirectRunner
from apache_beam.testing.test_stream import TestStream as Stream
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.transforms.window import FixedWindows, TimestampedValue
from apache_beam.typehints.schemas import named_fields_from_element_type
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from fgws_attacks.evasions import evade
from fgws_detect import FGWSDetector, GuardedClassifier
from fgws_detect.errors import InputError
from fgws_detect.saved import detectors as saving
from fgws_pipelines import (
    DetectAdversarial,
    DetectDoFn,
    DetectorHandler,
    LocalRunner,
    NormalizeDoFn,
    ReadRows,
    RepairDoFn,
    SplitByVerdict,
)

EXAMPLES = Path(__file__).parents[2] / "pipelines" / "examples"


class Review(NamedTuple):
    id: str
    text: str | None


def local(**options):
    return beam.Pipeline(LocalRunner(), PipelineOptions([], **options))


def on_dask(address):
    return beam.Pipeline(
        DaskRunner(), PipelineOptions(["--dask_client_address", address, "--dask_npartitions=4"])
    )


def without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


def test_dofn_batches_and_loads_once(guard, rows, expected, monkeypatch):
    loads, load = [], saving.load
    monkeypatch.setattr(saving, "load", lambda *args, **kwargs: loads.append(1) or load(*args, **kwargs))
    with local(direct_running_mode="multi_threading", direct_num_workers=3) as pipeline:
        detect = beam.ParDo(DetectDoFn(guard.folder, trust=True, batch_size=8))
        assert_that(pipeline | beam.Create(rows) | detect, equal_to(expected))
    assert loads == [1]


def test_strings_keyed_pairs_and_batches(guard, rows, expected):
    detect = DetectAdversarial(guard.detector)
    with local() as pipeline:
        dicts = pipeline | beam.Create(rows)
        strings = dicts | beam.Map(lambda row: row["text"]) | "Strings" >> detect
        assert_that(strings, equal_to([without(row, "id") for row in expected]), label="strings")
        keyed = dicts | beam.Map(lambda row: (row["id"], row["text"])) | "Keyed" >> detect
        assert_that(keyed, equal_to([(row["id"], without(row, "id")) for row in expected]), label="keyed")
        batched = dicts | beam.BatchElements(7, 7) | beam.ParDo(DetectDoFn(guard.detector))
        assert_that(batched, equal_to(expected), label="batched")


def test_schema_rows_keep_a_schema_through_a_shuffle(guard, rows, expected):
    def plain(row):
        return row._asdict() | {
            "fgws_suspects": row.fgws_suspects and [s._asdict() for s in row.fgws_suspects]
        }

    with local() as pipeline:
        reviews = pipeline | beam.Create([Review(**row) for row in rows]).with_output_types(Review)
        detected = reviews | DetectAdversarial(guard.detector)
        assert [name for name, _ in named_fields_from_element_type(detected.element_type)] == list(
            expected[0]
        )
        assert_that(detected | beam.Reshuffle() | beam.Map(plain), equal_to(expected))


def test_sentence_pairs(guard):
    def model(pairs):
        return guard.detector.model.predict_proba([" ".join(pair) for pair in pairs])

    pairs = list(zip(guard.texts[:60], guard.texts[60:120], strict=True))
    detector = FGWSDetector(model, fpr=0.3).fit(pairs)
    wanted = [(found.flag, *found.repaired_text) for found in detector.inspect(pairs)]
    answer = beam.Map(lambda row: (row["fgws_flag"], row["fgws_repaired_text"], row["fgws_repaired_pair"]))
    with local() as pipeline:
        assert_that(
            pipeline | beam.Create(pairs) | DetectAdversarial(detector, keyed=False) | answer,
            equal_to(wanted),
        )
        mistaken = pipeline | "As keys" >> beam.Create(pairs[:1]) | "Keyed" >> DetectAdversarial(detector)
        errors = mistaken | beam.MapTuple(
            lambda _, row: (row["fgws_flag"], "keyed=False" in row["fgws_error"])
        )
        assert_that(errors, equal_to([(None, True)]), label="errors")


def test_windows_and_timestamps_survive_batching(guard):
    def place(row, timestamp=beam.DoFn.TimestampParam, window=beam.DoFn.WindowParam):
        return row["at"], float(timestamp), float(window.start)

    with local() as pipeline:
        detected = (
            pipeline
            | beam.Create(range(25))
            | beam.Map(lambda at: TimestampedValue({"at": at, "text": "a fine film"}, at))
            | beam.WindowInto(FixedWindows(10))
            | DetectAdversarial(guard.detector, batch_size=7)
        )
        assert_that(detected | beam.Map(place), equal_to([(at, at, at // 10 * 10) for at in range(25)]))


def test_an_unbounded_stream_keeps_its_timestamps_and_windows(guard, expected):
    first, second, late = ({"text": row["text"]} for row in expected[:3])
    stream = (
        Stream()
        .add_elements([TimestampedValue(first, 3), TimestampedValue(second, 14)])
        .advance_watermark_to(20)
        .add_elements([TimestampedValue(late, 7)])
        .advance_watermark_to_infinity()
    )

    def place(row, timestamp=beam.DoFn.TimestampParam, window=beam.DoFn.WindowParam):
        return row, float(timestamp), float(window.start)

    wanted = zip([without(row, "id") for row in expected[:3]], [3, 14, 7], [0, 10, 0], strict=True)
    with beam.Pipeline(BundleBasedDirectRunner(), PipelineOptions([], streaming=True)) as pipeline:
        detected = pipeline | stream | beam.WindowInto(FixedWindows(10)) | DetectAdversarial(guard.detector)
        assert not detected.is_bounded
        assert_that(detected | beam.Map(place), equal_to(list(wanted)))


def test_split_and_metrics(guard, rows, expected):
    pipeline = local()
    parts = pipeline | beam.Create(rows) | DetectAdversarial(guard.detector) | SplitByVerdict()
    wanted = {flag: [row for row in expected if row["fgws_flag"] is flag] for flag in (False, True, None)}
    for name, flag in (("clean", False), ("flagged", True), ("failed", None)):
        assert_that(getattr(parts, name), equal_to(wanted[flag]), label=name)
    metrics = pipeline.run().metrics().query()
    counters = {counter.key.metric.name: counter.committed for counter in metrics["counters"]}
    assert counters == {"rows": 99, "flagged": len(wanted[True]), "failed": 1}
    (scores,) = (distribution.committed for distribution in metrics["distributions"])
    assert (scores.count, scores.max) == (98, round(1000 * max(row["fgws_score"] for row in wanted[True])))


def test_run_inference(guard, expected):
    handler = KeyedModelHandler(DetectorHandler(guard.folder, trust=True))
    with local() as pipeline:
        results = (
            pipeline | beam.Create([(row["id"], row["text"]) for row in expected]) | RunInference(handler)
        )
        merged = results | beam.MapTuple(
            lambda key, result: {"id": key, "text": result.example, **result.inference}
        )
        assert_that(merged, equal_to(expected))


def test_read_rows_keeps_what_it_cannot_parse(guard, rows):
    unparsed = {"error": guard.expected[98]["fgws_error"], "cells": {"id": "098", "text": "one,too many"}}
    with local() as pipeline:
        assert_that(
            pipeline | ReadRows(guard.csv), equal_to([*rows, {"text": None, "fgws_unparsed": unparsed}])
        )


def test_workers_take_their_share_of_cores_only_loopback_and_no_attack_code(
    guard, rows, expected, monkeypatch
):
    launcher = os.getpid()

    def surroundings(row):
        import threadpoolctl

        import fgws_pipelines.job.run  # noqa: F401

        assert "fgws_attacks" not in sys.modules

        listening = (
            found for found in psutil.Process(launcher).net_connections() if found.status == "LISTEN"
        )
        hosts = {found.laddr.ip.removeprefix("::ffff:") for found in listening}
        return row, {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}, hosts

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    share = max(1, len(os.sched_getaffinity(0)) // 2)
    with local(direct_running_mode="multi_processing", direct_num_workers=2) as pipeline:
        detected = pipeline | beam.Create(rows[:10]) | DetectAdversarial(guard.folder, trust=True)
        assert_that(
            detected | beam.Map(surroundings),
            equal_to([(row, {share}, {"127.0.0.1"}) for row in expected[:10]]),
        )


def test_a_linear_pipeline_runs_on_dask(guard, rows, expected, dask_address, tmp_path):
    def keep(row):
        (tmp_path / row["id"]).open("x").write(json.dumps(row))

    with on_dask(dask_address) as pipeline:
        _ = pipeline | beam.Create(rows) | DetectAdversarial(guard.folder, trust=True) | beam.Map(keep)
    pipeline.result.client.close()
    assert [json.loads(path.read_text()) for path in sorted(tmp_path.iterdir())] == expected


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        (lambda detected: detected | SplitByVerdict(), "output tags"),
        (lambda detected: (detected | beam.Map(str), detected | beam.Map(repr)), "only the last"),
        (lambda detected: detected | beam.WindowInto(FixedWindows(10)), "loses the windows"),
    ],
)
def test_what_dask_gets_wrong_is_refused(guard, dask_address, rest, message):
    with pytest.raises(InputError, match=message), on_dask(dask_address) as pipeline:
        rest(pipeline | beam.Create(["a"]) | DetectAdversarial(guard.folder, trust=True))


def test_the_yaml_example(guard, rows, expected, tmp_path):
    from apache_beam.yaml import main

    pq.write_table(pa.Table.from_pylist(rows), source := tmp_path / "in.parquet")
    variables = {"input": str(source), "detector": guard.folder, "trust": True, "out": str(tmp_path / "out")}
    pipeline = [
        f"--yaml_pipeline_file={EXAMPLES / 'flagged.yaml'}",
        f"--jinja_variables={json.dumps(variables)}",
    ]
    main.run([*pipeline, "--runner=FnApiRunner"])
    written = pq.read_table(list(tmp_path.glob("out*"))).sort_by("id").to_pylist()
    assert written == [row for row in expected if row["fgws_flag"]]


def test_the_routing_example(guard, tmp_path):
    runpy.run_path(str(EXAMPLES / "route.py"))["main"](guard.csv, guard.folder, str(tmp_path))
    counts = [len(path.read_text().splitlines()) for path in sorted(tmp_path.iterdir())]
    flags = [row["fgws_flag"] for row in guard.expected]
    assert counts == [flags.count(False), flags.count(None), flags.count(True)]


def test_normalizing_after_detection_keeps_its_columns(guard):
    reviews = [Review("1", "a w0nderful film"), Review("2", None)]
    wanted = [(False, "a wonderful film", ["wonderful"], None), (True, None, [], "the text is missing")]

    def answer(row):
        edits = [edit.replacement for edit in row.fgws_edits or ()]
        return row.fgws_flag is None, row.fgws_normalized_text, edits, row.fgws_error

    with local() as pipeline:
        detected = pipeline | beam.Create(reviews) | DetectAdversarial(guard.detector)
        normalized = detected | beam.ParDo(NormalizeDoFn()) | beam.Reshuffle()
        assert_that(normalized | beam.Map(answer), equal_to(wanted))
        failed = pipeline | "Failed" >> beam.Create([{"text": "fine", "fgws_error": "the model raised"}])
        errors = failed | "Again" >> beam.ParDo(NormalizeDoFn()) | beam.Map(lambda row: row["fgws_error"])
        assert_that(errors, equal_to(["the model raised"]), label="errors")


@pytest.mark.parametrize("given", ["folder", "guard"])
def test_repair_gives_the_guards_verdicts(guard, rows, expected, given):
    guarded = GuardedClassifier(detector=guard.detector, review_below=0.8)
    verdicts = guarded.inspect([row["text"] for row in rows])
    assert {verdict.verdict for verdict in verdicts} == {"clean", "repaired", "review"}
    wanted = [
        row | {"fgws_label": one.label, "fgws_verdict": one.verdict, "fgws_confidence": one.confidence}
        for row, one in zip(expected, verdicts, strict=True)
    ]
    repair = (
        RepairDoFn(guarded) if given == "guard" else RepairDoFn(guard.folder, trust=True, review_below=0.8)
    )
    with local() as pipeline:
        assert_that(pipeline | beam.Create(rows) | beam.ParDo(repair), equal_to(wanted))


def test_repair_stops_a_row_under_review_unless_it_only_watches(spam_detector, spam_filter):
    padded = [evade("padding-after", text, harmless=spam_filter.ham[-30:]) for text in spam_filter.spam[10:]]
    rows = [{"text": one.text} for one in spam_detector.inspect(padded) if one.reason == "padding"][:3]
    ways = {
        "default": (RepairDoFn(spam_detector), "spam"),
        "own": (RepairDoFn(spam_detector, on_review="pass"), "ham"),
        "guard": (RepairDoFn(GuardedClassifier(detector=spam_detector, on_review="pass")), "ham"),
    }
    with local() as pipeline:
        source = pipeline | beam.Create(rows)
        for name, (repair, label) in ways.items():
            scored = source | name >> beam.ParDo(repair)
            said = scored | f"{name} says" >> beam.Map(lambda row: (row["fgws_label"], row["fgws_verdict"]))
            assert_that(said, equal_to([(label, "review")] * 3), label=f"{name} is right")


def test_a_multi_label_model_gives_lists_in_every_output(guard, fgws, tmp_path):
    tags = [
        [label == "positive", "film" in text] for text, label in zip(guard.texts, guard.labels, strict=True)
    ]
    model = make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LogisticRegression(C=20))).fit(
        guard.texts, tags
    )
    detector = FGWSDetector(model, fpr={0: 0.2}).fit(guard.texts)
    detector.save(folder := tmp_path / "guard", bundle_model=True)
    texts = guard.texts[:30]
    wanted = [row.nonzero()[0].tolist() for row in model.predict(texts)]
    assert {0, 1} <= set(map(len, wanted))
    assert detector.annotate(pa.table({"text": texts}))["fgws_prediction"].to_pylist() == wanted
    told = fgws(
        "detect", guard.csv, "--detector", folder, "--trust", "--repair", "--out", tmp_path / "a.parquet"
    )
    assert told.exit_code == 0
    assert pq.read_table(tmp_path / "a.parquet")["fgws_prediction"].to_pylist()[:30] == wanted
    with local() as pipeline:
        reviews = pipeline | beam.Create([Review("", text) for text in texts]).with_output_types(Review)
        detected = reviews | DetectAdversarial(folder, trust=True) | beam.Reshuffle()
        labels = detected | beam.Map(lambda row: list(map(int, row.fgws_prediction)))
        assert_that(labels, equal_to(wanted))
