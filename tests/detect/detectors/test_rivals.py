import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from fgws_attacks import attack
from fgws_detect import as_model, load
from fgws_detect.errors import InputError
from fgws_detect.rivals import ConfidenceDetector, GradMaskDetector, RDEDetector, WDRDetector
from fgws_detect.rivals.wdr import Trees


@pytest.fixture(scope="module")
def examples(tiny_classifier, review_sample):
    texts = review_sample.texts[:240]
    wins = [result for result in attack(tiny_classifier, texts[:160]) if result.outcome == "success"]
    return (
        texts + [r.text for r in wins],
        [0] * len(texts) + [1] * len(wins),
        [*range(len(texts)), *(r.source_row for r in wins)],
    )


@pytest.mark.parametrize("kind", [ConfidenceDetector, GradMaskDetector, RDEDetector, WDRDetector])
def test_rivals_beat_chance_and_are_saved(kind, tiny_classifier, examples, tmp_path):
    texts, y, groups = examples
    detector = kind(tiny_classifier, precision="float32").fit(texts, y, groups)
    scores = detector.score_samples(texts)
    assert roc_auc_score(y, scores) > 0.6
    detector.save(tmp_path / "guard")
    assert load(tmp_path / "guard", precision="float32").score_samples(texts) == pytest.approx(scores)


def test_confidence_is_the_margin(review_sample):
    detector = ConfidenceDetector(lambda texts: [[0.2, 0.7, 0.1]] * len(texts)).fit(review_sample.texts[:30])
    assert detector.score_samples(["a"]) == pytest.approx([-np.log(3.5)])


def test_gradmask_masks_the_word_that_matters(distilbert_model):
    detector = GradMaskDetector(distilbert_model).fit([f"A film of {year}." for year in range(1980, 1999)])
    texts = ["The film is boring.", "The film is [MASK]."]
    before, after = np.exp(distilbert_model.decide(texts).log_probs)[:, 0]
    assert detector.score_samples(texts[:1])[0] == pytest.approx((before - after) ** 2, abs=0.02)
    assert before - after > 0.3


@pytest.mark.parametrize("kind", [GradMaskDetector, RDEDetector])
def test_a_black_box_is_refused(kind, review_model, review_sample):
    with pytest.raises(InputError, match="must be a Hugging Face one"):
        kind(as_model(review_model)).fit(review_sample.texts)


@pytest.mark.parametrize("kind", [ConfidenceDetector, WDRDetector])
def test_a_model_that_gives_only_labels_is_refused(kind, review_model, review_sample):
    with pytest.raises(InputError, match="needs scores"):
        kind(review_model.predict).fit(review_sample.texts)


def test_exported_trees_answer_as_scikit_learns():
    X = np.random.default_rng(0).normal(size=(200, 4))
    boosting = GradientBoostingClassifier(init="zero", n_estimators=20).fit(X, X[:, 0] * X[:, 1] > 0)
    assert Trees.from_boosting(boosting).log_odds(X) == pytest.approx(boosting.decision_function(X))
