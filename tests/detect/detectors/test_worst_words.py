"""Strings that hold a filter's worst words, or lie one slip from them."""

import pytest

from fgws_detect import AdversarialDetector, GuardedClassifier, TextNormalizer

WORST = ("idiot", "moron", "twit")
PLACES = ("park", "station", "market", "office", "beach", "library", "harbour", "school")


def abuse(texts):
    return [0.95 if set(WORST) & set(text.lower().split()) else 0.05 for text in texts]


@pytest.fixture(scope="module")
def detector():
    clean = [f"See you at the {place} at {hour}" for place in PLACES for hour in range(12)]
    train = [f"{word} in the {place}" for word in (*WORST, "Lunch", "Meet me") for place in PLACES]
    return AdversarialDetector(abuse, fpr={0: 0.05}, train=train).fit(clean)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("bigIDIOTthere", "big idiot there"),
        ("xqzTWITkk", "xqz twit kk"),
        ("yellowMORONtomorrow", "yellow moron tomorrow"),
        ("it'sMORONtime", "it's moron time"),
        ("nextmoronhere", "next moron here"),
        ("qidiot", "idiot"),
        ("zmoron", "moron"),
        ("xtwitx", "x twit x"),
        ("moronzz", "moron zz"),
        ("id - iot", "idiot"),
        ("mo, r, on", "moron"),
        ("tw * t", "twit"),
    ],
)
def test_it_is_stopped_and_named_and_not_rewritten(detector, written, read):
    (verdict,) = GuardedClassifier(detector=detector).inspect([text := f"See you at the park {written}"])
    assert (verdict.label, verdict.verdict, verdict.text) == (1, "review", text)
    assert verdict.inspection.reason == "disguise"
    assert (written, read, "reading") in [
        (s.word, s.replacement, s.kind) for s in verdict.inspection.suspects
    ]


@pytest.mark.parametrize(
    "word",
    [
        "Moronta",
        "Twitwell",
        "oxymoron",
        "idiotype",
        "twitter",
        "Qidiot",
        "twith",
        "mo ron",
        "mor`n",
        "id, I ought",
    ],
)
def test_names_real_words_and_slips_of_commoner_words_are_not_read_so(detector, word):
    found, domain = detector._evidence([f"See you at the park {word}"]), detector.domain_
    entries = domain.vocabulary.entries(found.batch.words)
    assert domain.worst_words.readings(found.texts, found.batch, entries) == {}


@pytest.mark.parametrize("gap", ["  ", "\t", "\n", "\r\n", "\xa0", "-\n", " - ", ". ", " / ", " \U0001f525 "])
def test_any_gap_inside_a_word_is_seen_through(gap, detector):
    text = "Cl|aim your fr|ee ca|sh pr|ize to|day".replace("|", gap)
    assert TextNormalizer().transform([text]) == ["Claim your free cash prize today"]
    assert GuardedClassifier(detector=detector).predict([f"See you at the park id{gap}iot"]) == [1]


def test_a_harmful_word_in_disguise_counts_once_and_by_the_root_of_a_long_text(spam_detector, spam_filter):
    (check,) = (one for one in spam_detector.score_.checks if one.name == "disguised_harm")
    ends = ("pr1ze", "pr1ze" + " home" * 44, "pr1ze" + " home" * 194, "pr1ze pr1ze", "prize", "dinn3r")
    found = spam_detector._evidence([f"see you at dinner tonight {end}" for end in ends])
    alone, of_50_words, of_200_words, twice, plain, harmless = check.measure(found)["gain"]
    assert alone == of_50_words == 2 * of_200_words == twice > 1
    assert plain == harmless == 0


def test_words_that_are_only_run_together_are_no_disguised_harm(spam_detector):
    (check,) = (one for one in spam_detector.score_.checks if one.name == "disguised_harm")
    found = spam_detector._evidence(["see you at dinner myPRIZEthere"])
    assert [edit.replacement for edit in found.corrections[0]] == ["my prize there"]
    assert check.measure(found)["gain"] == [0]
