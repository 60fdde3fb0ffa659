import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.utils import estimator_checks

from fgws_detect import AdversarialFilter, DetectionFeatures, FGWSDetector, FGWSTransformer, TextNormalizer

TRAIN = ["a good movie"] * 5 + ["a bad movie", "a flick"]


@pytest.fixture(scope="module")
def detector(review_model, review_sample):
    return FGWSDetector(review_model, fpr=0.1).fit(review_sample.texts)


@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_rare_words_are_rewritten(container):
    transformer = FGWSTransformer().fit(container(TRAIN), ["ignored"] * 7)
    for same in (transformer, pickle.loads(pickle.dumps(transformer)), clone(transformer).fit(TRAIN)):
        assert same.transform(container(["An estimable  Flick!", ""])) == ["A good  Movie!", ""]


def test_a_frame_of_pairs_stays_a_frame():
    frame = pd.DataFrame({"premise": ["a flick"], "hypothesis": ["a movie"]}, index=[7])
    expected = pd.DataFrame({"premise": ["a movie"], "hypothesis": ["a movie"]}, index=[7])
    pd.testing.assert_frame_equal(FGWSTransformer().fit(TRAIN).transform(frame), expected)


def test_pandas_output_does_not_make_one_document():
    with config_context(transform_output="pandas"):
        assert make_pipeline(FGWSTransformer(), TfidfVectorizer()).fit_transform(TRAIN).shape[0] == 7


STEPS = [(FGWSTransformer, "a good flick"), (TextNormalizer, "a g00d movie")]


@pytest.mark.parametrize(("step", "odd"), STEPS)
@pytest.mark.parametrize("columns", [["body"], "body"])
@pytest.mark.parametrize("kind", ["pandas", "polars"])
def test_a_step_in_a_column_transformer(step, odd, columns, kind):
    data = {"body": [*TRAIN, odd], "links": range(8)}
    frame = pd.DataFrame(data, index=range(10, 18)) if kind == "pandas" else pl.DataFrame(data)
    both = make_column_transformer(
        (step(), columns), remainder="passthrough", verbose_feature_names_out=False
    )
    out = both.set_output(transform=kind).fit(frame[:7]).transform(frame)
    assert type(out) is type(frame)
    assert list(out.columns) == list(both.get_feature_names_out()) == ["body", "links"]
    assert (list(out["body"])[-1], list(out["links"])) == ("a good movie", list(range(8)))
    assert kind == "polars" or out.index.equals(frame.index)


@pytest.mark.parametrize(("step", "odd"), STEPS)
def test_a_step_is_stacked_without_set_output_too(step, odd):
    both = make_column_transformer((step(), ["body"]), remainder="passthrough")
    both.fit(pd.DataFrame({"body": TRAIN, "links": 1}))
    assert both.transform(pd.DataFrame({"body": [odd], "links": 3})).tolist() == [["a good movie", 3]]


@pytest.mark.parametrize("step", [FGWSTransformer, TextNormalizer])
def test_a_vectoriser_sees_every_document(step):
    words = make_pipeline(step().set_output(transform="pandas"), TfidfVectorizer())
    for texts in (TRAIN, pd.Series(TRAIN), iter(TRAIN)):
        assert words.fit_transform(texts).shape[0] == 7


def test_a_label_beside_the_text_is_no_second_sentence():
    frame = pd.DataFrame({"label": ["flick"], "text": ["a flick"]})
    assert FGWSTransformer().fit(TRAIN).transform(frame).to_dict("list") == {
        "label": ["flick"],
        "text": ["a movie"],
    }
    assert TextNormalizer().transform(frame) == ["a flick"]


def test_a_clone_keeps_the_settings_and_shares_none(detector, review_sample):
    with config_context(enable_metadata_routing=True):
        original = clone(detector).set_fit_request(groups=True)
        twin = clone(original)
        assert twin.get_metadata_routing().fit.requests["groups"] is True
        twin.set_fit_request(groups=False)
        assert original.get_metadata_routing().fit.requests["groups"] is True
    features = DetectionFeatures(detector).set_output(transform="pandas")
    twin = (
        clone(features).set_output(transform="default").set_params(detector__model__logisticregression__C=3)
    )
    assert isinstance(features.transform(["fine"]), pd.DataFrame)
    assert (twin.detector.model[-1].C, detector.model[-1].C) == (3, 20)
    assert (twin.transform(review_sample.texts[:9]) == features.transform(review_sample.texts[:9])).all(
        axis=None
    )


def test_a_grid_search_leaves_the_detector_frozen(detector, review_sample):
    scores = detector.threshold_.scores.copy()
    words = make_pipeline(FGWSTransformer(), TfidfVectorizer())
    pipeline = make_pipeline(make_union(words, DetectionFeatures(detector)), LogisticRegression())
    grid = {
        "featureunion__pipeline__fgwstransformer__percentile": [0, 80],
        "featureunion__detectionfeatures__detector__fpr": [0.2],
    }
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(
        review_sample.texts, review_sample.labels
    )
    used = search.best_estimator_.get_params()["featureunion__detectionfeatures__detector"]
    assert (used.fpr, detector.fpr) == (0.2, 0.1)
    assert (used.threshold_.scores == scores).all()


def test_features_are_the_inspection(detector, review_sample):
    texts = pd.Series(review_sample.texts[:40], index=range(100, 140))
    features = pickle.loads(pickle.dumps(clone(DetectionFeatures(detector).set_output(transform="pandas"))))
    frame = features.fit_transform(texts)
    assert frame.index.equals(texts.index)
    assert frame.fgws_flag.tolist() == detector.predict(texts).tolist()
    assert frame.fgws_p_value.tolist() == [record.p_value for record in detector.inspect(texts)]


@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_the_filter_drops_rows_only_while_fitting(detector, review_sample, container):
    texts, labels = container(review_sample.texts), container(review_sample.labels)
    pipeline = make_sampling_pipeline(AdversarialFilter(detector), TfidfVectorizer(), LogisticRegression())
    fitted = pickle.loads(pickle.dumps(clone(pipeline).fit(texts, labels)))
    kept = np.flatnonzero(detector.predict(texts) == 0)
    assert 0 < len(kept) < len(texts) == len(fitted.predict(texts))
    assert fitted[0].sample_indices_.tolist() == kept.tolist()
    assert list(fitted[0].fit_resample(texts, labels)[1]) == [review_sample.labels[row] for row in kept]


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_get_params_invariance",
        "check_valid_tag_types",
    ],
)
def test_scikit_learns_own_checks(check, detector):
    for estimator in (FGWSTransformer(), DetectionFeatures(detector), AdversarialFilter(detector), detector):
        getattr(estimator_checks, check)(type(estimator).__name__, estimator)
