"""Attacks on models with thresholds, several labels, labels alone, other columns and outages."""

import json

import joblib
import numpy as np
import pandas as pd
import pytest
import stamina
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from fgws_attacks import attack
from fgws_detect import as_model
from fgws_detect.errors import InputError, ModelUnavailableError


@pytest.fixture(autouse=True)
def _no_waits():
    with stamina.set_testing(True, attempts=2):
        yield


@pytest.mark.parametrize("recipe", ["pwws", "deepwordbug", "padding"])
def test_success_is_by_the_models_own_threshold(recipe, review_model, review_sample):
    texts = review_sample.texts[:40]
    model = FixedThresholdClassifier(FrozenEstimator(review_model), threshold=0.8)
    model.fit(review_sample.texts, review_sample.labels)
    results = attack(model, texts, recipe=recipe)
    assert [result.label for result in results] == model.predict(texts).tolist()
    final = [result.text for result in results]
    assert [r.outcome == "success" for r in results] == (
        model.predict(final) != model.predict(texts)
    ).tolist()
    assert (model.predict(final) != review_model.predict(final)).any()


@pytest.fixture(scope="module")
def tagger():
    """Label 0 is for "film", and label 1 for "song" or "movie"."""
    texts = ["the film", "the song", "the movie", "the film the song", "the day", "the road"]
    labels = [[1, 0], [0, 1], [0, 1], [1, 1], [0, 0], [0, 0]]
    return make_pipeline(CountVectorizer(), OneVsRestClassifier(LogisticRegression(C=1e3))).fit(texts, labels)


def test_a_named_label_is_removed_or_added(tagger, listed):
    texts = ["the film the song", "the day", "the song"]
    options = {"synonyms": listed({"song": ["tune"], "film": ["picture"], "day": ["movie"]})}
    removed = attack(tagger, texts, remove=0, **options)
    assert (removed[0].text, removed[0].label, removed[0].prediction) == ("the picture the song", [0, 1], [1])
    assert {result.reason for result in removed[1:]} == {"the text does not have the label to remove"}
    added = attack(tagger, texts, target=1, **options)
    assert [(result.outcome, result.prediction) for result in added] == [
        ("skipped", [0, 1]),
        ("success", [1]),
        ("skipped", [1]),
    ]
    with pytest.raises(InputError, match="not both"):
        attack(tagger, texts, target=0, remove=1)


@pytest.mark.parametrize(
    "labels", [[[0, 1], [0], []], ["0,1", "0", []], np.array([[1, 1], [1, 0], [0, 0]], bool)]
)
def test_with_no_label_named_any_change_of_the_set_counts(tagger, labels):
    results = attack(tagger, ["the film the song", "the song", "the day"], labels, "deepwordbug")
    assert [result.outcome for result in results] == ["success", "skipped", "failure"]
    assert results[0].prediction == np.flatnonzero(tagger.predict([results[0].text])[0]).tolist() != [0, 1]


def test_remove_chooses_the_rows_of_one_class(weighted):
    results = attack(weighted({"good": 2, "a": -1}), ["a good day", "a day"], recipe="deepwordbug", remove=1)
    assert [result.outcome for result in results] == ["success", "skipped"]


def labels_of(model):
    return lambda texts: ["spam" if model.log_odds(text) > 0 else "ham" for text in texts]


@pytest.mark.parametrize("recipe", ["deepwordbug", "invisible", "textbugger", "hard-label"])
def test_from_labels_alone_just_the_words_that_matter_change(recipe, weighted, listed):
    words = ["prize", "garden", "window", "money", "letter", "winter", "bottle", "river"]
    model = labels_of(weighted({"prize": 2, "money": 2, "the": -1}))
    synonyms = listed({word: ["thing", "item"] for word in words})
    [result] = attack(model, ["the " + " ".join(words)], recipe=recipe, synonyms=synonyms)
    assert (result.outcome, result.label, result.prediction, result.confidence) == (
        "success",
        "spam",
        "ham",
        None,
    )
    assert [result.original[edit.start : edit.end] for edit in result.edits] == ["prize", "money"]
    assert result.queries < 100


def test_from_labels_alone_the_edit_cap_holds(weighted):
    model = as_model(
        labels_of(weighted({"prize": 2, "money": 2, "bonus": 2, "the": -1})), classes=["ham", "spam"]
    )
    [result] = attack(model, ["the prize money bonus"], recipe="deepwordbug", max_edits=0.5)
    assert (result.outcome, result.edits) == ("failure", ())


@pytest.mark.parametrize("options", [{"recipe": "pwws"}, {"recipe": "deepwordbug", "min_confidence": 0.9}])
def test_what_needs_scores_is_refused_before_any_attack(options, weighted):
    with pytest.raises(InputError, match="gives only labels"):
        attack(labels_of(weighted({"good": 1})), ["a good day", "a day"], **options)


def test_the_other_columns_of_a_frame_go_along(fgws, tmp_path):
    frame = pd.DataFrame({"body": ["free prize", "see mother"] * 2, "links": [0, 0, 9, 9]})
    columns = make_column_transformer((CountVectorizer(), "body"), ("passthrough", ["links"]))
    model = make_pipeline(columns, LogisticRegression(C=1e3)).fit(frame, [1, 0, 1, 1])
    results = attack(model, frame, recipe="smuggling")
    assert [result.outcome for result in results[2:]] == ["failure"] * 2
    after = model.predict(frame.assign(body=[str(result.text) for result in results]))
    assert [result.prediction for result in results] == after.tolist()

    joblib.dump(model, tmp_path / "model.joblib")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    arguments = "--model", tmp_path / "model.joblib", "--text-column", "body", "--recipe", "smuggling"
    ran = fgws("attack", tmp_path / "rows.csv", *arguments, "--out", "-")
    assert [json.loads(line)["text"] for line in ran.stdout.splitlines()] == [str(r.text) for r in results]


def test_a_bad_row_is_its_own_error_and_an_outage_is_the_runs(weighted):
    inner = weighted({"good": 2, "a": -1})

    def fussy(texts):
        if any("poison" in text or ("venom" in text and "good" not in text) for text in texts):
            raise ValueError("cannot read this")
        return inner(texts)

    results = attack(fussy, ["a good day", "a poison", "a good venom"], recipe="deepwordbug")
    assert [result.outcome for result in results] == ["success", "skipped", "failure"]
    assert all("cannot read this" in result.reason for result in results[1:])

    def dying(texts):
        if len(inner.seen) > 20:
            raise ConnectionError("gone")
        return inner(texts)

    inner.seen.clear()
    with pytest.raises(ModelUnavailableError):
        attack(dying, ["a good day by the river"] * 9, recipe="deepwordbug")


def test_the_command_takes_a_threshold_and_reports_its_queries(
    fgws, review_file, review_model_file, review_model, tmp_path
):
    arguments = (
        "--model",
        review_model_file,
        "--limit",
        20,
        "--threshold",
        0.8,
        "--summary",
        tmp_path / "s.json",
    )
    ran = fgws("attack", review_file, *arguments, "--recipe", "deepwordbug", "--out", "-")
    rows = [json.loads(line) for line in ran.stdout.splitlines()]
    above = review_model.predict_proba([row["text"] for row in rows])[:, 1] >= 0.8
    assert [row["prediction"] for row in rows] == review_model.classes_[above.astype(int)].tolist()
    confirmations = sum(row["outcome"] == "success" for row in rows)
    total = json.loads((tmp_path / "s.json").read_text())["total_queries"]
    assert total == sum(row["queries"] for row in rows) + confirmations + 16
