"""`fgws describe` and `fgws recalibrate`."""

import json
import shutil

import pytest

from fgws_detect import FGWSDetector, load


@pytest.fixture(scope="module")
def saved(tmp_path_factory, review_model_file, review_sample):
    folder = tmp_path_factory.mktemp("saved") / "guard"
    detector = FGWSDetector(str(review_model_file), fpr={"positive": 0.1}).fit(review_sample.texts[:200])
    detector.report_ = {
        "fit_texts": 70,
        "fit_attacks": 30,
        "threshold_texts": 200,
        "notes": ["A note\x1b[2J"],
        "clean": {"texts": 50, "flagged": 2},
        "attacks": {"pwws": {"texts": 40, "flagged": 30, "auroc": 0.9}},
    }
    detector.save(folder)
    return folder


def test_describe_needs_no_trust_and_no_model(fgws, saved, review_model_file):
    lines = [" ".join(line.split()) for line in fgws("describe", saved).stdout.splitlines()]
    assert f"Model {review_model_file} (opening it runs code, and needs --trust)" in lines
    assert "False alarms 10% of those in class positive; other classes are never flagged" in lines
    assert {"Language en", "Classes negative, positive", "A note\\x1b[2J"} <= set(lines)
    assert any(line.startswith("pwws 40") and "75.0%" in line for line in lines)
    facts = json.loads(fgws("describe", saved, "--json").stdout)
    assert (facts["kind"], facts["guards"], facts["report"]["fit_texts"]) == ("fgws", {"positive": 0.1}, 70)


def test_describe_refuses_what_is_no_whole_detector(fgws, saved, tmp_path):
    assert "not a saved detector" in fgws("describe", tmp_path).stderr
    manifest = shutil.copytree(saved, tmp_path / "copy") / "detector.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"report": {"clean": 3}}))
    assert "report cannot be read" in fgws("describe", tmp_path / "copy").stderr
    (tmp_path / "copy/arrays.npz").write_bytes(b"")
    assert "damaged" in fgws("describe", tmp_path / "copy").stderr


def test_recalibrating_sets_the_threshold_and_tells_both_rates(fgws, saved, review_sample, tmp_path):
    texts = review_sample.texts[200:]
    (tmp_path / "clean.jsonl").write_text(
        "".join(json.dumps({"text": text}) + "\n" for text in [*texts, None])
    )
    run = ["recalibrate", tmp_path / "clean.jsonl", "--detector", saved, "--trust", "--out"]
    told = fgws(*run, tmp_path / "new", "--fpr", "0.03").stderr
    old, new = load(saved, trust=True), load(tmp_path / "new", trust=True)
    assert new.fpr == {"positive": 0.03}
    assert f"Before: {old.predict(texts).sum()} of 160 texts" in told
    assert f"After:  {new.predict(texts).sum()} of 160 texts" in told
    assert "Left out 1 rows" in told
    old.reset_threshold(texts).fpr = new.fpr
    assert (old.decision_function(texts) == new.decision_function(texts)).all()
    assert "reset" in fgws("describe", tmp_path / "new").stdout
    assert "needs at least 999" in fgws(*run, tmp_path / "few", "--fpr", "0.001").stderr
    assert "holds an input" in fgws(*run, tmp_path).stderr
    (tmp_path / "new/mine.csv").touch()
    assert "mine.csv, which saving" in fgws(*run, tmp_path / "new").stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clean.jsonl", "new"]
