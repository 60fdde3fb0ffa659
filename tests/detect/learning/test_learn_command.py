import csv
import json

import joblib
import pytest

from fgws_detect import load

FORMULA = "=xqzt vbnk\nwrtp lkjh gfds"


def write(path, rows, **dialect):
    with open(path, "w", newline="", encoding="utf-8-sig") as stream:
        csv.writer(stream, **dialect).writerows(rows)


@pytest.fixture
def job(tmp_path, monkeypatch, spam_filter, spam_detector):
    monkeypatch.chdir(tmp_path)
    joblib.dump(spam_filter.model, "model.joblib")
    spam_detector.save("guard")
    write("clean.csv", [["text"], *zip(spam_filter.ham)])
    return ["--clean", "clean.csv", "--detector", "guard", "--model", "model.joblib", "--out", "guard-2"]


def test_the_queue_as_a_spreadsheet_sends_it_back(job, fgws, scams, spam_filter):
    write("monday.csv", [["text"], [FORMULA], *zip(scams[:3])])
    assert fgws("detect", "monday.csv", *job[2:6], "--repair", "--out", "scored.csv").exit_code == 0
    with open("scored.csv", newline="", encoding="utf-8") as stream:
        rows = list(csv.reader(stream))
    assert (rows[1][0], rows[1][-2]) == ("'" + FORMULA, "review")
    rows[1][0] = rows[1][0].replace("\n", "\r\n") + "\u200b"
    verdicts = ["Verdict", " HAM", "1.0", "", ""]
    write("queue.csv", [[*row, own] for row, own in zip(rows, verdicts, strict=True)], delimiter=";")
    write("reports.csv", [["text", "verdict"], [scams[3], "Spam"]])

    result = fgws("learn", "queue.csv", "reports.csv", *job, "--label-column", "verdict")
    assert "2 rows reported, 1 rows and" in result.stderr
    found = load("guard-2", model=spam_filter.model).inspect([FORMULA, *scams[:4]])
    assert [one.reason for one in found] == [None, "reported", None, None, "reported"]
    (lesson,) = json.loads(fgws("describe", "guard-2", "--json").stdout)["lessons"]
    assert f"Learned       {lesson['date']}: 2 rows reported" in fgws("describe", "guard-2").stdout


@pytest.mark.parametrize(
    ("label", "message"), [("", "no row of queue.csv has a label"), ("unsure", "unknown label 'unsure'")]
)
def test_nothing_is_saved_without_usable_labels(label, message, job, fgws, tmp_path):
    write("queue.csv", [["text", "label"], ["Hello", label]])
    result = fgws("learn", "queue.csv", *job)
    assert (result.exit_code, message in result.stderr, (tmp_path / "guard-2").exists()) == (1, True, False)
