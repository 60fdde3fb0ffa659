import json
import re
from collections import Counter

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fgws_attacks import attack, calibrate
from fgws_attacks.calibration import fluent
from fgws_attacks.calibration.attacking import Found
from fgws_attacks.calibration.examples import collect
from fgws_attacks.calibration.known import KnownAttack, read_known_attacks
from fgws_attacks.calibration.memory import RememberingModel
from fgws_attacks.calibration.report import mostly_missed
from fgws_attacks.calibration.split import split_sample
from fgws_attacks.calibration.suite import default_suite
from fgws_attacks.cli.demo import _read
from fgws_attacks.settings import Settings
from fgws_detect import FGWSDetector, as_model, load
from fgws_detect.errors import InputError, ModelUnavailableError
from fgws_detect.languages import get_language
from fgws_detect.reporting.held_out import report_lines

LOG = """original_text,perturbed_text,ground_truth_output,result_type
a [[fine]] film,a [[ok]] film,1.0,Successful
a dull film,a dull film,0.0,Failed
"""
TEXTS = [f"text {number}" for number in range(1000)]
MESSAGES, MESSAGE_LABELS = _read("messages.jsonl")


@pytest.fixture(scope="module")
def spam_model():
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(C=50, class_weight="balanced"))
    return pipeline.fit(MESSAGES[:150], MESSAGE_LABELS[:150])


class Counting:
    """Fails for good once it has scored `lasts` texts."""

    def __init__(self, model, lasts=np.inf):
        self.model, self.lasts, self.seen = model, lasts, []

    def __call__(self, texts):
        if len(self.seen) >= self.lasts:
            raise ConnectionError("down")
        self.seen += texts
        return self.model.predict_proba(texts)


def test_the_parts_share_no_text():
    parts = split_sample(TEXTS, 0.05, seed=0)
    assert sorted([*parts.fit, *parts.test, *parts.threshold]) == sorted(TEXTS)
    assert len(parts.threshold) == 350


def test_a_low_rate_gives_the_threshold_more_of_the_sample():
    sizes = [len(split_sample(TEXTS[:count], 0.01, seed=0).threshold) for count in (150, 500, 1000)]
    assert sizes == [99, 250, 600]


def test_a_repeated_text_counts_once_and_too_few_others_are_refused(review_model, review_sample):
    def report(texts):
        return calibrate(review_model, texts, method="fgws", max_queries=0).report_

    texts = review_sample.texts[:60]
    once, repeated = report(texts), report(texts + [text.upper() for text in texts[:30]] * 4)
    assert repeated == once | {
        "notes": [*once["notes"], "Of 180 texts, 120 repeat another, and do not count."]
    }
    with pytest.raises(InputError, match=r"at least 39 clean texts.*Of 120 texts, 90 repeat another"):
        report(texts[:30] * 4)


def test_the_originals_of_known_attacks_are_attacked_and_set_no_threshold():
    parts = split_sample(TEXTS[:100], 0.05, seed=0, originals=[TEXTS[7], "from elsewhere"])
    assert parts.attacked[:2] == [TEXTS[7], "from elsewhere"]
    assert sorted([*parts.attacked[2:], *parts.threshold, TEXTS[7]]) == sorted(TEXTS[:100])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fpr": 0.001}, "at least 1,019 clean texts"),
        ({"max_queries": -1}, "max_queries must be"),
        ({"method": "fgws", "signals": ["margin"]}, "signals does not go with"),
        ({"recipes": ["chinese"]}, "for the language zh only"),
        ({"method": "fgws", "language": "de"}, "no synonyms ship"),
    ],
)
def test_what_cannot_work_is_refused_before_any_attack(options, message, review_model, review_sample):
    with pytest.raises(InputError, match=message):
        calibrate(model := Counting(review_model), review_sample.texts, **options)
    assert len(set(model.seen) - set(review_sample.texts)) < 10


def test_each_attack_and_family_has_held_out_figures(calibrated):
    report = calibrated.report_
    assert {"pwws", "pwws to 90%", "frequent", "deepwordbug"} <= set(report["attacks"])
    assert list(report["families"]) == ["words", "typos", "disguise", "smuggling", "marking"]
    assert all(report["families"][family]["auroc"] > 0.9 for family in ("words", "typos", "disguise"))
    assert json.loads(json.dumps(report)) == report


@pytest.mark.parametrize("budget", [0, 7, 300])
def test_attacks_keep_to_their_queries_and_use_them(budget, review_sample):
    # A model that was trained on the sample is so sure of it that few synonyms turn its answer.
    unseen = make_pipeline(TfidfVectorizer(), LogisticRegression(C=20))
    unseen.fit(review_sample.texts[120:], review_sample.labels[120:])
    model, sample = Counting(unseen), review_sample.texts[:120]
    report = calibrate(model, sample, method="fgws", zipf=4, max_queries=budget).report_
    assert budget - 40 < report["queries"]["attacks"] <= budget
    assert report["queries"]["total"] == pytest.approx(len(model.seen), abs=3)
    assert (report["fit_attacks"] > 20) == (budget == 300)


def test_a_time_limit_that_cuts_the_attacks_warns(review_model, review_sample):
    with pytest.warns(UserWarning, match="max_seconds cut the calibration short"):
        report = calibrate(review_model, review_sample.texts, method="fgws", max_seconds=0).report_
    assert 0 < report["queries"]["attacks"] < 200
    assert report["notes"][0].startswith("The time for attacks ran out")


def test_a_family_that_is_mostly_missed_brings_a_warning(calibrated):
    caught = {"words": (2, 40), "typos": (0, 9), "padding": (9, 20), "disguise": (10, 20)}
    assert mostly_missed({name: {"flagged": n, "texts": of} for name, (n, of) in caught.items()}) == [
        "padding"
    ]
    assert not calibrated.report_["notes"]


def test_calibrating_warns_of_a_family_that_it_mostly_misses(spam_model):
    texts, labels = MESSAGES[150:], MESSAGE_LABELS[150:]
    ham, spam = (
        [t for t, own in zip(texts, labels, strict=True) if own == label] for label in ("ham", "spam")
    )
    padded = [" ".join([*spam[at : at + 2], *ham[3 * at : 3 * at + 12]]) for at in range(0, 60, 2)]
    mislabelled = texts + padded, labels + ["ham"] * len(padded)
    notes = calibrate(spam_model, *mislabelled, fpr={"ham": 0.02}, recipes=["deepwordbug"]).report_["notes"]
    assert any("under half of the held-out evasions" in note and "padding" in note for note in notes), notes


def test_an_interrupted_calibration_goes_on_to_the_same_detector(review_model, review_sample, tmp_path):
    def run(model):
        options = {"method": "fgws", "max_queries": 400, "checkpoint": tmp_path / "answers"}
        return calibrate(as_model(model, retries=0), review_sample.texts[:120], **options)

    unbroken = run(whole := Counting(review_model))
    with pytest.raises(ModelUnavailableError):
        run(first := Counting(review_model, lasts=350))
    assert review_sample.texts[0].encode() not in (tmp_path / "answers").read_bytes()
    with open(tmp_path / "answers", "ab") as file:
        file.write(b"torn")
    resumed = run(second := Counting(review_model))
    assert len(first.seen) + len(second.seen) < len(whole.seen) + 15
    assert resumed.threshold_.scores.tolist() == unbroken.threshold_.scores.tolist()
    assert resumed.report_["attacks"] == unbroken.report_["attacks"]
    assert not (tmp_path / "answers").exists()


def test_a_checkpoint_serves_only_its_own_model_and_replaces_no_other_file(tmp_path):
    def resumed(probability):
        memory = RememberingModel(as_model(lambda texts: [probability] * len(texts)))
        memory.keep_in(tmp_path / "answers", TEXTS)
        assert memory.ask(TEXTS[:20]).probabilities(1) == pytest.approx([probability] * 20)
        return memory.resumed

    assert [resumed(0.2), resumed(0.2), resumed(0.3)] == [0, 20, 0]
    (tmp_path / "answers").write_text("my notes")
    with pytest.raises(InputError, match="not a calibration's checkpoint"):
        resumed(0.2)
    assert (tmp_path / "answers").read_text() == "my notes"


def test_fluent_substitutes_are_ordinary_words(review_model, review_sample):
    for recipe in fluent.RECIPES.values():
        results = attack(review_model, review_sample.texts[:6], recipe=recipe, max_edits=0.5)
        assert sum(result.outcome == "success" for result in results) >= 2
        new = [edit.replacement.lower().split()[-1] for result in results for edit in result.edits]
        english = get_language("en")
        assert all(word in english.frequencies() or english.is_well_formed(word) for word in new)


def test_padded_known_attacks_are_tested_and_never_fitted_on():
    parts = split_sample(TEXTS[:100], 0.05, seed=0, originals=["win cash"])
    padding = " see you at lunch" * 9
    known = [KnownAttack("win cash" + padding, "win cash"), KnownAttack("w1n cash", "win cash")]
    known += [KnownAttack("free prize" + padding, None), KnownAttack("pr1ze", None)]
    fit = collect(parts, {"win cash": [Found("pwws", "words", "gain cash")]}, known)
    attacks = [text for text, is_attack in zip(fit.texts, fit.attacked, strict=True) if is_attack]
    assert attacks == ["gain cash", "w1n cash", "pr1ze"]
    assert fit.groups[:4] == [0, 0, 0, 1]
    assert [one.text for one in fit.held_out] == ["win cash" + padding, "free prize" + padding]


@pytest.mark.parametrize("separator", [",", ";"])
def test_textattacks_log_is_read(separator, tmp_path):
    (tmp_path / "log.csv").write_text(LOG.replace(",", separator))
    assert read_known_attacks(tmp_path / "log.csv") == [("a ok film", "a fine film", "1.0")]


def test_known_attacks_are_learned_from_and_reported(review_model, review_sample, review_attacks):
    detector = calibrate(review_model, review_sample.texts[:100], known_attacks=review_attacks, max_queries=0)
    assert detector.report_["fit_attacks"] >= 0.65 * len(review_attacks)
    assert detector.report_["attacks"]["known attacks"]["auroc"] > 0.85


def test_a_guard_follows_the_threshold_and_leaves_missed_spam_out(spam_model):
    model, texts, labels = as_model(spam_model, threshold=0.8), MESSAGES[150:], MESSAGE_LABELS[150:]
    detector = calibrate(model, texts, labels, fpr={"ham": 0.05}, max_queries=500)
    said = dict(zip(texts, model.predictions(model.decide(texts)), strict=True))
    held, truth = split_sample(texts, {"ham": 0.05}, 0).threshold, dict(zip(texts, labels, strict=True))
    pairs = Counter((truth[text], said[text]) for text in held)
    assert pairs["spam", "ham"] > 3
    assert (
        detector.report_["threshold_texts"]
        == (detector.threshold_.predicted == 0).sum()
        == pairs["ham", "ham"]
    )
    assert {"padding", "typos"} <= {
        name for name, row in detector.report_["families"].items() if row["flagged"]
    }


def test_a_model_that_gives_only_labels(review_model, review_sample):
    model = as_model(lambda texts: review_model.predict(texts), classes=review_model.classes_)
    report = calibrate(model, review_sample.texts[:100], max_queries=400).report_
    assert report["fit_attacks"] > 10
    assert not [name for name in report["attacks"] if "%" in name]


def test_a_guard_of_a_multi_label_model_watches_the_label_being_removed():
    def model(texts):
        return [[0.9 if "prize" in text else 0.1, 0.8 if "noon" in text else 0.2] for text in texts]

    texts = [
        f"{news} {day} at {time}"
        for news in ("Lunch", "Meet", "A prize")
        for day in range(20)
        for time in ("noon", "six")
    ]
    tagger = as_model(model, multi_label=True, classes=["spam", "timed"])
    detector = calibrate(tagger, texts, fpr={"spam": 0.1}, recipes=["deepwordbug"], max_queries=300)
    assert detector.report_["fit_attacks"] > 5
    assert detector.predict(["A prizze 3 at noon", "A prize 3 at nooon"]).tolist() == [1, 0]


def test_the_command_with_a_model_over_a_frame(fgws, tmp_path):
    frame = pd.DataFrame({"text": MESSAGES, "links": [int("." in text[:-1]) for text in MESSAGES]})
    columns = make_column_transformer((TfidfVectorizer(), "text"), remainder="passthrough")
    model = make_pipeline(columns, LogisticRegression(C=50)).fit(frame[:200], MESSAGE_LABELS[:200])
    joblib.dump(model, tmp_path / "model.joblib")
    frame[170:].to_csv(tmp_path / "clean.csv", index=False)
    frame[:200].to_csv(tmp_path / "train.csv", index=False)
    files = [tmp_path / "clean.csv", "--model", tmp_path / "model.joblib", "--train", tmp_path / "train.csv"]
    options = ["--method", "fgws", "--fpr", "0.1", "--threshold", "0.4", "--max-queries", "200"]
    options += ["--recipe", "deepwordbug"]  # synonyms hardly ever turn a spam filter
    result = fgws("calibrate", *files, "--out", tmp_path / "guard", *options)
    assert "30 copy the text that the model or the detector was trained on" in result.stderr
    detector = load(tmp_path / "guard", trust=True)
    assert "\n".join(report_lines(detector.report_)) in result.stderr
    assert (detector.fpr, detector.report_["fit_attacks"] > 0) == (0.1, True)
    said = [record.prediction for record in detector.inspect(frame)]
    assert said == np.where(model.predict_proba(frame)[:, 1] >= 0.4, "spam", "ham").tolist()
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("language", "options", "names"),
    [
        ("de", {}, {"deepwordbug"}),
        ("de", {"neighbors": "vectors.txt"}, {"deepwordbug", "pwws"}),
        ("zh", {}, {"chinese"}),
        ("auto:zh,de", {}, {"deepwordbug"}),
        ("auto:de,en", {}, {"pwws", "frequent", "deepwordbug"}),
    ],
)
def test_each_language_gets_recipes_that_work_in_it(language, options, names):
    suite = default_suite("combined", Settings(language=language, **options))
    assert {stage.recipe.name for stage in suite} == names


def test_the_report_gives_no_share_of_a_handful():
    rows = {"texts": 40, "flagged": 2}, {"texts": 3, "flagged": 3, "auroc": 1.0}
    report = {"fit_texts": 90, "fit_attacks": 5, "threshold_texts": 50, "notes": [], "clean": rows[0]}
    lines = report_lines(report | {"attacks": {"pwws": rows[1]}, "languages": {"de": rows[0], "en": rows[0]}})
    assert [line.split() for line in lines[-2:]] == [
        ["in", "en", "40", "2", "5.0%", "1%", "to", "17%"],
        ["pwws", "3", "3"],
    ]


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


def test_the_demo_guards_a_filter_and_then_a_sentiment_model(fgws, review_model_file):
    first, second = fgws("demo", "--model", review_model_file, "--method", "fgws").stderr.split(
        "A sentiment model"
    )
    in_python, in_beam = (
        [
            line.split()
            for line in part.splitlines()
            if line.startswith(("padding", "disguise", "smuggling", "honest"))
        ]
        for part in first.split("in a Beam job")
    )
    assert sum(int(row[2]) for row in in_python) > 20 > 4 * sum(int(row[3]) for row in in_python)
    assert "says spam" in first.split("Payload:")[1].splitlines()[1]
    assert in_beam[0][:4] == ["padding", "ham", "spam", "review"]
    assert in_beam[-1][:4] == ["honest", "ham", "ham", "clean"]
    *stopped, arrived = re.findall(r"The guard (\w+) it.* With a memory it (.*)\.", first)
    assert ({alone for alone, _ in stopped}, arrived) == ({"stops"}, ("delivers", "stops it (retry)"))
    assert "Repair:" in second
    assert " → " in second
    assert "False alarms:" in second
