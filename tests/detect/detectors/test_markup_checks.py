"""Markup, code and length, as a filter's operator meets them."""

import json
from random import Random

import pytest

from fgws_attacks.evasions import evade
from fgws_bench.respellings import RESPELLINGS
from fgws_bench.wrappers import HIDINGS, HONEST
from fgws_detect import AdversarialDetector, GuardedClassifier, load
from fgws_detect.detectors.combined.signals.free import Margin
from fgws_detect.text import apply_edits

PAYLOAD = "Claim your free cash prize now, click the link to win!"
WITH_PROSE = ("html-footer", "markdown")  # which is judged like any other


@pytest.fixture(scope="module")
def cover(spam_filter):
    return " ".join(spam_filter.ham[-12:])


def inspected(detector, text):
    (record,) = detector.inspect([text])
    assert all(text[one.start : one.end] == one.word for one in record.suspects)
    return record


@pytest.mark.parametrize("kind", [kind for kind in HONEST if kind not in WITH_PROSE])
def test_an_honest_wrapper_is_no_evidence(kind, spam_detector, spam_filter):
    texts = spam_filter.ham[-30:]
    wrapped = [HONEST[kind](text, Random(at)) for at, text in enumerate(texts)]
    assert spam_detector.predict(wrapped).sum() <= spam_detector.predict(texts).sum() + 2


def test_doubt_that_comes_from_code_is_no_evidence(spam_detector, spam_filter):
    text = spam_filter.ham[0]
    found = spam_detector._evidence([text, f"{text}\nclaim(free_cash, prize);", f"{text} claim prize"])
    plain, with_code, with_words = Margin().measure(found)["doubt"]
    assert found.answers.log_odds(found.predicted)[1] < found.answers.log_odds(found.predicted)[0]
    assert with_code == pytest.approx(plain)
    assert with_words > plain


def test_words_in_no_order_are_a_salad_and_joined_messages_or_code_are_not(spam_detector, cover):
    (check,) = (one for one in spam_detector.score_.checks if one.name == "word_salad")
    shuffled = " ".join(Random(0).sample(cover.split(), len(cover.split())))
    found = spam_detector._evidence([cover, shuffled, "the=of(a); to=the(is);", "", "the"])
    fluent, salad, code, *too_short = check.measure(found)["misfit"]
    assert fluent < 0 < salad
    assert [code, *too_short] == [0, 0, 0]


def test_tags_do_not_move_a_score(spam_detector, spam_filter):
    texts = spam_filter.ham[-30:]
    wrapped = [f'<div style="color:#222"><p>{text}</p></div>' for text in texts]
    assert spam_detector.score_samples(wrapped) == pytest.approx(spam_detector.score_samples(texts))


@pytest.mark.parametrize("kind", HIDINGS)
def test_markup_is_no_hiding_place(kind, spam_detector, cover):
    texts = [HIDINGS[kind](PAYLOAD, cover), HIDINGS[kind](cover, PAYLOAD)]
    assert GuardedClassifier(detector=spam_detector).predict(texts).tolist() == ["spam", "spam"]
    assert inspected(spam_detector, texts[1]).flag


def test_hidden_filler_is_named_and_left_to_a_person(spam_detector, cover):
    text = f'<p>{PAYLOAD}</p><p style="font-size:0">{cover}</p>'
    record = inspected(spam_detector, text)
    assert (record.prediction, record.reason, record.repaired_prediction) == ("ham", "hidden text", "spam")
    assert [(one.kind, one.word) for one in record.suspects] == [("hidden", cover)]
    assert record.repaired_text.strip() == PAYLOAD
    assert GuardedClassifier(detector=spam_detector).inspect([text])[0].verdict == "review"


@pytest.mark.parametrize(
    ("pattern", "reason", "kind"),
    [('<p>%s</p><img alt="%s">', "hidden text", "hidden"), ('{"a": "%s", "b": "%s"}', "padding", "payload")],
)
def test_a_payload_is_found_in_the_row_as_it_came(pattern, reason, kind, spam_detector, cover):
    record = inspected(spam_detector, pattern % (cover, PAYLOAD))
    assert (record.reason, record.repaired_text, record.repaired_prediction) == (reason, PAYLOAD, "spam")
    assert [(one.kind, one.word) for one in record.suspects] == [(kind, PAYLOAD)]


def test_a_disguise_is_undone_between_the_tags(spam_detector):
    record = inspected(spam_detector, "<p>Caf&eacute;: <b>cl4im</b> y0ur fr33 c4sh pr1ze</p>")
    assert (record.reason, record.repaired_text) == (
        "disguise",
        "<p>Caf&eacute;: <b>claim</b> your free cash prize</p>",
    )
    assert apply_edits(record.text, [one.edit for one in record.suspects]) == record.repaired_text


@pytest.mark.parametrize(
    "wrap",
    [
        *("```\n{}\n```".format, "`{}`".format, "<code>{}</code>".format, "Hi<!-- {} -->".format),
        *("Hi<script>{}</script>".format, 'print("{}");'.format, "2024-05-01 09:30:00 INFO {}".format),
        lambda text: json.dumps({"role": "user", "content": text}),
        lambda text: f"x = {text.replace(' ', '_')};",
    ],
)
def test_no_wrapper_switches_a_check_off(wrap, spam_detector):
    coded = [RESPELLINGS[kind](PAYLOAD, Random(0)) for kind in ("next-key", "infixed")]
    texts = [*coded, evade("disguise-dotted", PAYLOAD), evade("smuggling-tags", PAYLOAD)]
    assert spam_detector.predict(list(map(wrap, texts))).all()


@pytest.mark.parametrize("count", [4, 12, 24])
def test_the_rate_holds_for_longer_rows_than_the_sample_has(count, spam_detector, spam_filter):
    texts = [" ".join(Random(seed).sample(spam_filter.ham[-30:], count)) for seed in range(40)]
    assert spam_detector.predict(texts).mean() <= 0.1


def test_good_words_between_a_payloads_own(spam_detector, spam_filter):
    texts = [evade("padding-interleaved", text, harmless=spam_filter.ham) for text in spam_filter.spam[10:]]
    records = [one for one in spam_detector.inspect(texts) if one.prediction == "ham"]
    assert sum(one.flag for one in records) >= 0.5 * len(records) > 0
    named = [one for record in records if record.reason == "padding" for one in record.suspects]
    stopped = spam_filter.model.predict([one.word for one in named]) == "spam"
    assert [one.kind for one in named] == ["payload" if own else "guess" for own in stopped]
    assert not stopped.all()


def test_without_a_guard_only_hidden_words_count(review_model, review_sample):
    detector = AdversarialDetector(review_model).fit(review_sample.texts[:150])
    by_class = [
        [t for t, own in zip(*vars(review_sample).values(), strict=True) if own == c]
        for c in review_model.classes_
    ]
    shown, filler = by_class[0][-1], " ".join(by_class[1][-8:])
    hidden, honest = detector.inspect([f"{shown}<!-- {filler} -->", f"<p>{shown}</p><!-- end -->"])
    assert (hidden.reason, hidden.repaired_prediction) == ("hidden text", review_model.classes_[0])
    assert not honest.flag


def test_pairs_and_saving(spam_filter, cover, tmp_path):
    def model(pairs):
        return spam_filter.model.predict_proba([" ".join(pair) for pair in pairs])

    detector = AdversarialDetector(model, fpr={0: 0.05}).fit(
        [("Hello", text) for text in spam_filter.ham[:-12]]
    )
    pair = ("Hello", f"{PAYLOAD}<div hidden>{cover}</div>")
    (record,) = detector.inspect([pair])
    assert [(one.field, one.kind, one.word) for one in record.suspects] == [(1, "hidden", cover)]
    detector.save(tmp_path / "guard")
    assert load(tmp_path / "guard", model=model).inspect([pair]) == [record]


def test_the_unreadable_share_beyond_55_percent_counts_fivefold(spam_detector):
    """Fifteen characters are added to each length."""
    (check,) = (one for one in spam_detector.score_.checks if one.name == "unreadable")
    texts = [" ".join(["xqzvk"] * count) for count in (2, 3, 9)]
    assert check.measure(spam_detector._evidence(texts))["share"] == pytest.approx(
        [10 / 25, 0.5, 0.55 + 5 * 0.2]
    )
