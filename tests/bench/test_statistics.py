import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from fgws_bench.differences import edits_between
from fgws_bench.statistics import auroc, balanced_f1, grouped_rate, precision, rate
from fgws_detect.languages import get_language
from fgws_detect.text import apply_edits

SCORES = st.lists(st.integers(0, 5), min_size=2, max_size=20)


@settings(max_examples=30)
@given(SCORES, SCORES)
def test_auroc_is_scikit_learns_with_ties(clean, attacked):
    expected = 100 * roc_auc_score([0] * len(clean) + [1] * len(attacked), clean + attacked)
    assert auroc(clean, attacked, range(len(clean) + len(attacked)))["value"] == pytest.approx(
        expected, abs=0.051
    )


def test_copies_of_one_original_do_not_narrow_an_interval():
    hits = [True, False] * 10
    assert np.ptp(grouped_rate(hits * 20, list(range(20)) * 20)["interval"]) > 3 * np.ptp(
        rate(hits * 20)["interval"]
    )


def test_figures_by_hand():
    assert precision(0.9, 0.1, 0.01) == 8.3
    assert balanced_f1(0.9, 0.1) == 90
    assert rate([True] * 5 + [False] * 5) == {"value": 50, "interval": [23.7, 76.3], "count": 5, "texts": 10}


@pytest.mark.parametrize("code", ["en", "zh"])
@given(st.text("ab 好,", max_size=12), st.text("ab 好,", max_size=12))
def test_differences_turn_one_text_into_the_other(code, one, other):
    assert apply_edits(one, edits_between(one, other, get_language(code))) == other
