"""What a threshold is set on: no training text, each text once, and no attacks."""

import copy
import pickle
from random import Random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wordfreq import top_n_list

from fgws_attacks import calibrate
from fgws_attacks.evasions import evade
from fgws_detect import AdversarialDetector, FGWSDetector, RecallCollapseError, load
from fgws_detect.detectors.clean_sample import CleanSample
from fgws_detect.detectors.copies import first_copies
from fgws_detect.errors import InputError

LETTER = "The plumber rang to say that the new boiler cannot come before the second week of March"


def drawn(count, seed):
    """Texts with as many rare words as real ones have."""
    words, random = [word for word in top_n_list("en", 30_000) if word.isalpha()], Random(seed)
    weights = [1 / rank for rank in range(10, 10 + len(words))]
    every = random.choices(words, weights, k=12 * count)
    return [" ".join(every[at : at + 12]) for at in range(0, len(every), 12)]


def by_length(texts):
    return [0.1 + 0.8 * (len(text) % 2) for text in texts]


@pytest.mark.parametrize(
    ("text", "is_copy"),
    [
        (LETTER.upper(), True),
        (LETTER.replace(" ", " \n ") + "!!", True),
        (LETTER.replace("boiler", "sink"), True),
        (f"Fwd: {LETTER}. Sent from a phone", True),
        ("The plumber rang to say that he is stuck in traffic and will be here by noon", False),
        (LETTER[:20], False),
    ],
)
def test_near_copies(text, is_copy):
    assert first_copies([LETTER, text]).tolist() == [0, 1 - is_copy]
    assert (first_copies([text], [LETTER]) < 0).tolist() == [is_copy]


def test_a_passage_copies_training_text_but_not_a_row_that_quotes_it():
    longer = f"{LETTER}. We shall have to wash at my sister's until then, so pack a towel and some soap"
    assert first_copies([LETTER], [longer]).tolist() == [-1]
    assert first_copies([longer, LETTER]).tolist() == first_copies([LETTER, longer]).tolist() == [0, 1]


def test_copies_without_spaces_or_words_and_of_pairs():
    texts = ["师傅说新锅炉要到三月第二周才能送来", "师傅说，新锅炉要到三月第二周才能送到", "🙂", "🙁", "🙂"]
    assert first_copies(texts).tolist() == [0, 0, 2, 3, 2]
    assert first_copies([("a b", "c"), ("a", "b c"), ("A b", "C")]).tolist() == [0, 1, 0]


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA])
def test_a_label_on_any_copy_counts(missing):
    sample = CleanSample.of(["Win", "Call me", "WIN", "call me"], [missing, "ham", "spam", missing], [])
    assert (sample.texts, sample.labels) == (["Win", "Call me"], ["spam", "ham"])


def test_a_template_is_traffic_and_no_copy():
    texts = [
        f"Your parcel {number} is on its way and will be with you before six tonight" for number in range(40)
    ]
    assert first_copies(texts[:20], texts[20:]).tolist() == list(range(20))


@given(st.lists(st.lists(st.sampled_from("abcdef"), max_size=12).map(" ".join), max_size=12))
def test_every_text_points_at_a_first_one_that_is_no_later(texts):
    firsts = first_copies(texts).tolist()
    assert all(0 <= first <= row and firsts[first] == first for row, first in enumerate(firsts))
    assert first_copies(texts + texts).tolist() == firsts + firsts


@pytest.mark.parametrize("kind", [AdversarialDetector, FGWSDetector])
def test_training_text_in_the_sample_changes_no_threshold(kind, spam_filter):
    def scores(sample):
        return sorted(kind(spam_filter.model, train=spam_filter.train).fit(sample).threshold_.scores)

    shouted = [text.upper() for text in spam_filter.train]
    assert scores(spam_filter.ham + shouted) == scores(spam_filter.ham)
    with pytest.raises(InputError, match=r"copy the text that the model.*a train that lacks them"):
        scores(shouted)


def test_calibrate_refuses_training_text_before_any_query(spam_filter):
    train = spam_filter.train + [text.lower() for text in spam_filter.ham]
    with pytest.raises(InputError, match="copy the text that the model"):
        calibrate(lambda texts: pytest.fail("the model was asked"), spam_filter.ham, train=train)


@pytest.mark.parametrize("kind", [AdversarialDetector, FGWSDetector])
def test_a_detector_that_keeps_no_text_knows_its_training_text_by_the_rare_words(kind):
    train, new = drawn(1500, seed=0), drawn(400, seed=1)
    detector = pickle.loads(pickle.dumps(kind(by_length, train=train).fit(new[:50])))
    assert len(detector.reset_threshold(new).threshold_.scores) == 400
    mixed = [text.title() for text in train[:100]] + new[:300]
    left_out = detector._familiar_rows(mixed)
    assert len(detector.reset_threshold(mixed).threshold_.scores) == 400 - len(left_out)
    assert sum(row < 100 for row in left_out) > 75 > sum(row >= 100 for row in left_out)
    with pytest.raises(InputError, match="Of 400 texts, 400 copy the text that the model or the detector"):
        detector.reset_threshold(train[:400])


@pytest.fixture(scope="module")
def polluted(spam_filter):
    """Honest rows, spam, and as much padded spam that passes as a rate of 5% would flag thrice over."""
    tries = [evade("padding-after", text, harmless=spam_filter.ham[-70:]) for text in spam_filter.spam]
    padded = [text for text in tries if spam_filter.model.predict([text])[0] == "ham"]
    assert len(padded) >= 20
    return spam_filter.ham[-70:] + spam_filter.spam, padded[:20]


@pytest.mark.parametrize("has_plain_spam", [True, False])
def test_attacks_that_would_set_the_threshold_are_refused_until_labelled(
    spam_detector, polluted, has_plain_spam
):
    (ordinary, padded), detector = polluted, copy.copy(spam_detector)
    ordinary = ordinary if has_plain_spam else ordinary[:70]
    with pytest.raises(RecallCollapseError, match="of the family padding") as refusal:
        detector.reset_threshold(ordinary + padded)
    assert detector.threshold_ is spam_detector.threshold_
    assert len(set(refusal.value.texts) & set(padded)) >= 15
    read = {text: "spam" if text in padded else "ham" for text in refusal.value.texts}
    detector.reset_threshold(ordinary + padded, list(map(read.get, ordinary + padded)))
    assert detector.predict(padded).sum() >= 15


def test_a_first_fit_refuses_them_only_if_they_are_more_than_the_rate_explains(spam_filter, polluted):
    def fit(count):
        options = {"fpr": {"ham": 0.02}, "train": spam_filter.train, "train_labels": spam_filter.train_labels}
        detector = AdversarialDetector(spam_filter.model, **options)
        return detector.fit(spam_filter.ham[:-70], threshold_texts=polluted[0] + polluted[1][:count])

    assert len(fit(1).threshold_.guarded_scores({"ham": 0.02})) == 71
    with pytest.raises(RecallCollapseError):
        fit(7)


def test_the_command_writes_them_out_and_takes_them_back(
    fgws, spam_detector, polluted, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    spam_detector.save("guard", bundle_model=True)
    pd.DataFrame({"body": polluted[0] + polluted[1]}).to_csv("fresh.csv", index=False)
    run = [
        "recalibrate",
        "fresh.csv",
        "--text-column",
        "body",
        "--detector",
        "guard",
        "--trust",
        "--out",
        "new",
    ]
    refused = fgws(*run)
    assert (refused.exit_code, len(refused.stderr.splitlines())) == (1, 1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fresh.csv", "guard", "new.review.csv"]
    assert "fill in its label column" in fgws(*run, "--reviewed", "new.review.csv").stderr

    rows = pd.read_csv("new.review.csv")
    rows["label"] = ["Spam" if text in polluted[1] else "Ham" for text in rows["text"]]
    rows.to_csv("new.review.csv", index=False, sep=";")
    assert "new.review-2.csv" in fgws(*run).stderr
    assert "Caught of the family padding" in fgws(*run, "--reviewed", "new.review.csv").stderr
    assert load("new", trust=True).predict(polluted[1]).sum() >= 15
