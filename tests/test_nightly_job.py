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
import openpyxl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

PAGE = (Path(__file__).parents[1] / "docs/nightly.md").read_text(encoding="utf-8")
SMUGGLED = "See you at lunch" + "".join(chr(0xE0000 + ord(letter)) for letter in "win a free prize, call now")


def write(name, rows):
    with open(name, "w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("text", "label"), *((row["text"], row["label"]) for row in rows)])


def read(name):
    with open(name, newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def review(truth):
    """As a person does it, in a spreadsheet."""
    book, scored = openpyxl.Workbook(), read("scored/monday.csv")
    book.active.append(list(scored[0]))
    for row in scored:
        row["label"] = truth[row["text"]].title() if row["fgws_verdict"] == "review" else None
        book.active.append(list(row.values()))
    Path("reviewed").mkdir()
    book.save("reviewed/monday.xlsx")


def test_from_a_model_to_a_nightly_job(tmp_path, monkeypatch, fgws):
    monkeypatch.chdir(tmp_path)
    rows = [json.loads(line) for line in files("fgws_attacks").joinpath("data/messages.jsonl").open("rb")]
    train, clean, fresh = rows[::3], rows[1::3], rows[2::3]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=20))
    joblib.dump(model.fit([row["text"] for row in train], [row["label"] for row in train]), "model.joblib")
    Path("exports").mkdir()
    truth = {SMUGGLED: "spam"} | {row["text"]: row["label"] for row in fresh[:40]}
    monday = [{"text": text, "label": ""} for text in truth]
    reports = [
        {"text": f"Hi {who}, I lost my phone, can you lend me some for the rent", "label": "spam"}
        for who in ("mum", "dad", "gran")
    ]
    files_given = {
        "train": train,
        "clean": clean,
        "fresh": fresh,
        "exports/monday": monday,
        "reports": reports,
    }
    for name, part in files_given.items():
        write(f"{name}.csv", part)

    printed = ""
    for block in re.findall(r"^```bash\n(.*?)^```", PAGE, re.M | re.S):
        if block.startswith("python"):
            program = shlex.quote(sys.executable) + block.removeprefix("python")
            printed += subprocess.check_output(["bash", "-c", program], text=True)
            continue
        for _, *arguments in map(shlex.split, block.replace("\\\n", " ").splitlines()):
            if arguments[0] == "learn":
                review(truth)
            result = fgws(*arguments, *["--max-queries=500"] * ("--guard" in arguments))
            assert result.exit_code == 0, result.stderr
            printed += result.output

    scored = read("scored/monday.csv")
    assert [row["text"] for row in scored] == [row["text"] for row in monday]
    assert (scored[0]["fgws_flag"], scored[0]["fgws_reason"]) == ("true", "hidden text")
    assert all(row["fgws_group"] for row in scored)
    summary, flagged = (
        json.loads(Path("scored/monday.json").read_text()),
        [row["fgws_flag"] for row in scored],
    )
    assert summary["flagged"] == sum(summary["reasons"].values()) == flagged.count("true")
    assert ("Many flags" in printed) == summary["excessive"]
    assert SMUGGLED not in printed
    assert re.search(r"^reported rows +\d+ +[\d.]+% +100.0%", printed, re.M)
    assert re.search(r"old guard +new guard\nclean +[\d.]+% of \d+ +[\d.]+% of", printed)
    assert "Deploy guard-3" in printed
    assert re.search(r"Before: .*\nAfter: ", printed)
    first, taught, last = (
        json.loads(fgws("describe", name, "--json").stdout) for name in ("guard", "guard-2", "guard-4")
    )
    assert (first["lessons"], len(taught["lessons"]), last["lessons"]) == ([], 1, taught["lessons"])
    assert (last["guards"], last["model"]["bundled"]) == ({"ham": 0.05}, True)
    assert last["report"]["settings"] == {"max_queries": 500}
