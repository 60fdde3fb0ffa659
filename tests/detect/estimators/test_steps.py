import pickle

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from sklearn import config_context
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.utils import estimator_checks

from fgws_detect import AdversarialFilter, DetectionFeatures, FGWSDetector, FGWSTransformer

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


def test_a_grid_search_leaves_the_detector_frozen(detector, review_sample):
    scores = detector.calibration_.scores.copy()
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
    assert (used.calibration_.scores == scores).all()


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
