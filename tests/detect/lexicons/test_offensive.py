import pytest

from fgws_detect.languages import get_language


@pytest.mark.parametrize(
    ("code", "word"),
    [
        ("en", "Bitches"),
        ("en", "fuckwit"),
        ("en", "dumb-ass"),
        ("en", "white trash"),
        ("en", "mingers"),
        ("zh", "大傻逼"),
        ("zh", "腦殘"),
    ],
)
def test_insults_are_offensive_in_any_form(code, word):
    assert get_language(code).is_offensive(word)
    assert get_language(code).may_offend(word)


@pytest.mark.parametrize("word", ["screwed", "snatches", "dope", "slaughtering", "pansies"])
def test_a_word_with_one_offensive_sense_only_may_offend(word):
    assert get_language("en").may_offend(word)
    assert not get_language("en").is_offensive(word)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("en", "spiced butter cumin he'll Scunthorpe shiitake class assess boring awful wine"),
        ("zh", "性格 牛奶 姑娘 难吃 可能性"),
    ],
)
def test_everyday_words_do_not_offend(code, words):
    assert [word for word in words.split() if get_language(code).may_offend(word)] == []


def test_the_crude_synonyms_of_everyday_words_may_offend():
    english = get_language("en")
    synonyms = {
        synonym
        for word in ("beef", "kicked", "cigarettes", "slit")
        for synonym in english.synonyms(word, english.thesaurus())
    }
    crude = {"bitch", "fags", "butts", "cunt", "puss", "snatch", "twat"}
    assert crude <= set(filter(english.may_offend, synonyms))
    assert not english.may_offend("gripe")
