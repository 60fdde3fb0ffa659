import pickle
import zlib
from functools import partial

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from fgws_attacks import calibrate
from fgws_detect import GuardedClassifier, as_model
from fgws_detect.errors import InputError
from fgws_detect.rivals import ConfidenceDetector

PROBES = ["a dull and clumsy film", "warm, funny and wise"]


def test_it_undoes_flips_and_spares_clean_text(calibrated, review_sample, review_attacks):
    guard = GuardedClassifier(detector=calibrated)
    verdicts = guard.inspect([result.text for result in review_attacks])
    undone = np.array(
        [one.label == result.label for one, result in zip(verdicts, review_attacks, strict=True)]
    )
    assert undone.mean() > 0.1
    assert {one.verdict for one, is_undone in zip(verdicts, undone, strict=True) if not is_undone} == {
        "review"
    }
    assert guard.score(review_sample.texts[200:], review_sample.labels[200:]) > 0.95


def test_every_row_gets_a_verdict_and_every_text_a_label(calibrated, review_attacks):
    guard = pickle.loads(pickle.dumps(clone(GuardedClassifier(detector=calibrated))))
    rows = [None, review_attacks[0].original, *(result.text for result in review_attacks[:20])]
    verdicts = guard.inspect(rows)
    assert [verdict.label for verdict in verdicts] == [None, *guard.predict(rows[1:])]
    with pytest.raises(InputError, match="row 0: "):
        guard.predict(rows)
    assert [verdict.verdict for verdict in verdicts[:2]] == ["review", "clean"]
    assert "repaired" in {verdict.verdict for verdict in verdicts}


@pytest.mark.parametrize("calibrator", [None, partial(calibrate, recipes=["deepwordbug"])])
def test_it_fits_a_model_on_every_row(calibrator, review_model, review_sample):
    unfitted = clone(review_model)
    guard = GuardedClassifier(unfitted, calibrator=calibrator).fit(review_sample.texts, review_sample.labels)
    assert not hasattr(unfitted, "classes_")
    assert len(guard.detector_.train) == 360
    bare = clone(review_model).fit(review_sample.texts, review_sample.labels)
    assert np.allclose(np.exp(guard.model_.ask(PROBES).log_probs), bare.predict_proba(PROBES))
    assert np.allclose(guard.predict_proba(review_sample.texts[:5]).sum(axis=1), 1)
    assert guard.score(review_sample.texts, review_sample.labels) > 0.85


def test_the_threshold_is_set_on_rows_that_their_model_had_not_seen():
    class Memoriser(ClassifierMixin, BaseEstimator):
        """Sure of its training rows and of no other, so a threshold from those would flag every new row."""

        def fit(self, X, y):
            self.classes_, self.seen_ = np.unique(y), dict(zip(X, y, strict=True))
            return self

        def predict_proba(self, X):
            chances = [self.seen_.get(text, 0.1 + zlib.crc32(text.encode()) % 800 / 1000) for text in X]
            return np.c_[np.subtract(1, chances), chances].clip(0.001, 0.999)

    texts = [f"parcel {number} is on its way" for number in range(2400)]
    guard = GuardedClassifier(Memoriser(), calibrator=lambda model, X: ConfidenceDetector(model).fit(X))
    guard.fit(texts[:1200], [0, 1] * 600)
    assert len(guard.detector_.threshold_.scores) >= 900
    assert guard.detector_.predict(texts[1200:]).mean() == pytest.approx(0.05, abs=0.02)


def test_weights_reach_the_model(review_model, review_sample):
    weights = np.where(np.array(review_sample.labels) == review_sample.labels[0], 5.0, 1.0)
    guard = GuardedClassifier(
        clone(review_model), calibrator=lambda model, X: ConfidenceDetector(model).fit(X)
    )
    guard.fit(review_sample.texts, review_sample.labels, sample_weight=weights)
    bare = clone(review_model).fit(
        review_sample.texts, review_sample.labels, logisticregression__sample_weight=weights
    )
    assert np.allclose(np.exp(guard.model_.ask(PROBES).log_probs), bare.predict_proba(PROBES))


def test_after_a_vectoriser_it_says_to_wrap_the_pipeline(review_model, review_sample):
    pipeline = make_pipeline(TfidfVectorizer(), GuardedClassifier(clone(review_model[-1])))
    with pytest.raises(InputError, match="Wrap the whole pipeline"):
        pipeline.fit(review_sample.texts, review_sample.labels)


def test_an_unfitted_model_needs_labels(review_model, review_sample):
    with pytest.raises(InputError, match="y must hold"):
        GuardedClassifier(clone(review_model)).fit(review_sample.texts)


def test_a_given_rate_is_used_on_a_copy(spam_detector, spam_filter):
    guard = GuardedClassifier(detector=spam_detector, fpr=0.5)
    flags = [one.inspection.flag for one in guard.inspect(spam_filter.ham)]
    assert sum(flags) > 3 * spam_detector.predict(spam_filter.ham).sum()
    assert (guard.detector_.fpr, spam_detector.fpr) == ({"ham": 0.5}, {"ham": 0.05})


def test_a_rate_that_cannot_be_kept_is_refused(spam_detector):
    guard = GuardedClassifier(detector=spam_detector, fpr=0.001)
    for use in (guard.fit, guard.predict):
        with pytest.raises(InputError, match="999 clean texts"):
            use(["a"])


def test_an_old_pickle_with_such_a_rate_answers_as_it_did(spam_detector, spam_filter):
    state = GuardedClassifier(detector=spam_detector, fpr=0.001).get_params(deep=False)
    del state["on_review"]
    (old := GuardedClassifier.__new__(GuardedClassifier)).__setstate__(state)
    assert old.inspect(spam_filter.ham) == GuardedClassifier(detector=spam_detector).inspect(spam_filter.ham)
    assert old.fpr is None


def test_a_model_with_its_classes_in_another_order_is_refused(spam_detector):
    turned = as_model(lambda texts: [0.9] * len(texts), classes=["spam", "ham"])
    with pytest.raises(InputError, match="another order"):
        GuardedClassifier(turned, detector=spam_detector).predict(["a"])


def test_an_unknown_kind_of_repair_is_refused(spam_detector):
    with pytest.raises(InputError, match="all, disguises, none"):
        GuardedClassifier(detector=spam_detector, repair="typos").inspect(["a"])


def test_several_labels_a_text():
    def model(texts):
        return [[0.9 if word in text else 0.1 for word in ("prize", "urgent")] for text in texts]

    clean = [f"See you at {hour} on {day}" for hour in range(24) for day in ("Monday", "Friday")]
    adapted = as_model(model, classes=["spam", "rush"], multi_label=True)
    guard = GuardedClassifier(adapted, fpr={"spam": 0.05}).fit(clean)
    (found,) = guard.inspect(["An urgent pr1ze"])
    assert (found.inspection.prediction, found.label, found.verdict) == (
        ["rush"],
        ["spam", "rush"],
        "repaired",
    )
    assert guard.predict(["An urgent pr1ze", clean[0]]).tolist() == [[1, 1], [0, 0]]
    assert guard.predict_proba(clean[:1]) == pytest.approx(np.array([[0.1, 0.1]]))


def test_the_model_is_asked_once_about_an_ordinary_row():
    texts = [f"Part {number} is good" for number in range(40)]
    detector = ConfidenceDetector(lambda rows: [0.9] * len(rows)).fit(texts)
    before = detector.model_.queries
    assert GuardedClassifier(detector=detector).predict(texts).tolist() == [1] * 40
    assert detector.model_.queries - before == 40
