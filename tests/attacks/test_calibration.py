import json

import pytest

from fgws_attacks import attack, calibrate
from fgws_attacks.calibration.known import read_known_attacks
from fgws_attacks.calibration.split import split_sample
from fgws_detect import FGWSDetector, load
from fgws_detect.errors import InputError

LOG = """original_text,perturbed_text,ground_truth_output,result_type
a [[fine]] film,a [[ok]] film,1.0,Successful
a dull film,a dull film,0.0,Failed
"""


def test_the_parts_share_no_row():
    parts = split_sample(list(range(1000)), 0.05, seed=0)
    assert sorted([*parts.fit, *parts.test, *parts.threshold]) == list(range(1000))
    assert len(parts.threshold) == 350


def test_too_few_texts_for_the_rate(review_model, review_sample):
    with pytest.raises(InputError, match="at least 1,019 clean texts"):
        calibrate(review_model, review_sample.texts, fpr=0.001)


def test_each_attack_has_held_out_figures(calibrated):
    assert {"pwws", "pwws to 90%", "frequent", "deepwordbug"} <= set(calibrated.report_["attacks"])
    assert calibrated.report_["attacks"]["pwws"]["auroc"] > 0.9


def test_the_time_budget_ends_the_attacks(review_model, review_sample):
    report = calibrate(review_model, review_sample.texts, method="fgws", max_seconds=0).report_
    assert report["notes"][0] == "The time for attacks ran out after 1 of 235 rows."


@pytest.mark.parametrize("separator", [",", ";"])
def test_textattacks_log_is_read(separator, tmp_path):
    (tmp_path / "log.csv").write_text(LOG.replace(",", separator))
    assert read_known_attacks(tmp_path / "log.csv") == [("a ok film", "a fine film", "1.0")]


def test_known_attacks_are_learned_from_and_reported(review_model, review_sample, review_attacks):
    detector = calibrate(review_model, review_sample.texts[:100], known_attacks=review_attacks, max_seconds=0)
    assert detector.report_["fit_attacks"] >= 0.7 * len(review_attacks)
    assert detector.report_["attacks"]["known attacks"]["auroc"] > 0.85


def test_the_adaptive_attack_succeeds_only_unflagged(review_model, review_sample, review_attacks):
    detector = FGWSDetector(review_model, fpr=0.2).fit(review_sample.texts[:200])
    assert detector.predict([result.text for result in review_attacks]).mean() > 0.3
    results = attack(
        review_model, review_sample.texts[200:240], recipe="adaptive", detector=detector, budget=150
    )
    wins = [result for result in results if result.outcome == "success"]
    assert len(wins) >= 5
    assert not detector.predict([result.text for result in wins]).any()
    assert all(review_model.predict([result.text])[0] != result.label for result in wins)


def test_the_command(fgws, review_file, review_model_file, tmp_path):
    arguments = ["--model", review_model_file, "--out", tmp_path / "guard", "--train", review_file]
    result = fgws("calibrate", review_file, *arguments, "--method", "fgws", "--fpr", "0.1")
    assert "Held out" in result.stderr
    assert "100% of the sample is training text" in result.stderr
    assert load(tmp_path / "guard", trust=True).fpr == 0.1


@pytest.mark.parametrize(
    ("label", "more", "message"),
    [
        (lambda own, other: own, ["--text-column", "body"], "body"),
        (lambda own, other: own, ["--model", "absent.joblib"], "no model at"),
        (lambda own, other: "maybe", [], "unknown label 'maybe'"),
        (lambda own, other: other, [], "no better than chance"),
    ],
)
def test_bad_input_gives_one_line(label, more, message, fgws, review_sample, review_model_file, tmp_path):
    classes = set(review_sample.labels)
    rows = [
        {"text": t, "label": label(y, min(classes - {y}))}
        for t, y in zip(*vars(review_sample).values(), strict=True)
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = fgws(
        "calibrate", tmp_path / "in.jsonl", "--model", review_model_file, "--out", tmp_path / "guard", *more
    )
    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert message in line
    assert not (tmp_path / "guard").exists()


def test_the_demo_shows_catches(fgws, review_model_file):
    shown = fgws("demo", "--model", review_model_file).stderr
    assert "Repair:" in shown
    assert " → " in shown
    assert "False alarms:" in shown
