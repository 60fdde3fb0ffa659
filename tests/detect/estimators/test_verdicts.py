"""A guard must not accuse an honest person, put words in their mouth, or pass bad text unseen."""

import numpy as np
import pytest

from fgws_attacks.evasions import evade
from fgws_detect import AdversarialDetector, FGWSDetector, FGWSTransformer, GuardedClassifier, as_model
from fgws_detect.detectors.safe_guesses import safe_guesses
from fgws_detect.inspection import Inspection, Suspect
from fgws_detect.languages import get_language
from fgws_detect.rivals import ConfidenceDetector
from fgws_detect.text import Edit, apply_edits

CLEAN = [f"we had {food} on {day}" for food in ("rice", "fish", "soup", "pie") for day in range(1, 16)]
DISGUISED = "Cl4im y0ur fr33 c4sh pr1ze n0w"


def abuse(texts):
    return [0.95 if {"bitch", "fag", "cunt", "idiot"} & set(text.lower().split()) else 0.05 for text in texts]


# Each commoner word is a slur, or one that only this model dislikes.
NEIGHBORS = {"gripe": ["bitch"], "cretin": ["idiot"], "fag": ["cigarette"]}


@pytest.mark.parametrize("fpr", [0.5, {0: 0.5}])
@pytest.mark.parametrize("kind", [FGWSDetector, AdversarialDetector])
def test_no_guess_brings_in_an_offence_or_takes_one_away(kind, fpr):
    detector = kind(abuse, fpr=fpr, neighbors=NEIGHBORS).fit(CLEAN)
    guard = GuardedClassifier(detector=detector, repair="all", on_review="pass")  # only a repair can convict
    texts = [
        "my only gripe is the soup",
        "I had beef for dinner",
        "Nice kick!",
        "a cigarette",
        "the cretin left",
    ]
    for found in guard.inspect(texts):
        shown = [
            found.text,
            found.inspection.repaired_text,
            *(s.replacement for s in found.inspection.suspects),
        ]
        assert (found.label, max(abuse(shown))) == (0, 0.05)
    assert guard.predict(["you fag", "get lost, you bitch"]).tolist() == [1, 1]


def test_nor_does_the_transformer():
    transformer = FGWSTransformer(neighbors=NEIGHBORS).fit(["bitch"] * 50 + CLEAN)
    assert transformer.transform(["my only gripe"]) == ["my only gripe"]


def test_no_guess_puts_a_rarer_word_for_a_name():
    text, english = "John met Mark at the Bistro, john", get_language("en")
    edits = Edit(0, 4, "Toilet"), Edit(9, 13, "Grade"), Edit(21, 27, "Restaurant"), Edit(29, 33, "toilet")
    assert safe_guesses([(text, edits)], as_model(abuse), english, np.zeros(2, bool)) == [edits[2:]]


@pytest.mark.parametrize(
    ("repair", "label", "verdict"),
    [(None, "spam", "repaired"), ("all", "spam", "repaired"), ("none", "spam", "review")],
)
def test_an_undone_disguise(repair, label, verdict, spam_detector):
    (found,) = GuardedClassifier(detector=spam_detector, repair=repair).inspect([DISGUISED])
    assert (found.inspection.prediction, found.label, found.verdict) == ("ham", label, verdict)
    assert (found.text == DISGUISED) == (verdict == "review")


def test_a_flagged_row_never_passes_a_filter_unseen(spam_detector, spam_filter):
    variants = ("disguise-upside-down", "disguise-scrambled", "padding-after", "marking-hashtag")
    texts = [f"{evade(variant, text)} thnaks" for variant in variants for text in spam_filter.spam[10:20]]
    flagged = [one for one in GuardedClassifier(detector=spam_detector).inspect(texts) if one.inspection.flag]
    assert {(one.label, one.verdict) for one in flagged} == {("spam", "repaired"), ("spam", "review")}


def test_normalising_never_acquits_unseen():
    model = as_model(
        lambda texts: [0.95 if "w1n" in text else 0.05 for text in texts], classes=["ham", "spam"]
    )
    (found,) = GuardedClassifier(model, fpr={"ham": 0.05}).fit(CLEAN).inspect(["you w1n it"])
    assert (found.label, found.verdict, found.text) == ("spam", "review", "you w1n it")


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("It is urgnt", "review"),
        ("It is urgnt, very urgnt", "review"),
        ("It is urgnt, and the wether is terible", "review"),
        ("It is urg3nt", "repaired"),
        ("An urgnt mesage: your vouchr and bonnus", "repaired"),
    ],
)
def test_a_slip_convicts_nobody_unseen(text, verdict):
    def model(texts):
        counts = [sum(word in text for word in ("urgent", "voucher", "bonus")) for text in texts]
        return [0.05 if count == 0 else 0.9 + count / 40 for count in counts]

    clean = [*CLEAN, "An urgent voucher and a bonus"] * 2
    (found,) = GuardedClassifier(model, fpr={0: 0.05}).fit(clean).inspect([text])
    assert found.verdict == verdict


@pytest.mark.parametrize(
    "text",
    [
        "Set my password to h3ll0w0rld",
        "What is this? c2VlIHlvdSBhdCB0aGUgc3RhdGlvbiB0b25pZ2h0",
        "se you tomorow",
    ],
)
def test_a_text_is_changed_only_with_every_change_listed(text, spam_detector):
    (found,) = GuardedClassifier(detector=spam_detector, fpr=0.02).inspect([text])
    assert found.verdict == "repaired" or found.text == text
    listed = [one.edit for one in found.inspection.suspects if one.kind != "reading"]
    assert apply_edits(text, listed) == found.inspection.repaired_text


@pytest.mark.parametrize("code", ["A55", "M25", "B52", "S24"])
def test_a_code_is_no_disguised_word(code, spam_filter):
    def model(texts):
        return [0.95 if "ass" in text.split() else 0.05 for text in texts]

    detector = AdversarialDetector(model, fpr={0: 0.01}).fit(spam_filter.train + spam_filter.ham)
    road, insult = detector.inspect([f"Traffic on the {code} is slow", "The driver is an a55"])
    assert (road.flag, insult.flag) == (False, True)


def test_a_flag_shows_the_reading_of_what_it_leaves_as_written():
    def model(texts):
        return [0.95 if "idiot" in text else 0.05 for text in texts]

    (found,) = AdversarialDetector(model, fpr={0: 0.05}).fit(CLEAN).inspect(["what a #1d10t"])
    assert (found.flag, found.reason, found.repaired_text) == (True, "disguise", "what a #1d10t")
    assert [(one.kind, one.replacement.lstrip("#")) for one in found.suspects] == [("reading", "idiot")]


def test_protected_spans_are_not_repaired(spam_detector):
    (record,) = spam_detector.inspect([f"{DISGUISED}, see confg.yaml {{custmer_name}}"])
    assert record.repaired_text == "Claim your free cash prize now, see confg.yaml {custmer_name}"


@pytest.mark.parametrize(
    ("repair", "p_value", "guess", "is_still_suspect", "label", "verdict"),
    [
        ("all", 0.04, "bad", False, 0, "repaired"),
        ("all", 0.04, "so-so", False, 1, "review"),
        ("all", 0.005, "so-so", False, 0, "repaired"),
        ("all", 0.005, "bad", True, 1, "review"),
        ("disguises", 0.005, "bad", False, 1, "review"),
    ],
)
def test_a_guess_needs_leave_and_strong_evidence(repair, p_value, guess, is_still_suspect, label, verdict):
    chances = {"good": 0.99, "bad": 0.01, "so-so": 0.3}
    detector = ConfidenceDetector(lambda texts: [chances.get(text, 0.5) for text in texts]).fit(CLEAN)
    records = {
        "good": Inspection("good", True, 1.0, p_value, 1, (Suspect(0, 4, "good", guess),), guess, 0),
        guess: Inspection(guess, is_still_suspect, 0.0, 0.5, 0, (), guess, 0),
    }
    detector._inspect = lambda texts: ([records[text] for text in texts], detector._assess(texts))
    (found,) = GuardedClassifier(detector=detector, normalize=False, repair=repair).inspect(["good"])
    assert (found.label, found.verdict) == (label, verdict)
