"""`harden` on the scikit-learn models that users have."""

import json
import pickle
import subprocess
import sys
from functools import partial
from random import Random

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as make_imbalanced
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import LinearSVC

import fgws_attacks
from fgws_attacks import AttackSampler
from fgws_attacks.evasions import evade
from fgws_attacks.hardening.options import Refitting, Training
from fgws_attacks.hardening.scikit_learn.augmenting import Augmenter
from fgws_attacks.hardening.scikit_learn.cloning import _clean_folds
from fgws_attacks.hardening.scikit_learn.training_set import TrainingSet
from fgws_attacks.hardening.scikit_learn.trial import excess_loss
from fgws_detect import as_model
from fgws_detect.errors import InputError

harden = partial(fgws_attacks.harden, attacked_rows=60, report=False)
EVERYDAY = [
    "see",
    "you",
    "at",
    "lunch",
    "after",
    "the",
    "meeting",
    "with",
    "mother",
    "about",
    "dinner",
    "tomorrow",
    "and",
    "bring",
    "our",
    "notes",
    "home",
]
WORDS = {
    "ham": EVERYDAY,
    "spam": ["claim", "cash", "prize", "winner", "bonus"],
    "abuse": ["stupid", "idiot", "loser"],
}


def messages(seed, **counts):
    random = Random(seed)
    rows = [
        (" ".join(random.sample(EVERYDAY, 3) + random.sample(WORDS[label], 3)), label)
        for label, count in counts.items()
        for _ in range(count)
    ]
    random.shuffle(rows)
    return tuple(map(list, zip(*rows, strict=True)))


TEXTS, LABELS = messages(0, ham=90, spam=30)
HAM, SPAM = messages(1, ham=20)[0], messages(1, spam=20)[0]


def altered(variant, texts):
    return [evade(variant, text, harmless=HAM) for text in texts]


def stopped(model, texts):
    return np.mean(model.predict(texts) != "ham")


def words(classifier=None):
    return make_pipeline(TfidfVectorizer(), classifier or LogisticRegression(C=10))


def reworded(texts):
    return [text.replace("cash", "money") for text in texts]


MODELS = {
    "words": words(),
    "characters": make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)), LinearSVC()),
    "hashing": make_pipeline(HashingVectorizer(n_features=2**10), TfidfTransformer(), SGDClassifier()),
    "bayes": make_pipeline(CountVectorizer(), MultinomialNB()),
    "search": GridSearchCV(words(), {"logisticregression__C": [10, 30]}, cv=2),
    "calibrated": words(CalibratedClassifierCV(LinearSVC(), cv=2)),
    "fixed": FixedThresholdClassifier(words(), threshold=0.4),
    "tuned": TunedThresholdClassifierCV(words(), cv=2, thresholds=10),
    "sampled": make_imbalanced(TfidfVectorizer(), RandomOverSampler(), LogisticRegression(C=10)),
    "cleaned": make_pipeline(FunctionTransformer(reworded), TfidfVectorizer(), LogisticRegression(C=10)),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_stops_a_family_that_was_left_out_and_is_not_changed(name):
    model = clone(MODELS[name]).fit(TEXTS, LABELS)
    before, dotted = pickle.dumps(model), altered("disguise-dotted", SPAM)
    hardened = harden(model, TEXTS, LABELS, recipes=["padding"], rounds=1)
    assert pickle.dumps(model) == before
    assert hardened.hardening_report_["guard"] == "ham"
    assert stopped(hardened, dotted) >= 0.8
    assert stopped(hardened, SPAM) == 1
    assert stopped(hardened, HAM + altered("disguise-dotted", HAM)) == 0
    assert list(clone(hardened).fit(TEXTS, LABELS).classes_) == ["ham", "spam"]


def test_padding_that_was_left_out_no_longer_dilutes_the_payload():
    model, padded = words().fit(TEXTS, LABELS), altered("padding-after", SPAM)
    assert stopped(model, padded) < 0.2
    assert stopped(harden(model, TEXTS, LABELS, recipes=["disguise"]), padded) > 0.8


def test_the_seed_decides_the_model_whether_or_not_it_was_fitted():
    blank = make_pipeline(TfidfVectorizer(), SGDClassifier())
    models = [(blank, 0), (clone(blank).fit(TEXTS, LABELS), 0), (blank, 1)]
    first, same, other = (
        harden(model, TEXTS, LABELS, seed=seed).decision_function(SPAM) for model, seed in models
    )
    assert first.tolist() == same.tolist() != other.tolist()
    assert not hasattr(blank, "classes_")


def test_without_ngrams_it_is_a_clone_that_is_fitted_on_the_samplers_rows():
    hardened = harden(words(), TEXTS, LABELS, char_ngrams=False)
    assert repr(hardened) == repr(words())
    sampler = AttackSampler(words(), attacked_rows=60)
    pipeline = make_imbalanced(sampler, TfidfVectorizer(), LogisticRegression(C=10)).fit(TEXTS, LABELS)
    assert pipeline.decision_function(SPAM) == pytest.approx(hardened.decision_function(SPAM))


def test_the_sampler_keeps_every_row_and_alters_honest_ones_too():
    sampler = clone(AttackSampler(attacked_rows=60))
    X, y = sampler.fit_resample(pd.Series(TEXTS), pd.Series(LABELS))
    sources, first = np.unique(sampler.sample_indices_, return_index=True)
    assert (sources.tolist(), [X[row] for row in first]) == (list(range(len(TEXTS))), TEXTS)
    assert y.tolist() == [LABELS[row] for row in sampler.sample_indices_]
    assert sum(y == "ham") - 90 >= sum(y == "spam") - 30 > 0


def test_leaving_a_family_out_is_hardening_without_it():
    data = TrainingSet(words(), TEXTS, LABELS)
    every, fewer = (
        Augmenter(data, np.arange(len(TEXTS)), 0, Refitting(recipes=recipes, attacked_rows=60))
        for recipes in (["padding-after", "padding", "marking"], ["marking"])
    )
    assert every.rows() != every.rows(without="padding") == fewer.rows()


def test_the_report_is_made_on_rows_that_no_model_of_it_has_seen(monkeypatch):
    fit, seen = TrainingSet.fit, []
    monkeypatch.setattr(
        TrainingSet, "fit", lambda *given: seen.append({row.source for row in given[2]}) or fit(*given)
    )
    report = harden(words(), TEXTS, LABELS, report=True, rounds=1).hardening_report_
    held = report["held_out"]
    assert sorted(map(len, set(map(frozenset, seen)))) == [120 - held["rows"], 120] == [96, 120]
    assert held["accuracy"] == {"before": 1, "after": 1}
    assert held["honest_stopped"] == {"before": 0, "after": 0}
    assert list(held["attacks"]) == ["padding", "disguise", "marking", "smuggling", "markup"]
    assert held["attacks"]["padding"]["left_out"] < held["attacks"]["padding"]["before"]
    assert held["attacks"]["smuggling"] == {"tries": 12, "before": 1, "left_out": 1, "trained_on": None}
    assert json.loads(json.dumps(report)) == report


def test_a_loss_counts_beyond_half_a_point_and_half_a_standard_error():
    before, after = np.arange(200) >= 4, (np.arange(200) < 4) | (np.arange(200) >= 16)
    assert excess_loss(before, after) == pytest.approx((12 - 4 - 2) / 200 - 0.005)


class Brittle(LogisticRegression):
    """It gives up if it is fitted on more rows or features than it can take."""

    def __init__(self, rows=1000, features=1000):
        super().__init__(C=10)
        self.rows, self.features = rows, features

    def fit(self, X, y):
        super().fit(X, y)
        self.coef_ *= X.shape[0] <= self.rows and X.shape[1] <= self.features
        return self


@pytest.mark.parametrize(
    ("limits", "eased"),
    [({"rows": 120}, {"rounds": 0}), ({"features": 30}, {"char_ngrams": False, "attacked_rows": 50})],
)
def test_hardening_that_costs_accuracy_is_eased(limits, eased):
    model = make_pipeline(TfidfVectorizer(vocabulary=EVERYDAY + WORDS["spam"]), Brittle(**limits))
    hardened = harden(model, TEXTS, LABELS, attacked_rows=200)
    assert hardened.hardening_report_["eased"] == eased
    assert stopped(hardened, SPAM) == 1


def test_a_loss_that_cannot_be_avoided_warns():
    with pytest.warns(UserWarning, match="lowers this model's clean accuracy"):
        harden(words(Brittle(rows=96)), TEXTS, LABELS, char_ngrams=False)


def test_a_threshold_is_tuned_on_originals_whose_variants_are_not_trained_on():
    sources = np.repeat(np.arange(20), 3)
    folds = _clean_folds(sources % 2, sources, seed=0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(0, 60, 3))
    assert all(len(train) == 48 and not set(sources[train]) & set(sources[test]) for train, test in folds)


def test_a_frozen_model_is_trained_again_and_a_hardened_one_gets_no_second_vectoriser():
    model = FixedThresholdClassifier(FrozenEstimator(words().fit(TEXTS, LABELS))).fit(TEXTS, LABELS)
    twice = harden(harden(model, TEXTS, LABELS, rounds=0), TEXTS, LABELS, rounds=0)
    assert stopped(twice, altered("disguise-dotted", SPAM)) >= 0.8
    assert [type(one) for _, one in twice.estimator[0].transformer_list] == [TfidfVectorizer, CountVectorizer]


def test_dense_features_stay_dense():
    model = make_pipeline(TfidfVectorizer(), TruncatedSVD(5), GaussianNB())
    report = harden(model, TEXTS, LABELS, rounds=1).hardening_report_
    assert report["char_ngrams"] == 0 < report["added_rows"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_keeps_its_other_columns(frame):
    def table(texts):
        return frame({"id": range(len(texts)), "body": texts, "route": ["a", "b"] * (len(texts) // 2)})

    columns = make_column_transformer((TfidfVectorizer(), 1), (OneHotEncoder(), ["route"]))
    model = make_pipeline(columns, LogisticRegression(C=10)).fit(table(TEXTS), LABELS)
    hardened = harden(model, table(TEXTS), LABELS)
    assert stopped(hardened, table(altered("disguise-dotted", SPAM))) >= 0.8
    assert as_model(hardened).text_column == "body"
    sampler = AttackSampler(model, attacked_rows=60)
    X, _ = sampler.fit_resample(table(TEXTS), LABELS)
    assert isinstance(X, frame)
    assert list(X["id"]) == sampler.sample_indices_.tolist()


def test_sentence_pairs():
    def pairs(texts):
        return np.array([("hello there", text) for text in texts], dtype=object)

    columns = make_column_transformer((TfidfVectorizer(), 0), (TfidfVectorizer(), 1))
    hardened = harden(make_pipeline(columns, LogisticRegression(C=10)), pairs(TEXTS), LABELS)
    assert stopped(hardened, pairs(altered("disguise-dotted", SPAM))) >= 0.8


def test_several_bad_classes_keep_their_labels():
    hardened = harden(words(), *messages(0, ham=90, spam=30, abuse=30), guard="ham")
    texts, labels = messages(2, ham=10, spam=10, abuse=10)
    assert np.mean(hardened.predict(altered("disguise-dotted", texts)) == labels) >= 0.9


def test_sentiment_has_no_guard_and_takes_a_search(review_model, review_sample):
    hardened = harden(
        review_model, review_sample.texts, review_sample.labels, recipes="deepwordbug", rounds=1
    )
    assert hardened.hardening_report_["guard"] is None
    assert hardened.hardening_report_["added_rows"] > 0
    assert hardened.score(review_sample.texts, review_sample.labels) > 0.97


@pytest.mark.parametrize(("spam", "guard"), [(30, 1), (90, None)])
def test_unnamed_classes_get_a_guard_only_if_the_harmless_one_is_commoner(spam, guard):
    texts, labels = messages(0, ham=90, spam=spam)
    hardened = harden(words(), texts, [int(label == "ham") for label in labels], rounds=0)
    assert hardened.hardening_report_["guard"] == guard


def test_weights_and_odd_rows():
    texts, labels = [*TEXTS, "", "🙂", "x" * 20_000, "\ud800 cash"], [*LABELS, "ham", "ham", "ham", "spam"]
    weights = [1e-6 if label == "spam" else 1 for label in labels]
    assert (
        stopped(harden(words(), texts, labels, sample_weight=weights, attacked_rows=250, rounds=1), SPAM) == 0
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": len}, "cannot be trained again"),
        ({"model": LogisticRegression()}, "must take raw text"),
        ({"labels": LABELS[1:]}, "120 texts but 119 labels"),
        ({"labels": None}, "every training row needs a label"),
        ({"labels": [[0, 1]] * 120}, "several labels"),
        ({"texts": [None, *TEXTS[1:]]}, "row 0: the text is missing"),
        ({"texts": [], "labels": []}, "no training text"),
        ({"model": words().fit(TEXTS, LABELS), "texts": HAM, "labels": ["ham"] * 20}, "class 'spam'"),
        ({"guard": "eggs"}, "unknown label"),
        ({"recipes": ["nothing"]}, "unknown recipe"),
        ({"rounds": -1}, "rounds must be"),
        ({"options": Training()}, "for a Hugging Face model"),
        ({"model": "bert", "out": "new", "guard": "ham"}, "guard is for a scikit-learn model"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        harden(**{"model": words(), "texts": TEXTS, "labels": LABELS} | arguments)


WITHOUT_OURS = """
import json, sys
sys.modules.update(dict.fromkeys(["fgws_detect", "fgws_attacks", "fgws_pipelines", "fgws_bench", "imblearn"]))
import joblib, skops.io
models = joblib.load("hard.joblib"), skops.io.load("hard.skops")
print(json.dumps([model.predict(json.loads(sys.argv[1])).tolist() for model in models]))
"""


def test_the_commands_files_open_without_our_code(fgws, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"text": TEXTS, "label": LABELS}).to_csv("train.csv", index=False)
    joblib.dump(words().fit(TEXTS, LABELS), "model.joblib")
    command = ["harden", "train.csv", "--attacked-rows", 60, "--rounds", 1, "--model"]
    result = fgws(*command, "model.joblib", "--out", "hard.skops", "--summary", "report.json")
    assert "The harmless class is 'ham'" in result.stderr
    assert "Clean accuracy 100.0% 100.0%" in " ".join(result.stderr.split())
    assert json.loads((tmp_path / "report.json").read_text())["held_out"]["rows"] == 24
    assert fgws(*command, "hard.skops", "--out", "hard.joblib", "--no-report").exit_code == 0
    texts = json.dumps([HAM[0], *altered("disguise-dotted", SPAM[:1])])
    assert (
        json.loads(subprocess.check_output([sys.executable, "-c", WITHOUT_OURS, texts]))
        == [["ham", "spam"]] * 2
    )
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arguments, message in [
        (["--out", "hard.joblib"], "never overwritten"),
        (["--out", "model.joblib"], "also an input"),
        (["--out", "folder"], "a .joblib or .skops file"),
        (["--out", "s3://b/new.joblib"], "not a URL"),
        (["--out", "new.joblib", "--epochs", 2], "--epochs is for a Hugging Face model"),
        (["--out", "new.joblib", "--guard", "eggs", "--summary", "new.json"], "unknown label"),
    ]:
        result = fgws(*command, "model.joblib", *arguments)
        assert (result.exit_code > 0, message in result.stderr) == (True, True), result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_command_takes_a_frame_model_and_an_unfitted_one(fgws, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"id": range(120), "body": TEXTS, "links": [0, 1] * 60})
    frame.assign(label=(y := [int(label == "spam") for label in LABELS])).to_csv("train.csv", index=False)
    columns = make_column_transformer((TfidfVectorizer(), 1), ("passthrough", [2]))
    joblib.dump(make_pipeline(columns, LogisticRegression(C=10)).fit(frame, y), "frame.joblib")
    joblib.dump(words(LogisticRegression(class_weight={0: 1, 1: 3})), "blank.joblib")
    command = ["harden", "train.csv", "--text-column", "body", "--attacked-rows", 60, "--no-report"]
    for name, X in (("frame", frame), ("blank", TEXTS)):
        assert fgws(*command, "--model", f"{name}.joblib", "--out", f"{name}-hard.joblib").exit_code == 0
        assert joblib.load(f"{name}-hard.joblib").predict(X).tolist() == y
