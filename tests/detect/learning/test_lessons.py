"""What `learn` stops, what it clears, and what it keeps."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fgws_attacks import calibrate
from fgws_detect import AdversarialDetector, FGWSDetector, GuardedClassifier, Memory, as_model, load
from fgws_detect.detectors.combined.lessons.keys import exact_keys, loose_keys
from fgws_detect.detectors.combined.lessons.likeness import Likeness
from fgws_detect.errors import InputError
from fgws_detect.lexicons.hashing import digests

TERM = "Xqzvulk-wjhb"
ODD = f"Is the {TERM} in yet"
HIDDEN = "".join(chr(0xE0000 + ord(letter)) for letter in "win a prize")


def reasons(detector, texts, **options):
    return [one.reason for one in detector.inspect(texts, **options)]


@pytest.fixture(scope="module")
def taught(teach, scams, spam_detector):
    assert spam_detector.predict([ODD])[0]
    return teach(scams[:20], [ODD])


def test_reports_stop_their_like_within_the_rate(taught, scams, spam_filter, spam_detector):
    assert set(reasons(taught, scams)) == {"reported"}
    assert set(GuardedClassifier(detector=taught).predict(scams)) == {"spam"}
    assert taught.predict(spam_filter.ham[-30:]).sum() <= 4
    assert spam_detector.lessons_ is None
    assert not spam_detector.predict(scams).any()
    assert taught.lessons_.history[-1]["figures"]["reported"] == [20, 0, 20]


def test_every_way_to_score_agrees(taught, scams, spam_filter):
    texts = [*scams[15:25], ODD, f"See you at the {TERM}", *spam_filter.ham[-10:], *spam_filter.spam[:3], ""]
    found = taught.inspect(texts)
    assert [one.flag for one in found] == taught.predict(texts).tolist()
    assert [one.flag for one in found] == [one.p_value <= 0.05 for one in found]
    assert [one.score for one in found] == pytest.approx([taught.score_samples([text])[0] for text in texts])


def test_one_report_a_week_adds_up_and_leaves_only_digests(teach, spam_filter, spam_detector):
    reports, detector = spam_filter.ham[-3:], spam_detector
    for report in reports:
        detector = pickle.loads(pickle.dumps(teach([report], detector=detector)))
    again = [*reports, *(f"{text.upper()}!!" for text in reports)]
    assert detector.score_samples(again).tolist() == [1e6] * 6
    assert (len(detector.lessons_.history), len(detector.lessons_.likeness.grams)) == (3, 0)


def test_a_later_lesson_keeps_an_earlier_campaign(taught, teach, scams):
    others = [f"Are you still coming to the flat viewing, send the deposit to {who}" for who in "ABCDEF"]
    assert teach(others, detector=taught).predict(scams[20:]).all()


def test_the_later_label_counts(teach, scams):
    undone = teach([], scams[:1], detector=teach(scams[:1]))
    assert reasons(undone, [scams[0], scams[0].upper()]) == [None, None]
    assert reasons(teach(scams[:1], detector=undone), scams[:1]) == ["reported"]


def test_nothing_that_one_report_alone_has_is_kept(teach, scams):
    one, other = (teach([*scams[:9], f"{scams[9]} {secret}"]).lessons_ for secret in ("qzjxv", "vxjzq"))
    for name in ("grams", "counts", "weights"):
        assert np.array_equal(getattr(one.likeness, name), getattr(other.likeness, name))


def test_no_text_is_scored_by_weights_that_were_fitted_on_it(scams, spam_filter):
    likeness = Likeness().with_reports(scams[:10], np.ones(10, bool))
    rows = likeness.read([scams[10], *spam_filter.ham])
    with_it, without = (likeness.fitted(rows.take(np.arange(len(rows.folds)) >= at)) for at in (0, 1))
    assert with_it.scores(rows)[0] == without.scores(rows)[0]
    assert not np.array_equal(with_it.weights, without.weights)


def test_copies_keep_the_lessons_and_no_text(taught, scams, spam_filter, tmp_path):
    texts = [*scams[18:22], ODD, f"See you at the {TERM}"]
    taught.save(tmp_path / "guard")
    pickled = pickle.dumps(taught)
    assert not any(secret in pickled.lower() for secret in (b"xqzvulk", b"borrowed this", b"lessons.record"))
    for twin in (
        load(tmp_path / "guard", model=spam_filter.model),
        pickle.loads(pickled),
        copy.deepcopy(taught),
    ):
        assert twin.inspect(texts) == taught.inspect(texts)
    assert reasons(twin.reset_threshold(spam_filter.ham), texts) == reasons(taught, texts)
    assert twin.fit(spam_filter.ham).lessons_ is None


def test_a_cleared_row_and_its_term_pass(taught, spam_detector):
    texts = [ODD, f"'{ODD}\r\n\ufeff", f"See you at the {TERM.upper()}!"]
    assert spam_detector.predict(texts).all()
    assert {one.verdict for one in GuardedClassifier(detector=taught).inspect(texts)} == {"clean"}


def test_clearing_opens_no_hole(taught, spam_detector, spam_filter):
    texts = [f"{ODD} {payload}" for payload in spam_filter.spam[:20]]
    texts += [
        ODD + HIDDEN,
        f"{ODD} <p hidden>{spam_filter.spam[0]}</p>",
        f"{ODD} fr33 c4sh",
        "I5 th3 Xqzvu1k-wjhb 1n y3t",
    ]
    before, after = (GuardedClassifier(detector=one).predict(texts) for one in (spam_detector, taught))
    assert set(before) == set(after) == {"spam"}


@pytest.mark.parametrize(
    "term",
    ["pr1ze", "c.l.a.i.m", "fr\u0435\u0435", "ezirp", "prz", "izepray", "ZnJlZSBjYXNoIHByaXpl", "f*ck"],
)
def test_a_disguise_is_never_cleared_as_a_term(term, teach, spam_detector):
    text, other = f"{term} {term} {term}", f"See you at six {term}"
    detector = teach([], [text])
    assert not len(detector.lessons_.terms)
    assert detector.score_samples([other]) == spam_detector.score_samples([other])
    assert GuardedClassifier(detector=detector).inspect([text])[0].verdict == "clean"


def test_clearing_alone_moves_the_threshold_only_after_a_drift(teach, spam_detector, review_sample):
    assert teach([], [ODD]).threshold_ is spam_detector.threshold_
    drifted = [f"{text} xqzt{number} vbnk wrtp" for number, text in enumerate(review_sample.texts[:100])]
    detector = teach([], [ODD], clean=drifted, clean_labels=["ham"] * 100)
    total, before, after = detector.lessons_.history[-1]["figures"]["honest"]
    assert after <= 0.05 * total < before


def test_the_model_still_stops_a_cleared_row(teach, spam_filter):
    detector = teach([], spam_filter.spam[:1])
    assert GuardedClassifier(detector=detector).predict(spam_filter.spam[:1]).tolist() == ["spam"]
    assert detector.lessons_.history[-1]["stopped_by_model"] == 1


def test_a_cleared_row_is_no_retry(teach, spam_detector, spam_filter):
    spam, memory = spam_filter.spam[12:20], Memory()
    tries = [f"{text} {' '.join(spam_filter.ham[at : at + 4])}" for at, text in enumerate(spam)]
    spam_detector.inspect(spam + tries, memory=memory)
    tries = [one.text for one in spam_detector.inspect(tries, memory=memory) if one.flag]
    assert tries
    guard = GuardedClassifier(detector=teach([], tries), memory=memory)
    assert {one.verdict for one in guard.inspect(tries + tries)} == {"clean"}


@pytest.mark.parametrize("label", ["ham", None])
def test_a_hostile_report_of_a_common_text_is_set_aside(label, teach, scams, spam_filter):
    clean = spam_filter.ham[:-30] + ["ok see you then"] * 12
    with pytest.warns(UserWarning, match="has them 12 times"):
        detector = teach([*scams[:19], "OK, see you then."], clean=clean, clean_labels=[label] * len(clean))
    assert detector.predict(["ok see you then", scams[30]]).tolist() == [0, 1]


def test_the_campaign_in_an_unlabelled_sample_sets_no_threshold(teach, scams, spam_filter):
    detector = teach(scams[:20], clean=spam_filter.ham + scams[20:36])
    assert detector.lessons_.history[-1]["taken_as_bad"] >= 16
    assert detector.predict(scams[36:]).all()


def test_a_result_that_breaks_the_rate_is_refused(teach, scams, spam_filter):
    clean = [scams[30]] * 40 + spam_filter.ham
    with pytest.raises(InputError, match=r"break the false-alarm rate.* its row 1:"):
        teach(scams[:20], clean=clean, clean_labels=["ham"] * len(clean))


def test_bad_input_is_refused(teach, spam_detector, spam_filter):
    for labels, message in (([None], "has a label"), (["eggs"], "unknown label"), ([], "1 texts but 0")):
        with pytest.raises(InputError, match=message):
            spam_detector.learn(["Hello"], labels, clean=spam_filter.ham)
    with pytest.raises(InputError, match="needs at least 19 clean texts"):
        teach(["Hello"], clean=["See you"] * 50)
    with pytest.raises(InputError, match="only an AdversarialDetector"):
        teach(["Hello"], detector=FGWSDetector(spam_filter.model).fit(spam_filter.ham))


def test_like_carries_settings_and_lessons_to_a_retrained_model(teach, scams, spam_filter):
    sample, train, labels = spam_filter.ham + spam_filter.spam, spam_filter.train, spam_filter.train_labels
    options = {"fpr": {"ham": 0.1}, "allow": ["zorp"], "seed": 3, "max_queries": 0, "train": train}
    old = teach(
        scams[:20], [ODD], detector=calibrate(as_model(spam_filter.model, threshold=0.6), sample, **options)
    )
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=20)).fit(train[5:], labels[5:])
    with pytest.warns(UserWarning, match="calibrated with train"):
        new = calibrate(model, sample, like=old, fpr=0.05)
    assert (new.fpr, new.allow, new.random_state, new.model_.threshold) == (
        {"ham": 0.05},
        ["zorp"],
        3,
        old.model_.threshold,
    )
    assert new.report_["queries"]["attacks"] == 0
    assert new.lessons_.history == old.lessons_.history
    assert new.predict([ODD, *scams]).tolist() == [0] + [1] * len(scams)


def _labels(texts):
    return [[0.9 if word in text else 0.1 for word in ("prize", "idiot")] for text in texts]


def _topics(texts):
    return [[0.1, 0.8, 0.1] if "prize" in str(text) else [0.8, 0.1, 0.1] for text in texts]


@pytest.mark.parametrize(
    ("model", "options", "bad", "honest", "shape"),
    [
        (
            as_model(_labels, classes=["spam", "rude"], multi_label=True),
            {"fpr": {"spam": 0.05}},
            ["spam"],
            [],
            str,
        ),
        (as_model(_topics, classes=["a", "b", "c"]), {"fpr": {"a": 0.05}}, "c", "a", str),
        (as_model(_topics, classes=["a", "b", "c"]), {}, "c", "a", lambda text: ("It is so.", text)),
        (_topics, {"language": "auto"}, 2, 0, str),
    ],
    ids=["multi-label", "three classes", "pairs with no guard", "mixed languages"],
)
def test_other_set_ups(model, options, bad, honest, shape, scams, spam_filter):
    clean, texts = (list(map(shape, own)) for own in (spam_filter.ham, ["xqzt vbnk wrtp lkjh", *scams[:25]]))
    detector = AdversarialDetector(model, **options).fit(clean)
    taught = detector.learn(texts[:21], [honest] + [bad] * 20, clean=clean)
    assert taught.predict(texts).tolist() == [0] + [1] * 25
    assert reasons(taught, texts[:3]) == [None, "reported", "reported"]


@pytest.mark.parametrize("release", ["4cff8d3", "ef7be17"])
@pytest.mark.filterwarnings("ignore:.*fitted by an earlier release")
def test_a_detector_of_an_earlier_format_learns(release, review_sample, scams, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "released")
    from released_models import FIXTURES, review_model

    old = load(FIXTURES / release / "saved/combined", model=review_model)
    texts = ["A wondreful, s.u.b.t.l.e and ch4rming pic", *scams[:20]]
    answers = [one.prediction for one in old.inspect(texts)]
    others = [next(label for label in old.model_.classes if label != own) for own in answers]
    taught = old.learn(texts, answers[:1] + others[1:], clean=review_sample.texts)
    assert taught.predict(texts).tolist() == [0] + [1] * 20


def test_the_digests_that_saved_detectors_hold():
    assert digests([""]).tobytes().hex() == "e4a6a0577479b2b4"  # BLAKE2b-64
    assert exact_keys([("'=a  b", "c")]) == digests(["=a b\nc"])
    assert loose_keys(["One, TWO thr\u200bee four!"]) == digests(["\tone two three four"])
    assert loose_keys([f"one two three four{HIDDEN}"]) != digests(["\tone two three four"])


@given(st.text(), st.text(st.characters(categories=["L", "N", "S", "P"], exclude_characters="'"), min_size=4))
def test_nothing_can_be_added_to_a_cleared_row(text, payload):
    assert exact_keys([text])[0] not in exact_keys([text + payload, payload + text])
