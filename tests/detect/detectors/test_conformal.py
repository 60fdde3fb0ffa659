import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fgws_detect.detectors.conformal import Reference, Threshold, texts_needed
from fgws_detect.detectors.splitting import as_examples, hold_out
from fgws_detect.errors import InputError


def test_p_values_by_hand():
    reference = Reference(np.array([3.0, 1.0, 2.0, 2.0]))
    assert reference.p_values(np.array([0, 2, 2.5, 3, 4])).tolist() == [1, 0.8, 0.4, 0.4, 0.2]
    assert (reference.threshold(0.2), reference.threshold(0.4)) == (3, 2)


@given(st.lists(st.integers(0, 8), min_size=19, max_size=120), st.sampled_from([0.05, 0.1, 0.29, 1 / 3]))
def test_above_the_threshold_exactly_when_p_is_small(clean, fpr):
    reference, scores = Reference(np.array(clean, dtype=float)), np.arange(-1, 10, 0.5)
    assert ((scores > reference.threshold(fpr)) == (reference.p_values(scores) <= fpr)).all()


@pytest.mark.parametrize(("fpr", "needed"), [(0.05, 19), (0.03, 33), (0.001, 999)])
def test_too_few_texts(fpr, needed):
    assert texts_needed(fpr) == needed
    assert Reference(np.arange(needed, dtype=float)).threshold(fpr) == needed - 1
    with pytest.raises(InputError, match=f"at least {needed} clean texts"):
        Reference(np.zeros(needed - 1)).threshold(fpr)


@pytest.mark.parametrize("tied", [0, 0.7, 0.97])
@pytest.mark.parametrize("fpr", [0.01, 0.05])
def test_the_rate_holds_over_many_splits(tied, fpr):
    random = np.random.default_rng(0)
    scores = random.random((1500, 399)) * (random.random((1500, 399)) >= tied)
    rate = np.mean([(row[199:] > Reference(row[:199]).threshold(fpr)).mean() for row in scores])
    assert rate == pytest.approx(min(fpr, 1 - tied), rel=0.08)


def test_a_rate_for_each_predicted_class():
    calibration = Threshold(np.r_[1:10, 101:110].astype(float), np.repeat([0, 1], 9), ("ok", "toxic"))
    assert calibration.thresholds({"ok": 0.1, "toxic": 0.2}, np.array([0, 1])).tolist() == [9, 108]
    assert calibration.thresholds({"OK": 0.1}, np.array([0, 1])).tolist() == [9, np.inf]
    assert calibration.p_values(np.array([50, 500]), {"ok": 0.1}, np.array([0, 1])).tolist() == [0.1, 1]
    with pytest.raises(InputError, match="19 clean texts of the guarded class 'ok'"):
        calibration.check({"ok": 0.05})


def test_an_original_and_its_attacks_stay_together():
    texts = [f"{kind} {number}" for number in range(60) for kind in ("clean", "attack")]
    examples = as_examples(texts, [0, 1] * 60, [text.split()[1] for text in texts], None)
    learning, threshold = hold_out(examples, 19, seed=1)
    assert len(threshold.texts) == 30
    assert all(text.startswith("clean") for text in threshold.texts)
    assert not {text.split()[1] for text in learning.texts} & {text.split()[1] for text in threshold.texts}


def test_a_stray_text_in_an_unknown_language_raises_only_its_own_threshold():
    scores, languages = np.array([*range(18), 99.0]), np.array(["en"] * 18 + ["und"])
    calibration = Threshold(scores, np.zeros(19, dtype=int), ("ham", "spam"), languages)
    rows = {"ham": 0.05}, np.zeros(2, dtype=int), np.array(["en", "und"])
    assert calibration.thresholds(*rows).tolist() == [17, 99]
    assert calibration.p_values(np.array([18.0, 18.0]), *rows).tolist() == [0.05, 1]
