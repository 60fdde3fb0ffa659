"""What the commands print when a model raises, and how they end when it hangs."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fgws_detect import FGWSDetector, as_model

MODELS = """
import pathlib, time

def plain(texts):
    return [0.9 if "prize" in text else 0.1 for text in texts]

def fussy(texts):
    if any("Dana" in text for text in texts):
        raise ValueError(f"cannot read {texts}")
    return plain(texts)

def dying(texts, seen=[]):
    seen += [text for text in texts if "Dana" in text]
    if seen:
        raise TypeError(f"gone, with {texts}")
    return plain(texts)

def hanging(texts):
    if any("Dana" in text for text in texts):
        pathlib.Path("../hangs").touch()
        time.sleep(600)
    return plain(texts)
"""
CLEAN = [f"{news} at {hour}" for hour in range(30) for news in ("See you", "Lunch is", "Claim a prize")]
ROWS = [*CLEAN[:7], "Ring Dana on 555 0134", *CLEAN[7:]]
COMMANDS = {
    "detect": ["in.jsonl", "--detector", "../guard", "--out", "out.csv", "--summary", "summary.json"],
    "recalibrate": ["in.jsonl", "--detector", "../guard", "--out", "new"],
    "calibrate": ["in.jsonl", "--method", "fgws", "--max-queries", "0", "--out", "new"],
    "attack": ["in.jsonl", "--recipe", "deepwordbug", "--out", "out.jsonl", "--summary", "summary.json"],
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The arguments of a command with one of the models above, in a folder that holds only its input."""
    (tmp_path / "failing_models.py").write_text(MODELS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "failing_models", raising=False)
    FGWSDetector(as_model("failing_models:plain"), fpr=0.2).fit(CLEAN).save(tmp_path / "guard")
    (tmp_path / "run").mkdir()
    monkeypatch.chdir(tmp_path / "run")
    Path("in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in ROWS))
    return lambda command, model: [command, *COMMANDS[command], "--model", f"failing_models:{model}"]


def test_the_row_has_the_models_words_and_the_summary_has_the_rows_number(fgws, run):
    result = fgws(*run("detect", "fussy"))
    assert "Not scored (1), row 7: ValueError\n" in result.stderr
    assert "Dana" not in result.stderr + (summary := Path("summary.json").read_text())
    assert json.loads(summary)["failed_rows"] == {"ValueError": [7]}
    assert "ValueError: cannot read ['Ring Dana on 555 0134']" in Path("out.csv").read_text()
    result = fgws(*run("detect", "fussy"), "--max-failed", "0")
    assert result.stderr.endswith("row 7: ValueError\n")


@pytest.mark.parametrize("command", ["calibrate", "recalibrate"])
def test_a_clean_sample_with_a_row_that_fails(command, fgws, run):
    result = fgws(*run(command, "fussy"))
    assert result.exit_code == 1
    assert "row 7: ValueError" in result.stderr
    assert "Dana" not in result.output


def test_an_attack_on_rows_that_all_fail(fgws, run):
    Path("in.jsonl").write_text(json.dumps({"text": ROWS[7]}))
    assert fgws(*run("attack", "fussy")).stderr == "Error: the model failed on row 0: ValueError\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_an_outage_quotes_no_row(command, fgws, run):
    result = fgws(*run(command, "dying"))
    assert result.exit_code == 1
    assert result.stderr.endswith("the model is not answering (TypeError: gone, with ['text'])\n")
    assert "Dana" not in result.output


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 1)])
def test_a_signal_ends_a_run_whose_calls_hang(number, status, run, tmp_path):
    Path("out.csv").write_text("yesterday")
    program = (
        "import signal; from fgws_detect.cli.main import main; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); main()"
    )
    command = [sys.executable, "-c", program, *run("detect", "hanging"), "--concurrency=4", "--batch-size=4"]
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path}) as process:
        try:
            deadline = time.monotonic() + 120
            while (
                not (tmp_path / "hangs").exists() and process.poll() is None and time.monotonic() < deadline
            ):
                time.sleep(0.05)
            assert len(os.listdir()) > 2
            process.send_signal(number)
            assert process.wait(30) == status
        finally:
            process.kill()
    assert (Path("out.csv").read_text(), sorted(os.listdir())) == ("yesterday", ["in.jsonl", "out.csv"])
