import numpy as np
import pytest

from fgws_detect import FGWSDetector
from fgws_detect.errors import InputError
from fgws_detect.inspection import Suspect

COUNTS = {"good": 50, "film": 40, "plot": 30, "movie": 20, "fine": 5, "splendid": 1, "flick": 1}

PLOTS = [f"plot {number}" for number in range(19)]


class Thesaurus:
    def synonyms(self, lemma, pos):
        table = {"splendid": ["fine", "good"], "flick": ["movie", "film"], "fine": ["good"], "good": ["fine"]}
        return table.get(lemma, []) if pos == "ADJ" else []


def likes_good(texts):
    return [0.9 if "good" in text.lower() else 0.3 for text in texts]


@pytest.fixture(scope="module")
def by_hand():
    return FGWSDetector(likes_good, train=COUNTS, percentile=20, synonyms=Thesaurus()).fit(PLOTS)


def test_the_score_is_the_fall_in_confidence(by_hand):
    assert by_hand.delta_ == pytest.approx(0.8 * np.log(2) + 0.2 * np.log(6))
    texts = ["a splendid flick", "a fine flick", "a good flick", "a plot"]
    assert by_hand.score_samples(texts) == pytest.approx([0.7 - 0.1, 0, 0, 0])


def test_inspect(by_hand):
    caught, passed = by_hand.inspect(["Splendid,  <i>splendid.org</i> FLICK!", "a fine flick"])
    assert (caught.flag, caught.p_value, caught.prediction, caught.repaired_prediction) == (True, 0.05, 0, 1)
    assert caught.repaired_text == "Good,  <i>splendid.org</i> FILM!"
    assert caught.suspects == (Suspect(0, 8, "Splendid", "Good"), Suspect(31, 36, "FLICK", "FILM"))
    assert (passed.flag, passed.p_value, passed.suspects, passed.repaired_text) == (
        False,
        1,
        (),
        "a fine flick",
    )


def test_two_queries_and_one_when_nothing_is_rare(by_hand):
    by_hand.inspect(["a splendid plot"])  # the first flag asks what the model is for
    before = by_hand.model_.queries
    by_hand.inspect(["a splendid plot", "a good film"])
    assert by_hand.model_.queries - before == 3


def test_general_frequencies_and_wordnet():
    detector = FGWSDetector(likes_good, allow=["Dependable"]).fit(PLOTS)
    assert detector.inspect(["An estimable plot"])[0].repaired_text == "A good plot"
    assert not detector.predict(["A dependable plot"])[0]


def test_neighbours_are_candidates_inside_the_vocabulary():
    neighbors = {"brilliant": ["marvellous", "good"]}
    detector = FGWSDetector(likes_good, train=COUNTS, neighbors=neighbors).fit(PLOTS)
    assert detector.inspect(["brilliant"])[0].repaired_text == "good"


def test_delta_is_tuned_on_attacks_and_the_threshold_set_apart():
    texts, y = [f"{start} plot {number}" for number in range(60) for start in ("a", "a fine")], [0, 1] * 60
    counts = {**COUNTS, "fine": 45}  # above the 80th percentile that is used without tuning
    detector = FGWSDetector(lambda texts: likes_good(texts), train=counts, neighbors={"fine": ["good"]})
    assert not detector.fit(texts[::2]).predict(["a fine plot"])[0]
    assert detector.fit(texts, y, groups=np.arange(120) // 2).predict(["a fine plot"])[0]
    assert len(detector.threshold_.scores) == 30


def test_rounding_is_a_tie():
    def jittery(texts):
        return [0.3 + 1e-7 * ("good" in text) for text in texts]

    assert FGWSDetector(jittery).fit(PLOTS).score_samples(["estimable"]).tolist() == [0]


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"fpr": 5}, None, "between 0 and 1"),
        ({"fpr": 0.01}, None, "at least 99 clean texts"),
        ({}, ["pos"] * 20, "not the task's labels"),
        ({"percentile": 50}, None, "percentile goes with train"),
        ({"language": "zh"}, None, "needs synonyms"),
    ],
)
def test_what_cannot_be_fitted(options, y, message):
    with pytest.raises(InputError, match=message):
        FGWSDetector(likes_good, **options).fit([f"a plot {number}" for number in range(20)], y)
