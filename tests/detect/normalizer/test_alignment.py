"""Model-written cases: any signs inside a word, and plain letters that could be a word or a name."""

import gzip
import json
import time
import unicodedata
from pathlib import Path
from random import Random
from string import ascii_uppercase

import pytest

from fgws_detect import TextNormalizer
from fgws_detect.languages import get_language
from fgws_detect.normalizer.alignment.edits import align, shipped_table
from fgws_detect.normalizer.lexicon.english import EnglishLexicon

NORMALIZER = TextNormalizer()


def read(text, normalizer=NORMALIZER, *, eager=False):
    return normalizer.explain([text], eager=eager)[0].normalized


@pytest.mark.parametrize(
    ("written", "word", "edits"),
    [
        ("wrold", "world", ["letters swapped"]),
        ("wrld", "world", ["vowel dropped"]),
        ("wooorld", "world", ["letter stretched"] * 2),
        ("w0r~ld", "world", ["look-alike", "sign inserted"]),
        ("wo🔥ld", "world", ["sign for a letter"]),
        ("myworld", "my world", ["space dropped"]),
    ],
)
def test_an_alignment_names_its_edits(written, word, edits):
    assert (
        list(align(written, word, EnglishLexicon(get_language("en")), shipped_table().costs["edits"]))
        == edits
    )


@pytest.mark.parametrize(
    "written",
    [
        *(
            "id1\ufe0f\u20e3ot",
            "idi\x0309,01ot",
            "id§4iot",
            "id&liot",
            "||i||||d||||i||||o||||t||",
            "id[i][/i]iot",
        ),
        *(
            "i**d**iot",
            "id~~i~~ot",
            "idi<span>o</span>t",
            "id&shy;iot",
            "ι∂ισт",
            "ɪᴅɪᴏᴛ",
            "id'iot",
            "id io t",
        ),
        *("idiot7", "__idiot", "idi()t", "idi⚽t", "id:fire:iot", "India Delta India Oscar Tango"),
    ],
)
def test_one_word_with_markup_or_signs_is_read(written):
    assert read(f"he is an {written} and we know it") == "he is an idiot and we know it"


def test_any_symbol_inside_a_word_or_for_a_letter_is_read():
    random = Random(0)
    symbols = [char for char in map(chr, range(0x2190, 0x2BFF)) if unicodedata.category(char) in ("So", "Sm")]
    for symbol in random.sample(symbols, 100):
        at = random.randrange(1, 5)
        written = "stupid"[:at] + symbol + "stupid"[at + random.randrange(2) :]
        assert read(f"what a {written} plan") == "what a stupid plan", written


@pytest.mark.parametrize(
    ("text", "restored"),
    [
        ("Cl ai m yo ur fr ee ho li da y to da y", "Claim your free holiday today"),
        ("PIease foIIow the Iinks", "Please follow the links"),
        ("se'nd yo'ur ba'nk det'ails to'day", "send your bank details today"),
    ],
)
def test_one_change_in_word_after_word_is_read(text, restored):
    assert read(text) == restored


@pytest.mark.parametrize(
    "text",
    [
        "a dull flim",
        "We store the vectors in Qdrant and query them with Trino.",
        "should we use polars or dask for this",
        "wat time u cmng tmrw",
        "Take the A55 and then the B5105.",
        "Adam, Mary, Henry and Tom came too.",
        "x \u200b = 1",
    ],
)
def test_what_could_be_honest_stays(text):
    assert read(text) == text


@pytest.mark.parametrize(
    "written",
    [
        "H&M",
        "A&E",
        "H&E",
        "W&Ps",
        "AT&T",
        "s/he",
        "w+o",
        "F-16s",
        "B-52s",
        "CU5",
        "FA8",
        "$A2.61",
        "(s)he",
        "(re)launch",
        "[W]hich",
    ],
)
def test_initials_codes_and_editors_brackets_stay(written):
    text = f"They asked about the {written} again today"
    assert read(text) == text


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Wir laden alle Schüler*innen morgen ein"),
        ("de", "Wir suchen eine Mitarbeiter:in für morgen"),
        ("fr", "Nous invitons les étudiant·e·s demain"),
    ],
)
def test_forms_for_both_genders_stay(language, text):
    assert read(text, TextNormalizer(language)) == text


def test_a_telephone_number_is_not_read_as_the_end_of_a_word():
    numbers = Random(0).sample(range(10**8, 10**9), 100)
    texts = [f"Merci de {verb}.+33{one}" for one in numbers for verb in ("rappeler", "m'aider")]
    assert list(TextNormalizer("fr").transform(texts)) == texts


def test_no_pair_of_initials_is_read_as_a_word():
    texts = [f"Ask the {a}&{b} people first" for a in ascii_uppercase for b in ascii_uppercase]
    assert list(TextNormalizer().transform(texts)) == texts


@pytest.mark.parametrize("dash", "\u2010\u2011\u2013\u2014")
def test_a_typographic_dash_is_read_as_a_hyphen_and_stays_as_it_is(dash):
    honest = f"The co{dash}op sent an e{dash}mail about a U{dash}turn."
    assert read(honest) == honest
    assert read(f"{honest} You stu{dash}pid m0ron.") == f"{honest} You stupid moron."


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("oh s h u t u p now", "oh shut up now"),
        ("see y o u t u b e now", "see youtube now"),
        ("you (id)iot", "you idiot"),
        ("you {id}iot", "you idiot"),
        ("you mor[on]", "you moron"),
        ("I'm a fan of f r e e stuff", "I'm a fan of free stuff"),
    ],
)
def test_spaced_phrases_and_brackets_are_read_whole(text, meant):
    assert read(text) == meant


def test_what_looks_like_an_amount_or_a_code_is_read_if_it_spells_a_word_worth_hiding():
    own = TextNormalizer(sensitive=["fee", "boss"])
    assert read("pay the fe€ to my b055 today", own, eager=True) == "pay the fee to my boss today"
    assert read("pay US$ 5 or 5€ for the b052", own, eager=True) == "pay US$ 5 or 5€ for the b052"
    assert read("pay the fe€ to my b055 today") == "pay the fe€ to my b055 today"


def test_the_words_worth_hiding_are_the_given_ones():
    own = TextNormalizer(sensitive=["mortgage"])
    assert read("lol u know the mortgge is due", own, eager=True) == "lol u know the mortgage is due"
    assert read("lol u know it is ridiculus", own, eager=True) == "lol u know it is ridiculus"
    assert read("lol u know it is ridiculus", eager=True) == "lol u know it is ridiculous"


def test_a_typesetter_s_soft_hyphens_are_no_evidence_and_others_are():
    typeset, cut = NORMALIZER.explain(["the an\xadnu\xadal re\xadport", "fr\xadee ca\xadsh"])
    assert (typeset.normalized, cut.normalized) == ("the annual report", "free cash")
    assert [{one.is_evidence for one in result.corrections} for result in (typeset, cut)] == [{False}, {True}]


def test_a_detector_reads_honest_forms_as_the_word_and_knows_its_model_s_words(spam_detector):
    entries = spam_detector.domain_.vocabulary.entries(["cafe\u0301", "café", "to\xadmor\xadrow", "tomorrow"])
    for name in ("zipf", "count", "unreadable", "unfamiliar"):
        assert entries[name][::2].tolist() == entries[name][1::2].tolist()
    assert "free" in spam_detector.normalizer_.sensitive
    assert "tomorrow" not in spam_detector.normalizer_.sensitive


def test_the_corrections_that_stored_detectors_rest_on_stay():
    pins = Path(__file__).parents[3] / "scripts/normalizer_pins.json.gz"
    for group in json.loads(gzip.decompress(pins.read_bytes())):
        normalizer = TextNormalizer(group["language"], vocabulary=group["vocabulary"])
        for text, wanted, eager in group["rows"]:
            [result] = normalizer.explain([text], eager=eager)
            assert sorted({one.replacement.lower() for one in result.corrections}) == wanted, text


@pytest.mark.parametrize("unit", ["a*", "s||", "<b>a", "ab ", "echo ", "a'", "&a"])
def test_time_grows_with_length_and_no_faster(unit):
    def seconds(times):
        start = time.process_time()
        read(unit * times)
        return time.process_time() - start

    assert seconds(300) * 30 + 0.5 > seconds(1_900)


@pytest.mark.parametrize(
    ("written", "insult"), [("Stuf", "stfu"), ("stuf", "stfu"), ("shifft", "shit"), ("cookk", "cock")]
)
def test_a_commoner_word_with_a_wrong_double_letter_becomes_no_insult(written, insult):
    (found,) = TextNormalizer().explain([f"I ate some Double {written} biscuits"], eager=True)
    assert insult not in found.normalized.lower()
