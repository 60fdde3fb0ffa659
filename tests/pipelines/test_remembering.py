"""`DetectAdversarial` with a memory."""

import json
from random import Random

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.dask.dask_runner import DaskRunner
from apache_beam.runners.direct.direct_runner import BundleBasedDirectRunner
from apache_beam.testing.test_stream import TestStream as Stream
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.transforms.window import FixedWindows, TimestampedValue
from apache_beam.typehints.schemas import named_fields_from_element_type

from fgws_detect import GuardedClassifier, Memory
from fgws_detect.errors import InputError
from fgws_pipelines import (
    DetectAdversarial,
    DetectDoFn,
    DetectorHandler,
    LocalRunner,
    ReadRows,
    RepairDoFn,
    streaming,
)

pytestmark = pytest.mark.usefixtures("small_blocks")
THREADS = {"direct_running_mode": "multi_threading", "direct_num_workers": 3}


def local(bundle_repeat=0, **options):
    return beam.Pipeline(LocalRunner(bundle_repeat=bundle_repeat), PipelineOptions([], **options))


def place(row, timestamp=beam.DoFn.TimestampParam, window=beam.DoFn.WindowParam):
    return row, float(timestamp), float(window.start)


@pytest.fixture
def memory(inbox, tmp_path):
    return inbox.memory(tmp_path / "m")


@pytest.fixture
def timed(inbox, tmp_path):
    """Rows with distinct times, in their order, and what `fgws detect` makes of them."""
    rows = [row | {"at": 1_700_000_000 + 90 * row["id"]} for row in inbox.nights[1][:60]]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    expected = inbox.detect(
        tmp_path / "in.jsonl", inbox.memory(tmp_path / "other"), *inbox.options, "--keep=1h"
    )
    assert any(row["fgws_reason"] == "retry" for row in expected)
    return rows, expected


def test_two_nights_give_what_detect_gives_also_if_bundles_are_retried(inbox, memory):
    for rows, expected, pipeline in zip(
        inbox.nights, inbox.expected, (local(**THREADS), local(1)), strict=True
    ):
        detect = DetectAdversarial(inbox.guard, trust=True, memory=memory, batch_size=25, **inbox.columns)
        with pipeline:
            assert_that(pipeline | beam.Create(rows) | detect, equal_to(expected))
    assert len(Memory(memory)) == inbox.stored


def test_files_keep_their_order_through_other_steps(inbox, spam_detector, memory):
    with local(**THREADS) as pipeline:
        rows = pipeline | ReadRows(inbox.files[0].parent / "*.jsonl") | beam.Map(dict) | beam.Reshuffle()
        detected = rows | DetectAdversarial(spam_detector, memory=memory)
        assert_that(detected, equal_to(inbox.untimed[0] + inbox.untimed[1]))


def test_timestamps_are_the_times_and_are_kept_with_their_windows(spam_detector, timed, memory):
    rows, expected = timed
    with local() as pipeline:
        detected = (
            pipeline
            | beam.Create([TimestampedValue(row, row["at"]) for row in reversed(rows)])
            | beam.WindowInto(FixedWindows(1000))
            | DetectAdversarial(spam_detector, memory=memory, keep="1h", sender_column="sender")
        )
        assert detected.windowing.windowfn == FixedWindows(1000)
        wanted = [(row, row["at"], row["at"] // 1000 * 1000) for row in expected]
        assert_that(detected | beam.Reshuffle() | beam.Map(place), equal_to(wanted))


def test_rows_with_no_order_are_judged_alike_however_they_come(inbox, spam_detector, tmp_path):
    for seed in range(2):
        texts = Random(seed).sample([row["text"] for row in inbox.nights[0]], 120)
        with local() as pipeline:
            keyed = pipeline | beam.Create(texts) | beam.Map(lambda text: (text, text))
            detected = keyed | DetectAdversarial(spam_detector, memory=tmp_path / f"m{seed}")
            said = detected | beam.MapTuple(
                lambda key, row: f"{key!r} {row['fgws_p_value']} {row['fgws_reason']}"
            )
            _ = said | beam.io.WriteToText(str(tmp_path / f"out{seed}"), shard_name_template="")
    first, second = (sorted((tmp_path / f"out{seed}").read_text().splitlines()) for seed in range(2))
    assert first == second
    assert sum(line.endswith("retry") for line in first) >= sum(
        row["fgws_reason"] == "retry" for row in inbox.untimed[0]
    )


@pytest.mark.parametrize("given", ["options", "guard"])
def test_schema_rows_get_the_guards_columns_and_the_group(inbox, spam_detector, memory, tmp_path, given):
    expected = inbox.detect(inbox.files[0], inbox.memory(tmp_path / "other"), "--repair")
    detect = (
        DetectAdversarial(GuardedClassifier(detector=spam_detector, memory=memory))
        if given == "guard"
        else DetectAdversarial(spam_detector, repair=True, memory=memory)
    )
    names = ["id", "fgws_label", "fgws_verdict", "fgws_group"]
    with local() as pipeline:
        detected = pipeline | beam.Create([beam.Row(**row) for row in inbox.nights[0]]) | detect
        assert [name for name, _ in named_fields_from_element_type(detected.element_type)] == list(
            expected[0]
        )
        said = detected | beam.Reshuffle() | beam.Map(lambda row: [getattr(row, name) for name in names])
        assert_that(said, equal_to([[row[name] for name in names] for row in expected]))


@pytest.mark.parametrize("fails", [False, True])
def test_memories_are_written_only_after_the_rest_of_the_pipeline(inbox, spam_detector, tmp_path, fails):
    pipeline = local()
    for name in "ab":
        rows = pipeline | f"Rows {name}" >> beam.Create(inbox.nights[0][:9])
        rows |= name >> DetectAdversarial(spam_detector, memory=tmp_path / name)
    for number in range(3):
        rows |= str(number) >> beam.Reshuffle()
    _ = rows | beam.WindowInto(FixedWindows(10**6)) | beam.Map(lambda row: 1 / (not fails))
    if fails:
        with pytest.raises(Exception, match="division by zero"):
            pipeline.run()
    else:
        pipeline.run()
    assert [len(Memory(tmp_path / name)) > 0 for name in "ab"] == [not fails] * 2


def test_a_pipeline_that_is_only_translated_writes_the_memory_too(inbox, spam_detector, memory):
    pipeline = local()
    _ = pipeline | beam.Create(inbox.nights[0][:9]) | DetectAdversarial(spam_detector, memory=memory)
    beam.Pipeline.from_runner_api(pipeline.to_runner_api(), LocalRunner(), PipelineOptions([])).run()
    assert len(Memory(memory)) > 0


def test_a_memory_with_no_path_lasts_for_the_run(inbox, spam_detector):
    memory = Memory()
    with local() as pipeline:
        with pytest.warns(UserWarning, match="only for this run"):
            detected = (
                pipeline | beam.Create(inbox.nights[0]) | DetectAdversarial(spam_detector, memory=memory)
            )
        wanted = [(row["id"], row["fgws_p_value"]) for row in inbox.untimed[0]]
        assert_that(detected | beam.Map(lambda row: (row["id"], row["fgws_p_value"])), equal_to(wanted))
    spam_detector.inspect(["Hello"], memory=memory)
    with pytest.raises(InputError, match="give it a path"):
        _ = local() | beam.Create(["Hello"]) | DetectAdversarial(spam_detector, memory=memory)


@pytest.mark.parametrize("step", [DetectDoFn, RepairDoFn, DetectorHandler])
def test_a_step_that_cannot_shuffle_names_the_transform(spam_detector, step):
    with pytest.raises(InputError, match="use DetectAdversarial"):
        step(spam_detector, memory="m")
    with pytest.raises(InputError, match="use DetectAdversarial"):
        step(GuardedClassifier(detector=spam_detector, memory="m"))


def test_dask_is_refused(spam_detector, tmp_path):
    with pytest.raises(InputError, match="DaskRunner cannot match"):
        _ = (
            beam.Pipeline(DaskRunner(), argv=[])
            | beam.Create(["a"])
            | DetectAdversarial(spam_detector, memory=tmp_path)
        )
    assert not list(tmp_path.iterdir())


def on_a_stream(stream, detect, check):
    with beam.Pipeline(BundleBasedDirectRunner(), PipelineOptions([], streaming=True)) as pipeline:
        detected = (
            pipeline | stream.advance_watermark_to_infinity() | beam.WindowInto(FixedWindows(1000)) | detect
        )
        assert not detected.is_bounded
        check(detected)


def stamped(rows):
    return [TimestampedValue(row, row["at"]) for row in rows]


@pytest.mark.filterwarnings("ignore:a Memory with no path")
@pytest.mark.parametrize("has_path", [True, False])
def test_a_stream_out_of_order_gives_what_detect_gives(spam_detector, timed, memory, tmp_path, has_path):
    (rows, expected), stream, random = timed, Stream(), Random(0)
    for start in range(0, 60, 20):  # The watermark lags, and each window is grouped afterwards.
        for part in (rows[start + 10 : start + 20], rows[start : start + 10]):
            stream.add_elements(stamped(random.sample(part, 10))).advance_watermark_to(
                rows[start]["at"] - part[0]["id"] % 20 - 1
            )
    detect = DetectAdversarial(
        spam_detector, memory=Memory(memory if has_path else None, keep="1h"), sender_column="sender"
    )
    names = list(expected[0])[: None if has_path else -1]  # Another key gives groups other ids.

    def check(detected):
        grouped = (
            detected
            | beam.Map(lambda row: (0, cells(row)))
            | beam.GroupByKey()
            | beam.FlatMap(lambda one: one[1])
        )
        assert_that(grouped, equal_to(list(map(cells, expected))))
        times = detected | beam.Map(place) | beam.Map(lambda one: one[1:])
        assert_that(times, equal_to([(row["at"], row["at"] // 1000 * 1000) for row in rows]), label="times")

    def cells(row):
        return [row[name] for name in names]

    on_a_stream(stream, detect, check)
    assert (len(Memory(memory)) > 0) == has_path


def test_a_stream_goes_on_from_a_stored_memory_and_loses_no_late_row(
    inbox, spam_detector, timed, memory, monkeypatch
):
    monkeypatch.setattr(streaming, "_MOST_WAITING", 5)
    (rows, expected), settings = timed, Memory(memory, keep="1h")
    texts, times, senders = ([row[name] for row in rows[:30]] for name in ("text", "at", "sender"))
    spam_detector.inspect(texts, memory=settings, times=times, senders=senders)
    stream = Stream().add_elements(stamped(rows[30:58])).advance_watermark_to(rows[-1]["at"] + 1)
    stream.add_elements(stamped(rows[58:]))
    detect = DetectAdversarial(spam_detector, memory=settings, **inbox.columns)
    on_a_stream(stream, detect, lambda found: assert_that(found, equal_to(expected[30:])))


def test_a_stream_with_no_timestamps_counts_the_stopped_row_first(spam_detector, timed, memory):
    texts = [row["text"] for row in timed[0] if row["text"]]
    alone = {one.text: one for one in spam_detector.inspect(texts)}
    stopped = [text for text in alone if alone[text].prediction == "spam"]
    found = spam_detector.inspect(stopped + texts, memory=Memory())
    retry = next(one.text for one in found if one.reason == "retry")

    def check(detected):
        assert_that(
            detected
            | beam.Filter(lambda row: row["fgws_reason"] == "retry")
            | beam.Map(lambda row: row["text"]),
            equal_to([retry]),
        )

    with beam.Pipeline(BundleBasedDirectRunner(), PipelineOptions([], streaming=True)) as pipeline:
        stream = Stream().add_elements([retry, None, *stopped]).advance_watermark_to_infinity()
        check(pipeline | stream | DetectAdversarial(spam_detector, memory=memory))
