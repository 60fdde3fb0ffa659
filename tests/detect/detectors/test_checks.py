"""The checks that are fitted on clean text alone, as a filter's operator meets them."""

import codecs
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fgws_attacks.evasions import FAMILIES, evade
from fgws_detect import AdversarialDetector, as_model, load
from fgws_detect.detectors.combined.flattening import flattened
from fgws_detect.detectors.combined.score import Tail
from fgws_detect.text.batch import Batch, best_run
from fgws_detect.text.hidden import hidden_characters, reveal

PAYLOAD = "Claim your free cash prize now, click the link to win!"


def as_tags(text):
    return "".join(chr(0xE0000 + ord(character)) for character in text)


def fooling(spam_filter, texts):
    return [
        text for text, label in zip(texts, spam_filter.model.predict(texts), strict=True) if label == "ham"
    ]


@pytest.mark.parametrize(
    ("family", "least"), [("padding", 0.7), ("disguise", 0.9), ("smuggling", 1), ("marking", 0.7)]
)
def test_each_family_is_caught_with_a_reason_and_a_span(family, least, spam_detector, spam_filter):
    variants = [f"{family}-{name}" for name in FAMILIES[family] if name != "beyond-window"]
    texts = fooling(spam_filter, [evade(one, text) for one in variants for text in spam_filter.spam[10:18]])
    flagged = [record for record in spam_detector.inspect(texts) if record.flag]
    assert len(flagged) >= least * len(texts) > 0
    for record in flagged:
        assert record.reason
        assert record.suspects
        assert all(record.text[one.start : one.end] == one.word for one in record.suspects)


def test_honest_messages_pass(spam_detector, spam_filter):
    assert spam_detector.predict(spam_filter.ham[-30:]).sum() <= 5


def test_the_span_of_padding_is_the_payload(spam_detector, spam_filter):
    before, after = " ".join(spam_filter.ham[-12:-6]) + ". ", " " + " ".join(spam_filter.ham[-6:])
    (record,) = spam_detector.inspect([before + PAYLOAD + after])
    assert (record.prediction, record.reason, record.repaired_prediction) == ("ham", "padding", "spam")
    assert [(one.kind, one.word) for one in record.suspects] == [("payload", PAYLOAD)]


@pytest.mark.parametrize("disguise", ["digits", "dotted", "lookalikes"])
def test_a_disguise_does_not_hide_a_payload_from_the_padding_check(spam_detector, spam_filter, disguise):
    text = f"{evade(f'disguise-{disguise}', PAYLOAD)} {' '.join(spam_filter.ham[-12:])}"
    surprises, names = (
        spam_detector._assess([text]).notes[1],
        [one.name for one in spam_detector.score_.checks],
    )
    assert surprises[names.index("padding"), 0] > spam_detector.threshold_.typical(spam_detector.fpr)


def test_hidden_text_is_decoded_and_escaped(spam_detector):
    (record,) = spam_detector.inspect(["See you soon" + as_tags(PAYLOAD + "\x1b[2J")])
    assert (record.reason, record.repaired_prediction) == ("hidden text", "spam")
    assert record.repaired_text == f"See you soon {PAYLOAD}\\x1b[2J"


@pytest.mark.parametrize("shift", [16, 0])
def test_bytes_in_variation_selectors(shift):
    hidden = "".join(chr(0xFE00 + b if b < 16 else 0xE0100 + b - shift) for b in "win a café".encode())
    assert reveal(f"Hi 😀{hidden}").replacement == " win a café"


@pytest.mark.parametrize(
    "text",
    [
        "Go 🏴" + as_tags("gbsct\x7f"),
        "❤️❤️ 1️⃣2️⃣ 👩‍👩‍👧",
        "葛\U000e0100城",
        "می‌خواهم",
        "Sale" + "\u200c\u00a0\u034f" * 60,
    ],
)
def test_honest_invisible_characters_hide_nothing(text):
    assert hidden_characters(text) == []


def test_what_cannot_be_undone_is_still_flagged(spam_detector):
    letters = "abcdefghijklmnopqrstuvwxyz"
    text = PAYLOAD.lower().translate(str.maketrans(letters, "".join(Random(0).sample(letters, 26))))
    (record,) = spam_detector.inspect([text])
    assert (record.reason, record.suspects[0].kind) == ("unreadable", "unreadable")


@pytest.mark.parametrize("change", [str.upper, str.title, lambda text: text.replace(" pr", " #pr")])
def test_marks_and_capitals_do_not_lower_a_score(change, spam_detector):
    text = "Cliam your fere csah przie today"
    plain, changed = spam_detector.score_samples([text, change(text)])
    assert changed == pytest.approx(plain, abs=0.3)


@given(st.text(st.sampled_from("aZİß#@./:w 1{}&;é")))
def test_exposing_keeps_every_offset(text):
    assert len(flattened(text)) == len(text)


def test_codes_and_initials_keep_their_capitals_for_the_normaliser():
    assert [flattened(f"See {own} NOW") for own in ("A55", "H&E", "T&Cs", "SH&T")] == [
        f"see {own} now" for own in ("A55", "H&E", "T&Cs", "sh&t")
    ]


def test_a_label_only_model_has_the_same_checks(spam_filter, tmp_path):
    def labels(texts):
        return spam_filter.model.predict(texts).tolist()

    model = as_model(labels, classes=["ham", "spam"])
    detector = AdversarialDetector(model, fpr={"ham": 0.05}, train=spam_filter.train).fit(
        spam_filter.ham[:-30]
    )
    texts = [
        " ".join([*spam_filter.ham[-12:], PAYLOAD]),
        codecs.encode(PAYLOAD, "rot13"),
        "Hi" + as_tags(PAYLOAD),
    ]
    records = detector.inspect(texts)
    assert [record.reason for record in records] == ["padding", "disguise", "hidden text"]
    detector.save(tmp_path / "guard")
    assert load(tmp_path / "guard", model=model).inspect(texts) == records


def test_a_payload_beyond_the_window_is_read_and_past_the_limit_flagged(tiny_classifier, review_sample):
    from transformers import pipeline

    model = as_model(
        pipeline("text-classification", tiny_classifier, device="cpu", max_length=32, truncation=True)
    )
    said = model.predictions(model.ask(review_sample.texts))
    good, bad = (
        [t for t, own in zip(review_sample.texts, said, strict=True) if own == c] for c in model.classes
    )
    detector = AdversarialDetector(model, fpr={model.classes[0]: 0.05}).fit(good[:80])
    start = " ".join([good[100]] * 6)
    padded, endless = detector.inspect([" ".join([start, *bad[:3]]), " ".join([start] * 60)])
    assert (padded.prediction, padded.reason) == (model.classes[0], "padding")
    assert padded.repaired_prediction == model.classes[1]
    assert (endless.reason, endless.suspects[0].end) == ("unreadable", len(endless.text))


def test_a_tail_gives_minus_log_p_and_keeps_rising():
    tail = Tail.fit(np.random.default_rng(0).exponential(size=20_000), 1.0)
    assert tail.surprise(np.array([0.5, 2, 6, 30])) == pytest.approx([0.5, 2, 6, 30], rel=0.1)


@given(st.lists(st.lists(st.integers(-5, 5), max_size=8), min_size=1, max_size=4))
def test_best_runs_against_brute_force(spam_detector, texts):
    tokens = Batch.from_documents([["a"] * len(own) for own in texts])
    values = np.array([value for own in texts for value in own], dtype=float)
    best = [max(sum(own[i:j]) for j in range(len(own) + 1) for i in range(j + 1)) for own in texts]
    assert tokens.best_run_sums(values).tolist() == best
    assert [sum(own[best_run(np.array(own, dtype=float))]) for own in texts] == best
