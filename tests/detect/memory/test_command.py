import json
from datetime import datetime, timedelta
from random import Random

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fgws_detect import Memory
from fgws_detect.files import limits
from fgws_detect.reporting import scoring


@pytest.fixture(scope="module")
def detect(fgws, spam_detector, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard") / "guard"
    spam_detector.save(folder, bundle_model=True)
    return lambda *arguments: fgws("detect", "--detector", folder, "--trust", *arguments)


@pytest.fixture
def timed(traffic):
    start = datetime(2026, 3, 1)
    times = [start + timedelta(minutes=row) for row in range(len(traffic))]
    return pd.DataFrame(
        {"text": traffic, "Sent At": times, "from": [f"s{row % 7}" for row in range(len(traffic))]}
    )


def test_it_gives_the_flags_of_inspect_and_again_the_same_file(detect, spam_detector, timed, tmp_path):
    timed.to_csv(tmp_path / "in.csv", index=False)
    for name in ("first", "second"):
        result = detect(
            tmp_path / "in.csv", "--memory", tmp_path / "m", "--repair", "--out", tmp_path / f"{name}.csv"
        )
        assert (result.exit_code, "retry (" in result.output) == (0, True)
    assert (tmp_path / "first.csv").read_bytes() == (tmp_path / "second.csv").read_bytes()
    found = pd.read_csv(tmp_path / "first.csv")
    assert found["fgws_flag"].tolist() == [
        one.flag for one in spam_detector.inspect(timed["text"], memory=Memory())
    ]
    assert set(found["fgws_label"][found["fgws_reason"] == "retry"]) == {"spam"}
    detect(tmp_path / "first.csv", "--out", tmp_path / "alone.csv")
    assert "fgws_group" not in pd.read_csv(tmp_path / "alone.csv")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_file_in_any_order_is_judged_by_its_times(
    detect, spam_detector, timed, tmp_path, monkeypatch, suffix
):
    batched = limits.batched
    monkeypatch.setattr(limits, "batched", lambda rows, _: batched(rows, 7))
    monkeypatch.setattr(scoring, "_ROWS_AT_ONCE", 20)
    shuffled = timed.sample(frac=1, random_state=0)
    getattr(shuffled, f"to_{suffix.replace('xlsx', 'excel')}")(tmp_path / f"in.{suffix}", index=False)
    options = "--memory", tmp_path / "m", "--time-column", "sent_at", "--sender-column", "from"
    assert detect(tmp_path / f"in.{suffix}", *options, "--out", tmp_path / "out.parquet").exit_code == 0
    expected = spam_detector.inspect(timed["text"], memory=Memory(), senders=timed["from"])
    found = pd.read_parquet(tmp_path / "out.parquet")
    assert found["fgws_p_value"].tolist() == [expected[row].p_value for row in shuffled.index]


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
def test_frames(spam_detector, timed, convert, tmp_path):
    options = {"memory": tmp_path / "m", "time_column": "Sent At", "sender_column": "from"}
    found = pa.table(spam_detector.annotate(convert(timed[::-1]), **options))
    expected = spam_detector.inspect(
        timed["text"], memory=Memory(), times=timed["Sent At"], senders=timed["from"]
    )
    assert found["fgws_reason"].to_pylist()[::-1] == [one.reason for one in expected]
    assert len(set(found["fgws_group"].to_pylist())) == len({one.group for one in expected})
    brief = spam_detector.annotate(timed, **options | {"memory": tmp_path / "brief", "keep": "30s"})
    assert "retry" not in set(brief["fgws_reason"])


def test_the_summary_shows_a_campaign_and_whether_it_is_new(detect, honest, tmp_path):
    def night(seed):
        random = Random(seed)
        copies = [
            f"Hi {random.randint(100, 999)}, see you at the harbour market on Sunday morning"
            for _ in range(20)
        ]
        frame = pd.DataFrame({"text": honest + copies, "from": ["a"] * len(honest) + ["b", "c\x1b[2J"] * 10})
        frame.to_csv(tmp_path / "in.csv", index=False)
        options = (
            "--memory",
            tmp_path / "m",
            "--sender-column",
            "from",
            "--summary",
            tmp_path / "summary.json",
        )
        result = detect(tmp_path / "in.csv", *options, "--out", tmp_path / "out.csv")
        (group,) = json.loads((tmp_path / "summary.json").read_text())["groups"]
        return group, result.output

    (first, shown), (second, _), rows = night(1), night(2), list(range(len(honest), len(honest) + 5))
    assert (first["size"], first["senders"], first["first_rows"], first["new"]) == (20, 2, rows, True)
    assert (second["group"], second["new"]) == (first["group"], False)
    assert f"{first['group']}: 20 rows from 2 senders" in shown
    assert "\x1b" not in shown
    assert "retry" not in shown


def test_a_run_that_fails_leaves_the_memory_as_it_was(detect, spam_detector, timed, tmp_path):
    spam_detector.inspect(["Hello"], memory=tmp_path / "m")
    before = {file: file.read_bytes() for file in (tmp_path / "m").iterdir()}
    (tmp_path / "in.jsonl").write_text(
        timed.to_json(orient="records", lines=True, date_format="iso") + '{"text": 5}'
    )
    result = detect(
        tmp_path / "in.jsonl", "--memory", tmp_path / "m", "--max-failed", 0, "--out", tmp_path / "out.csv"
    )
    assert "nothing was written" in result.output
    assert {file: file.read_bytes() for file in (tmp_path / "m").iterdir()} == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--keep", "1d"], "give memory= or --memory too"),
        (["--memory", "m", "--keep", "soon"], "keep must be"),
        (["--memory", "m", "--time-column", "when"], "no column 'when'"),
        (["--memory", "."], "write elsewhere"),
        (["--memory", "out.csv"], "name the same file"),
    ],
)
def test_bad_options(detect, timed, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    timed.to_csv("in.csv", index=False)
    result = detect("in.csv", "--out", "out.csv", *options)
    assert (result.exit_code > 0, message in " ".join(result.output.split())) == (True, True)
    assert [file.name for file in tmp_path.iterdir()] == ["in.csv"]
