import csv
import json
import os
import signal
import subprocess
import sys
import types
from importlib.resources import files
from pathlib import Path

import joblib
import pandas as pd
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fgws_attacks.evasions import evade
from fgws_detect import FGWSDetector, GuardedClassifier, load
from fgws_detect.cli.main import main
from fgws_detect.reporting.columns import COLUMNS

REVIEWS = [json.loads(line) for line in files("fgws_attacks").joinpath("data/reviews.jsonl").open("rb")]
TEXTS = [review["text"] for review in REVIEWS]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    labels = [int(review["label"] == "positive") for review in REVIEWS]
    joblib.dump(
        make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(TEXTS, labels), folder / "m.joblib"
    )
    FGWSDetector(str(folder / "m.joblib"), fpr=0.2).fit(TEXTS).save(folder / "guard")
    return folder / "guard"


@pytest.fixture
def detect(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(rows, *arguments, out="-", trust=("--trust",)):
        (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        command = ["detect", "in.jsonl", "--detector", str(saved), *trust, "--out", out, *arguments]
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        result.rows = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run


def test_every_row_and_column_is_kept_with_the_detectors_answer(detect, saved):
    rows = detect([{"id": number, "text": text} for number, text in enumerate(TEXTS)]).rows
    assert list(rows[0]) == ["id", "text", *COLUMNS]
    assert [row["id"] for row in rows] == list(range(len(TEXTS)))
    found = load(saved, trust=True).inspect(TEXTS)
    assert [(row["fgws_flag"], row["fgws_score"]) for row in rows] == [(one.flag, one.score) for one in found]
    assert any(row["fgws_flag"] for row in rows)
    for row in rows:
        assert (row["fgws_repaired_text"] != row["text"]) == row["fgws_flag"] == bool(row["fgws_suspects"])
        assert all(row["text"][span["start"] : span["end"]] == span["word"] for span in row["fgws_suspects"])


def test_a_row_that_cannot_be_scored_is_never_passed_as_clean(detect):
    bad = [
        {"text": None},
        {"text": 3},
        {"text": ["a", "b"]},
        {"text": ["a"]},
        {},
        {"text": "x" * 2_000_001},
        "?",
    ]
    result = detect([{"text": ""}, *bad, {"text": "NA"}])
    assert [row["fgws_flag"] for row in result.rows] == [False, *[None] * len(bad), False]
    assert all(row["fgws_error"] for row in result.rows[1:-1])
    assert result.rows[-2]["fgws_error"] == "line 8 is not a JSON object"
    assert "9 rows: 0 flagged, 7 failed." in result.stderr


def test_fpr_moves_the_threshold(detect):
    rows = detect([{"text": text} for text in TEXTS], "--fpr", "0.02", "--summary", "summary.json").rows
    assert [row["fgws_flag"] for row in rows] == [row["fgws_p_value"] <= 0.02 for row in rows]
    with open("summary.json") as stream:
        assert json.load(stream)["expected_false_alarms"] == pytest.approx(0.02 * len(TEXTS))


def test_parquet_types_do_not_depend_on_the_rows(detect):
    detect([{"text": text} for text in TEXTS], out="full.parquet")
    detect([{"text": None}], out="failed.parquet")
    assert pq.read_schema("full.parquet").types[1:] == pq.read_schema("failed.parquet").types[1:]


@pytest.mark.parametrize(("switch", "written"), [([], "'=1+1"), (["--exact-csv"], "=1+1")])
def test_formulas_in_csv(detect, switch, written):
    detect([{"text": "=1+1"}], *switch, out="out.csv")
    with open("out.csv", newline="") as stream:
        (row,) = csv.DictReader(stream)
    assert (row["text"], row["fgws_repaired_text"], row["fgws_suspects"]) == (written, written, "[]")


WITHOUT_OTHER_FORMATS = """
import sys
sys.modules.update(dict.fromkeys(["pyarrow", "pandas", "boto3", "fsspec", "openpyxl", "rich"]))
from fgws_detect import load
load(sys.argv[1], trust=True).predict(["a fine film"])
print(*sorted(name for name in sys.modules if name.startswith(("fgws_detect.files.", "fgws_detect.reporting"))))
from fgws_detect.cli.main import main
main(["detect", "-", "--detector", sys.argv[1], "--trust", "--out", "-", "--output-format", "csv"])
"""


def test_loading_needs_no_reader_and_csv_no_library_of_another_format(saved):
    command = [sys.executable, "-c", WITHOUT_OTHER_FORMATS, saved]
    output = subprocess.check_output(command, input="id,text\n1,a fine film\n", text=True)
    modules, _, row = output.splitlines()
    assert set(modules.split()) <= {"fgws_detect.files.permissions", "fgws_detect.files.stores"}
    assert row.startswith("1,a fine film,false,")


def test_pipes(saved):
    command = ["detect", "-", "--detector", str(saved), "--trust", "--out", "-", "--output-format", "tsv"]
    result = CliRunner().invoke(main, command, input="a fine film\n")
    assert result.stdout.splitlines()[1].startswith("a fine film\tfalse\t")
    assert "one text a line" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["--text-column", "body"], {}, "no column 'body'"),
        (["--pair-column", "text"], {}, "calibrated on single texts"),
        (["--fpr", "0.0001"], {}, "needs at least 9,999"),
        (["--detector", "nowhere"], {}, "nowhere"),
        (["--summary", "in.jsonl"], {}, "also an input"),
        (["--summary", "out.csv"], {}, "the same file"),
        ([], {"trust": ()}, "--trust"),
        ([], {"out": "in.jsonl"}, "also an input"),
        ([], {"out": "out.txt"}, "cannot hold the columns"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(detect, arguments, options, message):
    result = detect([{"text": "fine"}], *arguments, **{"out": "out.csv", **options})
    assert result.exit_code == 1
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert os.listdir() == ["in.jsonl"]


def test_repair_gives_the_guards_verdicts(detect, saved):
    texts = ["a w0nderful, be@utiful story", *TEXTS[:60]]
    for flags, options in (["--repair"], {}), (["--repair-policy", "none"], {"repair": "none"}):
        result = detect([{"text": text} for text in texts], *flags)
        verdicts = GuardedClassifier(detector=load(saved, trust=True), **options).inspect(texts)
        assert [(row["fgws_label"], row["fgws_verdict"], row["fgws_confidence"]) for row in result.rows] == [
            (one.label, one.verdict, one.confidence) for one in verdicts
        ]
        assert "Verdicts: clean" in result.stderr


@pytest.mark.parametrize(
    ("option", "labels"), [("--repair", ["spam", "spam", "ham"]), ("--on-review=pass", ["ham", None, "ham"])]
)
def test_a_guard_stops_what_it_flags_or_cannot_score(
    fgws, spam_detector, spam_filter, tmp_path, option, labels
):
    padded = [evade("padding-after", text, harmless=spam_filter.ham[-30:]) for text in spam_filter.spam[10:]]
    flagged = next(one.text for one in spam_detector.inspect(padded) if one.reason == "padding")
    pd.DataFrame({"text": [flagged, None, "See you at six"]}).to_parquet(rows := tmp_path / "in.parquet")
    spam_detector.save(guard := tmp_path / "guard", bundle_model=True)
    fgws("detect", rows, "--detector", guard, "--trust", option, "--out", tmp_path / "out.parquet")
    scored = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert (scored["fgws_label"], scored["fgws_verdict"]) == (labels, ["review", "review", "clean"])


def test_a_null_text_stays_a_failed_row_through_csv(detect, saved, fgws):
    detect([{"text": None}, {"text": ""}], out="once.csv")
    again = fgws("detect", "once.csv", "--detector", saved, "--trust", "--out", "-")
    assert [json.loads(line)["fgws_flag"] for line in again.stdout.splitlines()] == [None, False]


def test_too_many_failed_rows_keep_the_last_output(detect):
    rows = [{"text": "fine"}] * 3 + [{"text": None}]
    assert detect(rows, "--max-failed", "0.25", out="out.csv").exit_code == 0
    before = Path("out.csv").read_bytes()
    for out in ("out.csv", "-"):
        result = detect(rows[1:], "--max-failed", "0.25", out=out)
        assert (result.exit_code, result.stdout) == (1, "")
        assert "1 of 3 rows failed" in result.stderr
    assert (Path("out.csv").read_bytes(), sorted(os.listdir())) == (before, ["in.jsonl", "out.csv"])


@pytest.fixture
def troubled(saved, monkeypatch):
    """`--model troubled:model` answers as the saved model does, and calls `on_magic` once it has seen "magic"."""
    real, module = joblib.load(saved.parent / "m.joblib"), types.ModuleType("troubled")
    module.calls = 0

    def model(texts):
        if module.calls or "magic" in texts:
            module.calls += 1
            module.on_magic()
        return real.predict_proba(texts)

    module.model = model
    monkeypatch.setitem(sys.modules, "troubled", module)
    return module


@pytest.fixture
def in_the_foreground():
    """A shell's background job inherits that SIGINT is ignored, and one under nohup that SIGHUP is."""
    wanted = {signal.SIGINT: signal.default_int_handler, signal.SIGHUP: lambda *_: None}
    usual = {number: signal.signal(number, handler) for number, handler in wanted.items()}
    yield
    for number, handler in usual.items():
        signal.signal(number, handler)


def refuse():
    raise ConnectionError("refused")


@pytest.mark.parametrize(
    ("trouble", "status", "message"),
    [
        (refuse, 1, "refused"),
        (lambda: signal.raise_signal(signal.SIGTERM), 143, "Terminated"),
        (lambda: signal.raise_signal(signal.SIGHUP), 129, "Terminated"),
        (lambda: signal.raise_signal(signal.SIGINT), 1, "Aborted"),
    ],
)
@pytest.mark.usefixtures("in_the_foreground")
def test_an_outage_or_a_signal_leaves_the_last_output_alone(detect, troubled, trouble, status, message):
    Path("out.csv").write_text("yesterday")
    troubled.on_magic = trouble
    rows = [{"text": text} for text in [*TEXTS, "magic"]]
    result = detect(
        rows, "--model", "troubled:model", "--retries", "0", "--summary", "run.json", out="out.csv"
    )
    assert result.exit_code == status
    assert message in result.stderr
    assert troubled.calls < 10
    assert (Path("out.csv").read_text(), sorted(os.listdir())) == ("yesterday", ["in.jsonl", "out.csv"])


@pytest.mark.usefixtures("in_the_foreground")
def test_under_nohup_a_hangup_is_ignored(detect, troubled):
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    troubled.on_magic = lambda: signal.raise_signal(signal.SIGHUP)
    assert len(detect([{"text": "magic"}], "--model", "troubled:model").rows) == 1


def test_a_model_that_reads_other_columns(fgws, tmp_path):
    frame = pd.DataFrame({"body": TEXTS, "stars": [1 + 4 * (one["label"] == "positive") for one in REVIEWS]})
    features = make_column_transformer((TfidfVectorizer(), "body"), ("passthrough", ["stars"]))
    model = make_pipeline(features, LogisticRegression()).fit(frame, frame["stars"] > 3)
    FGWSDetector(model, fpr=0.2).fit(frame).save(tmp_path / "guard", bundle_model=True)
    frame = pd.DataFrame({"stars": [1, 5], "body": "A film.", "note": "x"})
    frame.to_csv(tmp_path / "in.csv", index=False)
    frame[["body"]].to_csv(tmp_path / "bare.csv", index=False)
    options = ["--detector", tmp_path / "guard", "--trust", "--text-column", "body", "--out", "-"]
    rows = map(json.loads, fgws("detect", tmp_path / "in.csv", *options, "--repair").stdout.splitlines())
    assert [(row["fgws_prediction"], row["fgws_label"]) for row in rows] == [(False, False), (True, True)]
    assert "reads the column 'stars'" in fgws("detect", tmp_path / "bare.csv", *options).stderr
    annotated = load(tmp_path / "guard", trust=True).annotate(frame, text_column="body")
    assert annotated["fgws_prediction"].tolist() == [False, True]
