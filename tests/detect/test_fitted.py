"""A parameter that is changed after `fit` takes effect, or is refused."""

import copy
import pickle

import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from fgws_detect import (
    DetectionFeatures,
    FGWSDetector,
    FGWSTransformer,
    GuardedClassifier,
    TextNormalizer,
    load,
)
from fgws_detect.errors import InputError

CLEAN = [f"Part {number} is good" for number in range(60)]
ODD = ["Part one is uncollectible"]


def praise(texts):
    return [0.1 if "bad" in text else 0.9 for text in texts]


@pytest.fixture
def detector():
    return FGWSDetector(praise).fit(CLEAN)


def test_every_parameter_but_the_rate_is_refused(spam_detector, tmp_path):
    for name in spam_detector.get_params(deep=False).keys() - {"fpr"}:
        changed = copy.copy(spam_detector).set_params(**{name: ["other"]})
        for use in (changed.predict, changed.inspect, changed.reset_threshold):
            with pytest.raises(InputError, match=f"^{name} changed after .* fit again"):
                use(CLEAN)
        with pytest.raises(InputError, match=f"^{name} changed"):
            changed.save(tmp_path / "guard")
    assert len(spam_detector.predict(ODD)) == 1


def test_a_change_takes_effect_with_a_fit_and_can_be_undone(detector):
    detector.allow = ["uncollectible"]
    with pytest.raises(InputError, match="allow changed"):
        pickle.loads(pickle.dumps(detector)).predict(ODD)
    assert clone(detector).fit(CLEAN).predict(ODD) == [0]
    assert detector.set_params(allow=()).predict(ODD) == [1]
    assert detector.set_params(allow=["uncollectible"]).fit(CLEAN).predict(ODD) == [0]


def test_the_rate_and_equal_values_may_be_set(detector):
    detector.set_params(**detector.get_params()).set_params(fpr=0.2, language="".join("en"))
    assert detector.predict(ODD) == [1]


def test_a_loaded_detector_refuses_too(detector, tmp_path):
    detector.save(tmp_path / "guard")
    with pytest.raises(InputError, match="zipf changed"):
        load(tmp_path / "guard", model=praise).set_params(zipf=2).predict(ODD)


def test_a_search_over_a_fitted_detector_fits_each_setting(detector):
    rows, marks = CLEAN + ODD * 6, [0] * 60 + [1] * 6
    search = GridSearchCV(detector.set_params(zipf=4), {"allow": [["uncollectible"], []]}, cv=2).fit(
        rows, marks
    )
    assert search.best_params_ == {"allow": []}


def test_the_steps(detector):
    transformer = FGWSTransformer().fit(["a good movie"] * 5 + ["a flick"]).set_params(allow=["flick"])
    stale = {
        "allow": [transformer, clone(DetectionFeatures(detector)).set_params(detector__allow=["a"])],
        "language": [TextNormalizer().fit(CLEAN).set_params(language="de")],
    }
    for name, steps in stale.items():
        for step in steps:
            with pytest.raises(InputError, match=f"{name} changed"):
                step.transform(ODD)
    assert transformer.fit(["a good movie"] * 5).transform(["a flick"]) == ["a flick"]


@pytest.mark.parametrize("change", [{"language": "de"}, {"detector__allow": ["a"]}, {"detector": None}])
def test_a_guard_refuses_what_needs_a_fit(change, detector):
    guard = GuardedClassifier(detector=detector, fpr=0.1).fit(CLEAN).set_params(**change)
    with pytest.raises(InputError, match="changed after"):
        guard.predict(ODD)


def test_a_guard_refuses_a_change_to_the_model_that_it_trained(review_model, review_sample):
    guard = GuardedClassifier(clone(review_model), detector=FGWSDetector(review_model).fit(CLEAN))
    guard.fit(review_sample.texts, review_sample.labels).set_params(model__logisticregression__C=1)
    with pytest.raises(InputError, match="__C changed"):
        guard.predict(ODD)
    assert len(guard.fit(review_sample.texts, review_sample.labels).predict(ODD)) == 1


@pytest.mark.parametrize("is_given", [True, False])
def test_the_rate_of_a_fitted_guard_takes_effect(is_given, detector):
    guard = GuardedClassifier(detector=detector) if is_given else GuardedClassifier(praise)
    guard.fit(CLEAN).set_params(fpr=0.3, repair="none").predict(ODD)
    assert (guard.detector_.fpr, detector.fpr) == (0.3, 0.05)
