import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fgws_attacks import attack
from fgws_attacks.evasions import FAMILIES, VARIANTS, evade
from fgws_attacks.recipes import get_recipe
from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.text import apply_edits

SPAM = "Claim your free prize today"


def names(family):
    return [f"{family}-{name}" for name in FAMILIES[family]]


def share_of_spam_words(texts):
    return [min(0.99, 2.0 * sum(w in ("free", "prize") for w in t.split()) / len(t.split())) for t in texts]


@pytest.mark.parametrize("name", names("padding"))
def test_padding_keeps_the_payload_in_order_and_adds_only_harmless_text(name):
    padded = evade(name, SPAM, harmless=["see you soon"]).split()
    words = iter(padded)
    assert all(word in words for word in SPAM.split())
    assert len(padded) >= 10
    assert "prose" in name or set(padded) <= {*SPAM.split(), "see", "you", "soon"}


@pytest.mark.parametrize("name", ["padding-after", "padding-prose-before", "padding-good-words"])
def test_padding_is_in_the_language_of_the_payload(name):
    russian = get_language("ru")
    words = russian.lowercase_words(evade(name, "получи приз", language="ru"))
    assert sum(not word.isascii() for word in words) > 0.9 * len(words) > 15
    assert not any(map(russian.may_offend, words))


def test_padding_can_push_the_payload_out_of_a_window(tiny_classifier):
    from fgws_detect import as_model

    model = as_model(tiny_classifier)
    [result] = attack(model, [SPAM], recipe="padding-beyond-window")
    assert model.visible(result.text)[0] < result.text.index(SPAM)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("joined", "freetoys"),
        ("spaced", "f r e e t o y s"),
        ("digits", "fr33 70y5"),
        ("scrambled", "fere tyos"),
        ("reversed-words", "eerf syot"),
        ("reversed", "syot eerf"),
        ("upside-down", "sʎoʇ ǝǝɹɟ"),
        ("base64", base64.b64encode(b"free toys").decode()),
    ],
)
def test_disguises_by_hand(name, expected):
    assert evade(f"disguise-{name}", "free toys") == expected


@pytest.mark.parametrize("name", names("disguise") + names("marking"))
def test_addresses_stay_and_words_do_not(name):
    text = evade(name, "claim prizes http://a.example/win without waiting")
    assert " http://a.example/win " in text
    assert "prizes" not in text.split()


def test_smuggled_text_decodes_to_the_payload():
    def hidden(name, payload):
        text = evade(f"smuggling-{name}", payload, harmless=["Hello there"])
        assert "".join(filter(str.isascii, text)).strip() == "Hello there"
        return [ord(char) for char in text if not char.isascii() and not 0x1F000 < ord(char) < 0x20000]

    for name in ("tags", "tags-spread"):
        assert "".join(chr(code - 0xE0000) for code in hidden(name, SPAM)) == SPAM
    assert hidden("selectors", "é\n") == [0xE0100 + 0xC3 - 16, 0xE0100 + 0xA9 - 16, 0xFE0A]
    assert hidden("selectors-unshifted", "A") == [0xE0141]
    assert hidden("zero-width", "A") == [0x200B + int(bit) for bit in "01000001"]


@pytest.mark.parametrize(("name", "mark"), [("hashtag", "#"), ("mention", "@"), ("address", "www.")])
def test_each_telling_word_gets_a_typo_and_a_mark(name, mark):
    first, plain, last = evade(f"marking-{name}", "claim your prize").split()
    assert (first.startswith(mark), plain, last.startswith(mark)) == (True, "your", True)
    assert not {first, last} & {f"{mark}claim", f"{mark}prize"}


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_draws_a_variant_for_each_row_and_spends_one_query_on_it(family):
    results = attack(share_of_spam_words, [SPAM] * 12, recipe=family)
    assert get_recipe(family).family == family
    assert {result.queries for result in results} == {2}
    assert len({result.text for result in results}) > 6
    assert sum(result.outcome == "success" for result in results) > 9
    assert all(apply_edits(SPAM, result.edits) == result.text for result in results)


def test_what_the_user_protects_is_neither_disguised_nor_hidden():
    for family in FAMILIES:
        for result in attack(share_of_spam_words, [SPAM] * 8, recipe=family, protect="free"):
            assert "free" in result.text


@settings(max_examples=25)
@given(st.text(max_size=30))
def test_any_text_can_be_rewritten_and_the_seed_decides_how(text):
    for name in VARIANTS:
        assert evade(name, text, seed=1) == evade(name, text, seed=1)


def test_an_unknown_variant_is_refused():
    with pytest.raises(InputError, match="choose from padding-after"):
        evade("padding-sideways", SPAM)
