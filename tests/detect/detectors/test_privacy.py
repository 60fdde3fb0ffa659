"""Nothing that is saved or pickled gives a message away."""

import copy
import gzip
import io
import json
import pickle
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fgws_attacks import calibrate
from fgws_detect import (
    AdversarialDetector,
    AdversarialFilter,
    DetectionFeatures,
    FGWSDetector,
    FGWSTransformer,
    GuardedClassifier,
    SpellingCorrector,
    TextNormalizer,
    as_model,
    load,
)
from fgws_detect.detectors.rare_terms import common_terms
from fgws_detect.errors import InputError
from fgws_detect.rivals import RDEDetector
from fgws_detect.rivals.rde import pooled_states

MESSAGE = "Tell Qorvanthe the walrus biopsy is at 07700900417, Qorvanthe, Qorvanthe: 07700900417 07700900417"
# One message, however often it is sent, and one more text that has its name.
PLANTED = [MESSAGE, MESSAGE, MESSAGE.upper(), f" {MESSAGE}!", "Qorvanthe called"]
SECRETS = ("qorvanthe", "07700900417", "walrus biopsy")


def praise(texts):
    return [0.1 + 0.8 * any(word in str(text) for word in ("and", "好")) for text in texts]


def written(folder):
    """Every byte, decompressed."""
    parts = []
    for path in folder.iterdir():
        if path.suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                parts += map(archive.read, archive.namelist())
        else:
            parts.append(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
    return b"".join(parts)


def found_in(content, secrets=SECRETS):
    def spellings(secret):
        return secret.encode(), secret.encode("utf-32-le"), json.dumps(secret)[1:-1].encode()

    return [secret for secret in secrets if any(one in content.lower() for one in spellings(secret))]


@pytest.fixture(scope="module")
def train(review_sample):
    return review_sample.texts[100:220] + PLANTED


@pytest.fixture(scope="module")
def sample(review_sample):
    return PLANTED + review_sample.texts[:60]


@pytest.fixture(scope="module")
def detectors(train, sample, review_sample):
    def fitted(detector):
        return detector.fit(sample, threshold_texts=review_sample.texts[60:100])

    neighbors = {"dull": ["boring"]}
    return {
        "sample": fitted(AdversarialDetector(praise)),
        "train": fitted(AdversarialDetector(praise, train=train, train_labels=np.round(praise(train)))),
        "fgws": fitted(FGWSDetector(praise, train=pd.Series(train), neighbors=neighbors)),
        "counts": fitted(FGWSDetector(praise, train={"good": 9, "qorvanthe": 5, "07700900417": 3})),
    }


@pytest.mark.parametrize("name", ["sample", "train", "fgws", "counts"])
def test_a_rare_message_is_neither_saved_nor_pickled(name, detectors, review_sample, tmp_path):
    detector, texts = detectors[name], [*review_sample.texts[300:320], *PLANTED]
    scores = detector.decision_function(texts).tolist()  # which also fills its caches
    detector.save(tmp_path / "guard")
    assert json.loads((tmp_path / "guard/detector.json").read_bytes())["format"] == 3
    pickled = pickle.dumps(detector)
    assert not found_in(written(tmp_path / "guard") + pickled)
    for twin in (load(tmp_path / "guard", model=praise), pickle.loads(pickled)):
        assert twin.decision_function(texts).tolist() == scores


def test_a_calibrated_detector_and_its_report_keep_no_message(train, sample, review_sample, tmp_path):
    detector = calibrate(
        praise, sample + review_sample.texts[220:300], train=train[:-4], fpr=0.1, max_queries=100
    )
    detector.save(tmp_path / "guard")
    assert not found_in(written(tmp_path / "guard") + pickle.dumps(detector))


def test_the_steps_keep_no_message(detectors, train):
    detector = detectors["train"]
    guard = GuardedClassifier(detector=detector)
    guard.predict(PLANTED)
    steps = [TextNormalizer(), SpellingCorrector(), FGWSTransformer(), DetectionFeatures(detector)]
    for step in steps:
        step.fit(train).transform(PLANTED)
    for step in (*steps, guard, AdversarialFilter(detector).fit(train)):
        assert not found_in(pickle.dumps(step)), step


def test_a_beam_step_ships_no_message(detectors):
    from apache_beam.internal.cloudpickle import cloudpickle

    from fgws_pipelines import RepairDoFn

    shipped = cloudpickle.dumps(RepairDoFn(detectors["train"]))
    assert found_in(shipped, ["walrus", *SECRETS]) == ["walrus"]


def _calibrator(model, texts, train):
    return FGWSDetector(model, train=train).fit(texts)


def test_a_guard_leaves_out_the_text_that_its_calibrator_was_given(train, review_sample):
    guard = GuardedClassifier(praise, calibrator=partial(_calibrator, train=train))
    pickled = pickle.dumps(guard.fit(review_sample.texts[:40]))
    assert not found_in(pickled)
    with pytest.raises(InputError, match="train was left out"):
        pickle.loads(pickled).fit(review_sample.texts[:40])


def test_chinese_runs_of_one_message_are_not_kept():
    common = [f"{who}说这家的菜{how}" for who in "我你他她" for how in ("很好", "不错", "太咸", "一般")]
    vocabulary = TextNormalizer("zh").fit(common + ["鼹鼠住在橱柜"] * 4).vocabulary_
    assert "这家的" in vocabulary
    assert not set("鼹鼠橱柜") & set("".join(vocabulary))


def test_a_text_that_is_in_several_pairs_counts_once(review_sample, tmp_path):
    pairs = [(MESSAGE if row % 5 == 0 else "It is so.", text) for row, text in enumerate(review_sample.texts)]
    AdversarialDetector(praise).fit(pairs[:70]).save(tmp_path / "guard")
    assert not found_in(written(tmp_path / "guard"))


def test_public_words_keep_their_counts_and_nothing_tells_which_stood_together(detectors):
    domain = detectors["train"].domain_.vocabulary
    assert (domain.counts["walrus"], domain.counts["biopsy"]) == (4, 4)
    surrogate = domain.surrogate
    once = [surrogate.terms.index(word) for word, count in domain.counts.items() if count == 1]
    assert len(once) > 100
    assert len(np.unique(surrogate.weights[once], axis=0)) == 2  # one for each class


def test_the_words_of_a_class_with_one_text_do_not_stand_out(review_sample):
    def walrus(texts):
        return [0.9 if "walrus" in text else 0.1 for text in texts]

    train = [*review_sample.texts[100:150], "walrus biopsy"]
    surrogate = (
        AdversarialDetector(walrus, train=train).fit(review_sample.texts[:60]).domain_.vocabulary.surrogate
    )
    assert (surrogate.ratios == surrogate.ratios[surrogate.terms.index("biopsy")]).all(axis=1).sum() > 50


def test_nothing_is_saved_in_the_order_met(detectors, tmp_path):
    detectors["train"].save(tmp_path / "guard")
    state = json.loads(gzip.decompress((tmp_path / "guard/state.json.gz").read_bytes()))
    domain = state["learned"]["domain"]
    lists = [domain[name] for name in ("counts", "pair_counts", "vocabulary")]
    lists += [domain["substitutes"]["counts"], domain["surrogate"]["terms"], domain["class_scores"]["words"]]
    for terms in lists:
        assert terms
        assert list(terms) == sorted(terms)
    with np.load(io.BytesIO((tmp_path / "guard/arrays.npz").read_bytes())) as arrays:
        assert (np.diff(arrays[state["scores"]["$array"][0]]) >= 0).all()


def test_the_other_cells_of_a_row_are_not_saved(review_sample, tmp_path):
    count = 80
    frame = pd.DataFrame(
        {
            "body": review_sample.texts[:count],
            "sender": [f"qorvanthe{row}" for row in range(count)],
            "phone": np.arange(count) + 7700900417,
            "sent": pd.date_range("2020-03-04 05:06:07", periods=count, tz="UTC"),
            "area": ["north"] + ["south"] * (count - 1),
        }
    )
    parts = (TfidfVectorizer(), "body"), (TfidfVectorizer(), "area")
    pipeline = make_pipeline(make_column_transformer(*parts), LogisticRegression())
    pipeline.fit(frame, review_sample.labels[:count])
    model = as_model(pipeline.predict_proba, text_column="body")
    detector = FGWSDetector(model).fit(frame)
    detector.save(tmp_path / "guard")
    assert json.loads((tmp_path / "guard/detector.json").read_bytes())["model"]["options"]["cells"] == {
        "sender": "",
        "phone": 8_000_000_000,
        "sent": {"datetime": "2020-01-01T00:00:00+00:00"},
        "area": "south",
    }
    assert not found_in(pickle.dumps(detector))
    assert load(tmp_path / "guard", model=pipeline.predict_proba).inspect(frame) == detector.inspect(frame)


def test_rde_keeps_no_text_and_no_vector_of_one(tiny_classifier, train, review_sample):
    detector = RDEDetector(tiny_classifier, train=train).fit(review_sample.texts[:30])
    arrays, (vectors, _) = detector.arrays_, pooled_states(detector.model_, train)
    assert 3 * len(arrays["support"]) <= len(set(train))
    own = (vectors - arrays["mean"]) / arrays["scale"]
    assert np.abs(own[:, None] - arrays["support"]).max(axis=2).min() > 1e-4
    assert not found_in(pickle.dumps(detector))


def test_copies_and_an_unfitted_pickle_keep_the_training_text(detectors, train):
    detector = detectors["train"]
    unfitted = pickle.loads(pickle.dumps(clone(detector)))  # as a parallel search sends it
    for twin in (copy.copy(detector), copy.deepcopy(detector), unfitted):
        assert twin.get_params()["train"] == train


def test_an_unpickled_detector_is_refitted_alike_or_not_at_all(detectors, train, sample, review_sample):
    texts, held = review_sample.texts[300:320], review_sample.texts[60:100]
    fgws, combined = (pickle.loads(pickle.dumps(detectors[name])) for name in ("fgws", "train"))
    assert clone(fgws).fit(sample, threshold_texts=held).inspect(texts) == detectors["fgws"].inspect(texts)
    for twin in (combined, clone(combined)):
        with pytest.raises(InputError, match="train was left out"):
            twin.fit(sample)
    assert combined.inspect(texts) == detectors["train"].inspect(texts)
    combined.set_params(train=train, train_labels=detectors["train"].train_labels)
    assert combined.fit(sample, threshold_texts=held).inspect(texts) == detectors["train"].inspect(texts)


@given(st.lists(st.lists(st.sampled_from("abcde"), max_size=3), max_size=12))
def test_repeating_texts_makes_no_term_common(sides):
    expected = {word for word in "abcde" if len({"".join(side) for side in sides if word in side}) >= 3}
    assert common_terms(sides * 3) == expected
