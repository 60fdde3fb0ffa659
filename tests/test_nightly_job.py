"""The commands of docs/nightly.md, as they stand there."""

import csv
import json
import re
import shlex
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import joblib
import pyarrow.parquet as pq
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

PAGE = (Path(__file__).parents[1] / "docs/nightly.md").read_text(encoding="utf-8")
SMUGGLED = "See you at lunch" + "".join(chr(0xE0000 + ord(letter)) for letter in "win a free prize, call now")


def write(name, rows):
    with open(name, "w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("text", "label"), *((row["text"], row["label"]) for row in rows)])


def test_from_a_model_to_a_nightly_job(tmp_path, monkeypatch, fgws):
    monkeypatch.chdir(tmp_path)
    rows = [json.loads(line) for line in files("fgws_attacks").joinpath("data/messages.jsonl").open("rb")]
    train, clean, fresh = rows[::3], rows[1::3], rows[2::3]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=20))
    joblib.dump(model.fit([row["text"] for row in train], [row["label"] for row in train]), "model.joblib")
    Path("exports").mkdir()
    monday = [{"text": SMUGGLED, "label": ""}, *fresh]
    for name, part in {"train": train, "clean": clean, "fresh": fresh, "exports/monday": monday}.items():
        write(f"{name}.csv", part)

    printed = ""
    for block in re.findall(r"^```bash\n(.*?)^```", PAGE, re.M | re.S):
        if block.startswith("python"):
            program = shlex.quote(sys.executable) + block.removeprefix("python")
            printed += subprocess.check_output(["bash", "-c", program], text=True)
            continue
        for _, *arguments in map(shlex.split, block.replace("\\\n", " ").splitlines()):
            result = fgws(*arguments, *["--max-queries=500"] * (arguments[0] == "calibrate"))
            assert result.exit_code == 0, result.stderr
            printed += result.output

    scored = pq.read_table("scored/monday.parquet").to_pylist()
    assert [row["text"] for row in scored] == [row["text"] for row in monday]
    assert (scored[0]["fgws_flag"], scored[0]["fgws_reason"]) == (True, "hidden text")
    summary = json.loads(Path("scored/monday.json").read_text())
    assert summary["flagged"] == sum(summary["reasons"].values()) == sum(row["fgws_flag"] for row in scored)
    assert ("Many flags" in printed) == summary["excessive"]
    assert all(repr(row["text"]) in printed for row in scored if row["fgws_verdict"] == "review")
    assert SMUGGLED not in printed
    assert re.search(r"Before: .*\nAfter: ", printed)
