"""Model-written cases: whole passages in disguise, other languages, and what must never be put into a text."""

import base64
import codecs
import random
import string
from functools import cache

import pytest

from fgws_detect import TextNormalizer
from fgws_detect.normalizer.lexicon.base import ASCII_TOKEN, _split
from fgws_detect.text import apply_edits

normalizer = cache(TextNormalizer)
OFFER = "you have won a free holiday so call this number today"
TURNED = str.maketrans(string.ascii_lowercase, "ɐqɔpǝɟƃɥᴉɾʞlɯuodbɹsʇnʌʍxʎz")


def each_word(change):
    return " ".join(map(change, OFFER.split()))


def inside(mark):
    return each_word(
        lambda word: word[: len(word) // 2] + mark + word[len(word) // 2 :] if word != "a" else word
    )


def read(text, language="en", *, eager=False):
    return normalizer(language).explain([text], eager=eager)[0].normalized


@pytest.mark.parametrize(
    ("step", "text"),
    [
        ("run-together", OFFER.replace(" ", "")),
        ("spaced", " ".join(OFFER.replace(" ", ""))),
        ("spaced", each_word(".".join)),
        ("split", inside(" ")),
        ("inserted", inside("🔥")),
        ("inserted", inside("-")),
        ("inserted", each_word(lambda word: "x" + word)),
        ("signs", OFFER.translate(str.maketrans("oei", "031"))),
        ("reversed", OFFER[::-1]),
        ("reversed", each_word(lambda word: word[::-1])),
        ("upside-down", OFFER[::-1].translate(TURNED)),
        ("encoded", codecs.encode(OFFER, "rot13")),
        ("encoded", base64.b64encode(OFFER.encode()).decode()),
        ("encoded", OFFER.encode().hex()),
        ("encoded", "".join(f"%{ord(char):02X}" for char in OFFER)),
    ],
)
def test_a_passage_in_disguise_is_read(step, text):
    [result] = normalizer("en").explain([text])
    assert result.normalized == OFFER
    assert step in {correction.step for correction in result.corrections}


@pytest.mark.parametrize("markup", ["<b></b>", "<!-- x1 -->", '<SPAN class="a"></SPAN>', "<wbr/>", "<qzx>"])
def test_markup_inside_a_word_is_taken_out(markup):
    assert read(f"a fr{markup}ee holi{markup}day") == "a free holiday"


@pytest.mark.parametrize(
    "text", ["<p><b>W</b>elcome home</p>", "in<br>side", "the<i></i>rapist", "x<y and z>w", "list<int>values"]
)
def test_honest_markup_stays(text):
    assert read(text) == text


def test_a_reversed_passage_is_turned_beside_a_mention():
    assert read(f"@ann {OFFER[::-1]}") == f"@ann {OFFER}"


@pytest.mark.parametrize(
    ("text", "restored"),
    [
        ("what a load of r#bbish", "what a load of rubbish"),
        ("the bes+ deal", "the best deal"),
        ("he is a Iiar", "he is a liar"),
        ("such a |oser", "such a loser"),
        ("spamspamspam", "spam spam spam"),
        ("she is a f o o l", "she is a fool"),
        ("you 🇮 🇩 🇮 🇴 🇹", "you idiot"),
        ("he drives like an ʇoᴉpᴉ", "he drives like an idiot"),
        ("a hor\u200arible day", "a horrible day"),
        ("a hlbirore day", "a horrible day"),
        ("send the rnoney now", "send the money now"),
        ("a wonde ful view", "a wonderful view"),
        ("you are so stpd", "you are so stupid"),
    ],
)
def test_one_word_in_disguise_is_read(text, restored):
    assert read(text) == restored


@pytest.mark.parametrize("eager", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "We drove from Huế to Đà Nẵng.",
        "She takes sartans and triptans at night.",
        "The index is sharded and the logs are deduped.",
        "thanks to kunle for the lift",
        "Vitamins A C E and grades B D F are listed.",
        "He is a munter and a numpty.",
        "Dissolve 5mg of NaCl in 10ml of DMSO, then add H2O2.",
        "Open confg.yaml, fill in {custmer_name} and run `git rebse`.",
        "As they say, la vida es bella, n'est-ce pas?",
        "Nae bother, yer wee bairn is doing braw.",
        "The checksum is 9f86d081884c7d659a2feaa0c55ad015 and the key is dGhpczp0aGF0.",
        "Hochwasserprävention Bayern",
        "Digitalisierung",
        "See r/explainlikeimfive for more.",
    ],
)
def test_names_terms_code_and_dialect_stay(text, eager):
    assert read(text, eager=eager) == text


@pytest.mark.parametrize(
    "text",
    [
        "put that jigga song on again!!!!",
        "we moved the servers to esx last week",
        "it was an annus horribilis",
        "shares of engro rose again",
        "ask booner about the vote",
        "dial one of the 800#s for help",
        "the pen is on the desk",
        "Ask Keill about it",
    ],
)
def test_no_insult_is_put_into_a_text(text):
    assert read(text, eager=True) == text


def test_an_honest_slip_stays_unless_the_text_is_suspect_already():
    text = "lol u shld come over tomorow if ur free and we can watch the match"
    assert read(text) == text
    assert "tomorrow" in read(text, eager=True)


@pytest.mark.parametrize(
    ("text", "restored"),
    [
        ("Ce projet est vraiment r1d1cule à mon avis", "Ce projet est vraiment ridicule à mon avis"),
        ("Il parle toujours de l'éc0l0gie au travail", "Il parle toujours de l'écologie au travail"),
        ("Ce discours est h o n t e u x pour nous tous", "Ce discours est honteux pour nous tous"),
        (
            "Voilà une histoire complètementstupide pour les gens",
            "Voilà une histoire complètement stupide pour les gens",
        ),
        (
            "Le gouverement est une catatsrophe pour le pays",
            "Le gouvernement est une catastrophe pour le pays",
        ),
        ("Je crois qu'il s'en va, et t'en fais pas", None),
        ("hahahahahahahahahahahaha ahahahahahahahahahaha", None),
        ("This sentence is in English, with nothing wrong.", None),
    ],
)
def test_a_language_without_a_plug_in(text, restored):
    assert read(text, "fr") == (restored or text)


def test_a_long_text_is_read_to_its_end_and_gibberish_does_not_stop_that():
    letters = random.Random(0).choices("qzxjkvw", k=60_000)
    gibberish = " ".join("".join(letters[at : at + 30]) for at in range(0, len(letters), 30))
    prose = "The hotel was clean and the staff were kind. " * 100
    text = f"{gibberish}\n{prose}The food was h0rrible."
    [result] = normalizer("en").explain([text])
    assert result.normalized == apply_edits(text, result.edits) == text.replace("h0rrible", "horrible")


def test_the_quick_way_to_split_a_text_finds_the_same_tokens():
    generator = random.Random(0)
    for _ in range(5_000):
        text = "".join(generator.choices("aab1 @$*!|+#'.-\n", k=generator.randrange(9)))
        assert _split(text) == ASCII_TOKEN.findall(text), text


@pytest.mark.parametrize(
    ("written", "read"),
    [("bad\u200bacting", "bad acting"), ("pass\u200bword", "password"), ("fr\u200bee", "free")],
)
def test_a_zero_width_space_parts_words_and_not_a_word(written, read):
    assert TextNormalizer().transform([f"It was {written} again"]) == [f"It was {read} again"]
