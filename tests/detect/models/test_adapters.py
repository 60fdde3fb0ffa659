import dataclasses
import pickle
import shlex
import subprocess
import sys

import click
import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from click.testing import CliRunner
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from fgws_attacks.cli import shared
from fgws_detect import as_model
from fgws_detect.errors import InputError
from fgws_detect.models.labels import LabelMap, check_better_than_chance
from fgws_detect.models.transformers.batching import Batcher

TEXTS = ["red apple", "green pear", "blue sky", "red cherry", "green leaf", "blue sea"]
COLOURS = ["red", "green", "blue"] * 2


@pytest.mark.parametrize("classifier", [LogisticRegression(), LinearSVC(), DecisionTreeClassifier()])
@pytest.mark.parametrize("labels", [COLOURS, [7, 3, 3, 7, 3, 3]])
def test_scikit_learn(classifier, labels):
    pipeline = make_pipeline(TfidfVectorizer(), classifier).fit(TEXTS, labels)
    model = as_model(pipeline)
    log_probs = model.log_probs(TEXTS)
    assert [model.classes[i] for i in log_probs.argmax(axis=1)] == list(pipeline.predict(TEXTS))
    assert np.exp(log_probs).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("columns", [["premise", "hypothesis"], [0, 1]])
def test_scikit_learn_pairs(columns):
    frame = pd.DataFrame(list(zip(TEXTS, reversed(TEXTS), strict=True)), columns=columns)
    sides = make_column_transformer(*((TfidfVectorizer(), column) for column in columns))
    pipeline = make_pipeline(sides, LogisticRegression()).fit(frame, COLOURS)
    pairs = list(frame.itertuples(index=False, name=None))
    assert np.exp(as_model(pipeline).log_probs(pairs)) == pytest.approx(pipeline.predict_proba(frame))


@pytest.mark.parametrize(
    "selection",
    [["links"], ("links",), [1], slice(1, 2), slice("links", "links"), pd.Series([False, True, False])],
)
def test_every_way_to_select_a_frames_columns(selection):
    frame = pd.DataFrame({"body": TEXTS, "links": range(6), "unread": 0})
    columns = make_column_transformer((TfidfVectorizer(), "body"), ("passthrough", selection))
    model = as_model(make_pipeline(columns, LogisticRegression()).fit(frame, COLOURS))
    assert (model.text_column, model.other_columns) == ("body", ("links",))


@pytest.mark.parametrize(
    "answer", [[0.2, 0.8], np.log([0.2, 0.8]), [3.0, 3 + np.log(4)], 0.8, {"no": 0.2, "yes": 0.8}]
)
def test_callables(answer):
    assert np.exp(as_model(lambda texts: [answer] * len(texts)).log_probs(["x"])[0]) == pytest.approx(
        [0.2, 0.8]
    )


@pytest.mark.parametrize("answer", [b"bytes", -2.5, [[0.5, 0.5]]])
def test_a_callable_must_give_scores_or_labels(answer):
    with pytest.raises(InputError, match="must return for each text"):
        as_model(lambda texts: [answer] * len(texts)).log_probs(["x"])


def test_each_distinct_text_is_scored_and_counted_once():
    seen = []
    model = as_model(lambda texts: seen.extend(texts) or [len(text) / 10 for text in texts])
    assert np.exp(model.log_probs(["ccc", "a", "ccc", "bb"]))[:, 1] == pytest.approx([0.3, 0.1, 0.3, 0.2])
    assert (seen, model.queries) == (["a", "bb", "ccc"], 3)


def test_files_and_imports(review_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    joblib.dump(review_model, "m.joblib")
    skops.io.dump(review_model, "m.skops")
    (tmp_path / "my_scorer.py").write_text("import joblib\nscore = joblib.load('m.joblib').predict_proba\n")
    for source in ("m.joblib", tmp_path / "m.skops", "my_scorer:score"):
        assert np.exp(as_model(source).log_probs(["dull"])) == pytest.approx(
            review_model.predict_proba(["dull"])
        )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("absent.joblib", "no model at"),
        ("./absent", "no model at"),
        ("absent_module:f", "cannot import"),
        (LogisticRegression(), "not fitted"),
        (42, "cannot be the model"),
    ],
)
def test_unusable_models(model, message):
    with pytest.raises(InputError, match=message):
        as_model(model)


def test_a_classifier_without_its_vectoriser():
    with pytest.raises(InputError, match="cannot score these raw texts"):
        as_model(LogisticRegression().fit([[0, 1], [1, 0]], [0, 1])).log_probs(["text"])


@pytest.mark.parametrize(
    ("classes", "label", "index"),
    [
        (("NEG", "POS"), " pos ", 1),
        (("NEG", "POS"), "1.0", 1),
        ((1, 2), "1", 0),
        ((False, True), "TRUE", 1),
        ((0, 1), float("nan"), None),
        (("none", "some"), "None", 0),
        (("none", "some"), None, None),
    ],
)
def test_labels(classes, label, index):
    assert LabelMap(classes).index(label) == index


def test_labels_that_do_not_fit():
    with pytest.raises(InputError, match="unknown label '0'"):
        LabelMap((1, 2)).index(0)
    for correct, total in ((0, 8), (52, 100)):
        with pytest.raises(InputError, match="no better than chance"):
            check_better_than_chance(correct, total, 2)
    check_better_than_chance(1, 3, 2)
    check_better_than_chance(45, 100, 4)


def test_batches_shrink_when_memory_runs_out():
    lengths = [10, 40, 11, 39] * 20

    def forward(rows):
        if len(rows) * max(lengths[row] for row in rows) > 200:
            raise RuntimeError("CUDA out of memory")
        return len(rows)

    batches = Batcher("cpu").run(lengths, forward)
    assert sorted(row for rows, _ in batches for row in rows) == list(range(80))


def test_a_skops_file_names_the_types_that_need_trust(tmp_path):
    pipeline = make_pipeline(TfidfVectorizer(tokenizer=shlex.split, token_pattern=None), LogisticRegression())
    skops.io.dump(pipeline.fit(TEXTS, COLOURS), path := tmp_path / "m.skops")
    with pytest.raises(InputError, match=r"shlex\.split.*--trust"):
        as_model(path)
    assert np.exp(as_model(path, trust=True).log_probs(TEXTS)) == pytest.approx(pipeline.predict_proba(TEXTS))


def test_a_callable_over_pairs_knows_its_classes_before_its_first_call():
    assert as_model(lambda pairs: [[len(a), len(b), 2.0] for a, b in pairs]).classes == (0, 1, 2)


def test_logits_stay_logits_in_a_row_that_looks_like_probabilities():
    model = as_model(lambda texts: [{"far": [-2.0, 3.0], "near": [0.1, 0.9]}[text] for text in texts])
    assert [model.ask([text]).margins(1)[0] for text in ("far", "near")] == pytest.approx([5, 0.8])


@pytest.mark.parametrize("row", [[1e-5, 1.00001], [-1e-5, 1.00001], 1.00001, {"a": 1e-5, "b": 1.00013}])
def test_probabilities_that_pass_1_as_fasttexts_do(row):
    """As the first answer, soon after it, and when the kind of output is long settled."""
    usual = 0.8 if isinstance(row, float) else {"a": 0.2, "b": 0.8} if isinstance(row, dict) else [0.2, 0.8]
    for before in (0, 1, 40):
        model = as_model(lambda texts: [row if text == "sure" else usual for text in texts])
        if before:
            model.ask(list(map(str, range(before))))
        assert model.ask(["sure", "other"]).probabilities(1) == pytest.approx([1, 0.8], abs=1e-4)
        assert model.saved_options() == {"outputs": "probabilities"}


def test_probabilities_of_several_labels_that_pass_1():
    model = as_model(lambda texts: [[1.00001, 0.25]] * len(texts), multi_label=True)
    answers = model.ask(["x"])
    assert model.predictions(answers) == [[0]]
    assert np.exp(answers.log_probs[0]) == pytest.approx([0, 0.75, 1, 0.25])


def test_sigmoids_that_were_not_declared_are_refused():
    def sigmoids(texts):
        return [[0.6, 0.3, 0.1] if text == "by chance" else [0.02, 0.01, 0.01] for text in texts]

    for meet in (
        lambda model: model.ask(["x"]),
        lambda model: model.learn_outputs(TEXTS),
        lambda model: [model.ask([text]) for text in ("by chance", "x")],
    ):
        with pytest.raises(InputError, match=r"--multi-label.*--outputs logits"):
            meet(as_model(sigmoids))
    declared = as_model(sigmoids, multi_label=True)
    assert declared.predictions(declared.ask(["x"])) == [[]]
    assert as_model(sigmoids, outputs="logits").ask(["x"]).margins(0) == pytest.approx([0.01])


def test_logits_that_begin_between_0_and_1_are_settled_by_the_sample():
    model = as_model(lambda texts: [[0.1, 3.0 if "sea" in text else 0.3] for text in texts], batch_size=2)
    assert (model.classes, model.has_scores) == ((0, 1), True)
    model.learn_outputs(TEXTS)
    assert model.ask(["red apple", "blue sea"]).margins(1) == pytest.approx([0.2, 2.9])


@pytest.mark.parametrize(
    ("threshold", "label", "odds"),
    [(0.2, "spam", 12 / 7), (0.3, "spam", 1), ("ham=0.75", "spam", 9 / 7), ({"SPAM": 0.6}, "ham", 7 / 2)],
)
def test_the_margin_is_to_the_threshold(threshold, label, odds):
    model = as_model(lambda texts: [0.3] * len(texts), classes=["ham", "spam"], threshold=threshold)
    answers = model.ask(["x"])
    assert model.predictions(answers) == [label]
    assert np.exp(answers.closest_margins()) == pytest.approx([odds])
    assert answers.probabilities(1) == pytest.approx([0.3])


@pytest.mark.parametrize(
    ("classifier", "threshold", "message"),
    [
        (LogisticRegression(), 0.3, "only between two classes"),
        (LogisticRegression(), 1.5, "above 0 and below 1"),
        (LinearSVC(), 0.3, "needs predict_proba"),
    ],
)
def test_a_threshold_that_cannot_apply(classifier, threshold, message):
    with pytest.raises(InputError, match=message):
        as_model(make_pipeline(TfidfVectorizer(), classifier).fit(TEXTS, COLOURS), threshold=threshold)


def test_options_never_change_an_adapter_that_others_hold(review_model):
    plain = as_model(review_model)
    assert as_model(plain) is plain
    assert (as_model(plain, threshold=0.9).threshold, plain.threshold) == ([0.9], None)


def test_the_flags_of_a_model():
    @click.command()
    @shared.model_options
    def command(model_options):
        model = as_model(lambda texts: [[0.3, 0.6, 0.55]] * len(texts), **model_options)
        click.echo(f"{model.predictions(model.ask(['x']))} {dataclasses.astuple(model.limits)}")

    flags = "--multi-label --classes a,b,c --threshold a=0.2 --threshold b=0.7 "
    flags += "--batch-size 4 --concurrency 2 --rate-limit 50 --retries 0"
    assert CliRunner().invoke(command, flags).output == "[['a', 'c']] (4, 2, 50.0, 0)\n"


@pytest.mark.parametrize("options", [{}, {"classes": ["ham", "spam"]}, {"threshold": 0.3}])
@pytest.mark.parametrize("is_asked_first", [False, True])
def test_a_probability_that_is_often_the_integer_zero_is_no_label(options, is_asked_first):
    model = as_model(lambda texts: [0.8 if "red" in text else 0 for text in texts], **options)
    if is_asked_first:
        model.ask(["sky"])
    model.learn_outputs(TEXTS[1:])
    assert model.has_scores
    assert model.ask(["sky", "red"]).probabilities(1) == pytest.approx([0, 0.8])


def test_a_callable_of_zeros_and_ones_gives_labels():
    model = as_model(lambda texts: [int("red" in text) for text in texts])
    model.learn_outputs(TEXTS)
    assert (model.has_scores, model.predictions(model.ask(["sky", "red"]))) == (False, [0, 1])


def often_zero(texts):
    return [0.8 if "red" in text else 0 for text in texts]


def test_a_pickle_keeps_the_doubt_whether_zeros_are_labels():
    (model := as_model(often_zero)).ask(["sky"])
    again = pickle.loads(pickle.dumps(model))
    assert (again.has_scores, again.queries) == (False, 1)
    assert again.ask(["sky", "red"]).probabilities(1) == pytest.approx([0, 0.8])


def test_a_pipeline_imports_only_what_it_needs(review_model, tmp_path):
    joblib.dump(review_model, tmp_path / "m.joblib")
    program = "import sys, fgws_detect; fgws_detect.as_model(sys.argv[1]).decide(['a']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program, tmp_path / "m.joblib"], text=True)
    assert not {"stamina", "torch", "skops", "fgws_detect.models.transformers"} & set(modules.split())
