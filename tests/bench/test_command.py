import csv
import json
import os
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from fgws_bench import task

HOSTILE = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"
CONFIG = """
data = ["reviews.csv"]
attacks = ["spo", "invisible@0.7", "log.csv", "textattack-pwws"]
detectors = ["combined", "confidence", "rde", "own_detector:make"]
defences = ["normalizer", "guarded"]
adaptive = ["confidence"]
fpr = 0.1
calibration_attacked = 10
max_queries = 300
attacked_rows = 25
rows = { adaptive = 2 }
"""
OWN = """
def make(model):
    return lambda texts: [sum(len(word) > 9 for word in text.split()) for text in texts]
"""


@pytest.fixture(scope="module")
def run(fgws, review_sample, review_model_file, review_attacks, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
    rows = [(f"{text} {HOSTILE}", label) for text, label in zip(*vars(review_sample).values(), strict=True)]
    log = [("original_text", "perturbed_text"), *((r.original, r.text) for r in review_attacks[:30])]
    for name, content in (("reviews.csv", [("text", "label"), *rows[:200]]), ("log.csv", log)):
        with open(folder / name, "w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows(content)
    (folder / "grid.toml").write_text(CONFIG)
    (folder / "own_detector.py").write_text(OWN)
    arguments = [
        "bench",
        "--config",
        folder / "grid.toml",
        "--model",
        review_model_file,
        "--out",
        folder / "out",
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        assert fgws(*arguments).exit_code == 0
        results = json.loads((folder / "out/results.json").read_bytes())
        yield SimpleNamespace(
            out=folder / "out", arguments=arguments, results=results, figures=results["experiments"][0]
        )


def test_every_cell_has_its_figures(run):
    assert list(run.figures["detectors"]) == ["combined", "confidence", "own_detector:make"]
    cells = run.figures["detectors"]["combined"]["attacks"]
    assert list(cells) == ["spo", "invisible@0.7", "log.csv"]
    assert all(cell["held_out"] for cell in cells.values())
    low, high = cells["spo"]["auroc"]["interval"]
    assert 60 < low <= cells["spo"]["auroc"]["value"] <= high
    assert run.figures["defences"]["normalizer"]["flips_undone"]["invisible@0.7"]["value"] > 60
    assert run.figures["adaptive"]["confidence"]["bypassed"]["texts"] == 2
    assert run.results["hardware"]["cores"] == os.cpu_count()


def test_what_cannot_run_is_noted(run):
    notes = " ".join(run.figures["notes"])
    assert "textattack-pwws was not run: it needs --textattack" in notes
    assert "rde was not run" in notes


def test_results_hold_no_text(run):
    for name in ("results.json", "results.md"):
        assert "script" not in (run.out / name).read_text()


def test_a_rerun_attacks_nothing_and_agrees(run, fgws, monkeypatch):
    monkeypatch.setattr(task, "attack_rows", None)
    assert fgws(*run.arguments).exit_code == 0
    again = json.loads((run.out / "results.json").read_bytes())["experiments"][0]
    assert again["detectors"]["combined"] == run.figures["detectors"]["combined"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_in_a_browser(run, tmp_path):
    """Without its security policy, so that the escaping has to stand alone."""
    page = re.sub(r"<meta http-equiv[^>]*>", "", (run.out / "report.html").read_text(encoding="utf-8"))
    drawn = "document.body.dataset.drawn = [...document.images].filter(image => image.naturalWidth).length"
    (tmp_path / "page.html").write_text(
        f"{page}<script>onload = () => {{ {drawn} }}</script>", encoding="utf-8"
    )
    flags = (
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    )
    root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = ["chromium", *flags.split(), *root, f"--user-data-dir={tmp_path}/profile", "--dump-dom"]
    dom = subprocess.run(
        [*command, (tmp_path / "page.html").as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    assert "<title>How well is the model protected?</title>" in dom
    assert 'data-drawn="3"' in dom
    assert "&lt;script&gt;" in dom
    assert dom.index("The combined detector catches") < dom.index("<table") < dom.index("<ins>")
    assert not re.search(r'(src|href)="(?!data:|#)', dom)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('data = ["x"]\nattacks = ["pwsw"]', "unknown recipe 'pwsw'"),
        ('data = ["x"]\ndetectors = ["best"]', "unknown detector 'best'"),
        ('data = ["x"]\nattacks = ["pwws@high"]', "must follow the @"),
        ("atacks = []", "atacks"),
        ("fpr = 5", "fpr"),
        ("[[", "not a grid in TOML"),
    ],
)
def test_a_bad_grid_is_named(content, message, fgws, tmp_path):
    (tmp_path / "grid.toml").write_text(content)
    result = fgws("bench", "--config", tmp_path / "grid.toml", "--out", tmp_path / "out")
    assert (result.exit_code, message in result.stderr) == (1, True)
