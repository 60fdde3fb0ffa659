import json
import shutil
from pathlib import Path

import pytest

from fgws_detect import AdversarialDetector, FGWSDetector, as_model, load
from fgws_detect.errors import InputError, ScoresMovedWarning


@pytest.fixture
def folder(calibrated, tmp_path):
    calibrated.save(tmp_path / "guard")
    return tmp_path / "guard"


def test_a_loaded_detector_answers_alike(folder, calibrated, review_model, review_attacks):
    texts = [text for result in review_attacks[:20] for text in (result.text, result.original)]
    assert load(folder, model=review_model).inspect(texts) == calibrated.inspect(texts)
    assert {path.name for path in folder.iterdir()} == {"detector.json", "state.json.gz", "arrays.npz"}


def test_an_object_must_be_given_again(folder):
    with pytest.raises(InputError, match="pass it again"):
        load(folder)


def test_another_model_is_noticed(folder, review_model):
    with pytest.raises(InputError, match="not the model"):
        load(folder, model=lambda texts: review_model.predict_proba(texts)[:, ::-1])


@pytest.mark.parametrize("kind", [AdversarialDetector, FGWSDetector])
@pytest.mark.parametrize("answer", [lambda spam: ["ham", "spam"][spam], float], ids=["labels", "certain"])
def test_a_filter_that_lets_everything_through_is_noticed(kind, answer, spam_filter, tmp_path):
    def model(texts):
        return [answer("prize" in text.lower()) for text in texts]

    def broken(texts):
        return [answer(False)] * len(texts)

    classes = ["ham", "spam"]
    kind(as_model(model, classes=classes)).fit(spam_filter.train).save(tmp_path / "guard")
    assert load(tmp_path / "guard", model=model).model_.classes == tuple(classes)
    with pytest.raises(InputError, match="not the model"):
        load(tmp_path / "guard", model=broken)


def test_the_probes_cover_every_class_and_quote_no_text(tmp_path):
    topics = {"sport": "goal striker", "money": "loan interest", "food": "soup noodles"}

    def model(texts):
        has = [
            [name for name, words in topics.items() if set(words.split()) <= set(t.split())] for t in texts
        ]
        return [own[0] if len(own) == 1 else "other" for own in has]

    fillers = [
        "red",
        "green",
        "blue",
        "old",
        "new",
        "big",
        "small",
        "hot",
        "cold",
        "late",
        "early",
        "fine",
        "odd",
        "plain",
        "dark",
        "soft",
        "long",
        "short",
    ]
    train = [f"{words} {filler} {words}" for words in topics.values() for filler in fillers]
    sample = [f"the {filler} {words} today" for words in [*topics.values(), "so"] for filler in fillers]
    AdversarialDetector(as_model(model, classes=[*topics, "other"]), train=train).fit(sample).save(
        tmp_path / "a"
    )
    texts = [
        probe["text"] for probe in json.loads((tmp_path / "a/detector.json").read_bytes())["model"]["probes"]
    ]
    assert set(model(texts)) == {*topics, "other"}
    assert not set(texts) & {*train, *sample}


@pytest.mark.parametrize("bundled", [False, True])
def test_code_runs_only_with_trust(bundled, review_model_file, review_sample, tmp_path):
    source = shutil.copy(review_model_file, tmp_path)
    detector = FGWSDetector(source).fit(review_sample.texts[:40])
    detector.save(tmp_path / "guard", bundle_model=bundled)
    if bundled:
        Path(source).unlink()
    with pytest.raises(InputError, match="runs code"):
        load(tmp_path / "guard")
    assert load(tmp_path / "guard", trust=True).inspect(["A dull film."]) == detector.inspect(
        ["A dull film."]
    )


@pytest.mark.parametrize("name", ["detector.json", "state.json.gz", "arrays.npz"])
def test_damage_is_named(name, folder, review_model):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(InputError, match=f"damaged: {name}"):
        load(folder, model=review_model)


def test_a_later_format_asks_for_an_upgrade(folder, review_model):
    (folder / "detector.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="upgrade"):
        load(folder, model=review_model)


def test_other_files_are_never_replaced(calibrated, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt"):
        calibrated.save(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("constant", "named"),
    [
        ("detectors.combined.checks.unreadable._SHORT_TEXT", "unreadable"),
        ("vocabulary.pmi._PRIOR_WORDS", "words"),
    ],
)
def test_a_changed_feature_is_warned_of(constant, named, folder, review_model, monkeypatch):
    monkeypatch.setattr(f"fgws_detect.{constant}", 7)
    with pytest.warns(ScoresMovedWarning, match=f"{named}.*reset the threshold"):
        load(folder, model=review_model)


@pytest.mark.filterwarnings("error")
def test_an_unchanged_detector_loads_quietly_with_its_report(folder, calibrated, review_model):
    assert load(folder, model=review_model).report_ == json.loads(json.dumps(calibrated.report_))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("kind", 3),
        ("fpr", 1.5),
        ("fpr", []),
        ("fpr", [["ham", 0.1, 0.2]]),
        ("checksums", None),
        ("probes", [{"text": "a", "score": float("nan")}]),
        ("probes", [{"text": "a"}]),
        ("model", {"bundled": "../model.joblib"}),
        ("model", {"probes": []}),
    ],
)
def test_a_damaged_field_is_named(name, damage, folder, review_model):
    content = json.loads((folder / "detector.json").read_bytes())
    content[name] = content[name] | damage if name == "model" else damage
    (folder / "detector.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=f"has no valid {name}$"):
        load(folder, model=review_model)
