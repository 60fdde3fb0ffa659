import json
from collections import Counter

import pytest

from fgws_bench.caching import CachedModel
from fgws_bench.cli import SUITES
from fgws_bench.config import Grid, read_config, suite_path
from fgws_bench.context import Context
from fgws_bench.detectors import DETECTORS
from fgws_bench.fitting import Fitter, fair_recipes
from fgws_bench.run import check
from fgws_bench.splits import Part, downloaded, identity, open_splits
from fgws_bench.store import Store
from fgws_bench.task import Task
from fgws_bench.victims import open_victim
from fgws_detect import as_model
from fgws_detect.errors import InputError
from fgws_detect.files import ReadOptions

MODEL = as_model(lambda texts: [0.5] * len(texts))


def test_no_text_serves_twice(tmp_path):
    files = {"train": ["one", "two"], "Dev": ["three", "ONE!"], "test": ["four", "Three .", "four"]}
    for name, texts in files.items():
        (tmp_path / f"{name}.txt").write_text("\n".join(texts))
    splits = open_splits(tmp_path, Grid(), ReadOptions(), model=MODEL)
    assert (splits.calibration.texts, splits.report.texts) == (["three"], ["four"])
    assert splits.notes[0].endswith(": 3.")


def test_one_file_is_divided_in_three(review_file):
    splits = open_splits(review_file, Grid(), ReadOptions(), model=None)
    parts = [set(map(identity, part.texts)) for part in (splits.train, splits.calibration, splits.report)]
    assert list(map(len, parts)) == [216, 72, 72]
    assert len(set.union(*parts)) == 360


def test_blank_rows_are_noted_and_a_stray_label_is_refused(tmp_path):
    rows = ["text,label", ",ham", *(f"text {n},{label}" for n, label in enumerate(["ham", "spam"] * 20))]
    (path := tmp_path / "rows.csv").write_text("\n".join(rows))
    assert open_splits(path, Grid(), ReadOptions(), model=None).notes[0].endswith("unreadable: 1.")
    path.write_text("\n".join([*rows, "one more,Ham."]))
    with pytest.raises(InputError, match=r"only one row of rows\.csv has the label 'Ham\.'"):
        open_splits(path, Grid(), ReadOptions(), model=None)


def test_development_stays_off_the_test_part(tmp_path):
    for name in ("validation", "test"):
        (tmp_path / f"{name}.txt").write_text("\n".join(f"{name} {n}" for n in range(10)))
    splits = open_splits(tmp_path, Grid(), ReadOptions(), model=MODEL, develop=True)
    assert len(splits.report.texts) == 5
    assert sorted([*splits.calibration.texts, *splits.report.texts]) == [f"validation {n}" for n in range(10)]


def test_data_sets_can_be_mixed(tmp_path):
    for name in ("one", "two"):
        rows = [{"text": f"{name} {word} {n}", "label": word} for n in range(20) for word in ("yes", "no")]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    task = Task(Context(tmp_path, tmp_path / "cache"), Grid(), "one.jsonl+two.jsonl", "tfidf")
    assert Counter(text.split()[0] for text in task.report.texts) == {"one": 8, "two": 8}


def test_a_hugging_face_data_set_becomes_splits(tmp_path):
    (tmp_path / "set").mkdir()
    for name, label in (("train", 0), ("validation", 1), ("test", -1)):
        (tmp_path / f"set/{name}.jsonl").write_text(json.dumps({"text": name, "label": label}))
    folder = downloaded(str(tmp_path / "set"), tmp_path / "downloads")
    assert sorted(path.name for path in folder.iterdir()) == ["train.parquet", "validation.parquet"]


def test_a_class_called_minus_one_is_kept(tmp_path):
    (tmp_path / "set").mkdir()
    rows = [{"text": f"text {n}", "label": label} for n, label in enumerate([-1, 0, 1, -1])]
    (tmp_path / "set/train.jsonl").write_text("\n".join(map(json.dumps, rows)))
    folder = downloaded(str(tmp_path / "set"), tmp_path / "downloads")
    splits = open_splits(folder, Grid(), ReadOptions(), model=MODEL)
    assert sorted([*splits.calibration.labels, *splits.report.labels]) == [-1, -1, 0, 1]


@pytest.mark.parametrize(
    ("recipes", "tested", "expected"),
    [
        ("pwws frequent deepwordbug", "pwws", "deepwordbug prioritized"),
        ("pwws frequent deepwordbug", "deepwordbug", "pwws frequent"),
        ("pwws frequent deepwordbug", "spo", "pwws frequent deepwordbug"),
        ("deepwordbug", "pwws", "deepwordbug"),
        ("chinese", "chinese-glyphs", "chinese-homophones chinese-inserted chinese-initials"),
        ("chinese", "chinese", ""),
    ],
)
def test_the_attack_under_test_is_left_out(recipes, tested, expected):
    assert fair_recipes(tuple(recipes.split()), tested) == tuple(expected.split())


@pytest.mark.parametrize("name", ["combined", "fgws"])
def test_chinese_detectors_are_given_hownet_and_learn_from_its_synonyms(name, hownet, tmp_path):
    rows = [{"text": f"{word}{n}", "label": word} for n in range(150) for word in ("好吃", "难闻")]
    (tmp_path / "meals.jsonl").write_text("\n".join(map(json.dumps, rows)))
    context = Context(tmp_path, tmp_path / "cache", hownet=hownet)
    task = Task(context, Grid(language="zh", fpr=0.2), "meals.jsonl", "tfidf")
    assert "美味" in DETECTORS[name].options(task)["synonyms"].synonyms("好吃", "ADJ")
    assert "pwws" in Fitter(task).plan(name, "spo").recipes


@pytest.mark.parametrize("suite", SUITES)
def test_the_shipped_suites_name_what_exists(suite):
    _, grids = read_config(suite_path(suite))
    assert grids
    for grid in grids:
        check(grid)


def test_a_recorded_answer_is_not_worked_out_again(tiny_classifier, tmp_path):
    model = as_model(tiny_classifier, device="cpu")
    expected = CachedModel(model, Store(tmp_path)).log_probs(["A fine film.", ("a", "b")])
    again = CachedModel(model, Store(tmp_path))
    again.batcher = None
    assert (again.log_probs(["A fine film.", ("a", "b")]) == expected).all()
    assert again.queries == 2


def test_a_cached_model_keeps_its_threshold_and_its_exact_answers(tiny_classifier, review_sample, tmp_path):
    model = as_model(tiny_classifier, device="cpu", precision="bfloat16", threshold=1e-9)
    cached, texts = CachedModel(model, Store(tmp_path)), review_sample.texts[:20]
    assert cached.predictions(cached.decide(texts)) == [model.classes[1]] * 20
    assert (cached.exact().log_probs(texts) == model.log_probs(texts, exact=True)).all()


@pytest.mark.parametrize("victim", ["tfidf", "word-cnn", "char-cnn", "bilstm", "transformer"])
def test_victims_learn_and_ignore_padding(victim, tiny_encoder, tmp_path):
    texts = [
        (f"the {thing}", f"it is {word}" + " indeed" * n)
        for thing in ("film", "story")
        for word in ("good", "bad")
        for n in range(4)
    ]
    train = Part(texts * 20, ["good" in second for _, second in texts] * 20)
    name = f"transformer:{tiny_encoder}" if victim == "transformer" else victim
    grid = Grid(training={"learning_rate": 0.01, "epochs": 6})
    model = open_victim(name, train, grid, tmp_path, device="cpu", precision="float32")
    together = model.log_probs(texts)
    assert together.argmax(axis=1).tolist() == train.labels[:16]
    assert model.log_probs(texts[:1])[0] == pytest.approx(together[0], abs=1e-4)
