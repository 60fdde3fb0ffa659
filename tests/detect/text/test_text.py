import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.text import (
    MAX_CHARACTERS,
    Edit,
    apply_edits,
    as_texts,
    find_words,
    match_case,
    overlap,
    row_problem,
)

ENGLISH = get_language("en")


def test_edits_refer_to_the_original_in_any_order():
    assert apply_edits("a bad  film!", [Edit(7, 11, "movie"), Edit(2, 5, "dreadful")]) == "a dreadful  movie!"
    assert apply_edits(("a cat", "a dog"), [Edit(2, 5, "hound", 1)]) == ("a cat", "a hound")


@pytest.mark.parametrize("edits", [[Edit(0, 3, ""), Edit(2, 4, "")], [Edit(3, 9, "")]])
def test_impossible_edits_are_refused(edits):
    with pytest.raises(ValueError, match="overlaps another or lies outside"):
        apply_edits("text", edits)


def test_overlap():
    assert overlap(Edit(0, 3, ""), Edit(2, 4, ""))
    assert overlap(Edit(2, 2, "a"), Edit(2, 2, "b"))
    assert not overlap(Edit(0, 2, ""), Edit(2, 4, ""))
    assert not overlap(Edit(0, 3, ""), Edit(0, 3, "", 1))


@pytest.mark.parametrize(("original", "expected"), [("film", "movie"), ("Film", "Movie"), ("FILM", "MOVIE")])
def test_a_replacement_takes_the_case(original, expected):
    assert match_case("movie", original) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("We don't go half-way.", ["We", "don't", "go", "half", "way"]),
        ("'Fine', she’d say", ["Fine", "she’d", "say"]),
        ('Dull<br/>and <a href="x y">slow</a> &nbsp;', ["Dull", "and", "slow"]),
        ("see www.example.com/top-films, ask me@example.org or @someone #tag", ["see", "ask", "or"]),
        ("if a <b and c> d", ["if", "a", "b", "and", "c", "d"]),
        ("cafe\u0301 ba\u200bd", ["cafe\u0301", "ba\u200bd"]),
    ],
)
def test_words(text, words):
    assert [word.text for word in find_words(text)] == words


@pytest.mark.parametrize("code", ["en", "zh"])
@given(st.text(st.characters() | st.sampled_from("ab <>@.'&;/好吃\ud800"), max_size=60))
def test_words_are_ordered_spans_of_the_text(code, text):
    language = get_language(code)
    words = language.words(text)
    assert all(text[word.start : word.end] == word.text for word in words)
    assert apply_edits(text, [Edit(*word) for word in words]) == text
    assert language.lowercase_words(text) == [word.text.lower() for word in words]
    assert len(language.tags(text, words)) == len(words)


@pytest.mark.parametrize("unit", ["a.", "<a ", "a@", "&", "a'", "é\u200b"])
def test_hostile_repeats_are_split(unit):
    """A quadratic pattern would not come back from these."""
    text = unit * 100_000
    assert apply_edits(text, [Edit(*word) for word in find_words(text)]) == text


@pytest.mark.parametrize(
    "container", [list, tuple, iter, np.array, pd.Series, pd.DataFrame, lambda t: pd.Series(t, index=[9, 4])]
)
def test_containers(container):
    assert as_texts(container(["one", "two"])) == ["one", "two"]


@pytest.mark.parametrize("container", [list, np.array, pd.DataFrame])
def test_two_columns_make_a_pair(container):
    assert as_texts(container([["a", "b"], ["c", "d"]])) == [("a", "b"), ("c", "d")]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (None, "missing"),
        (float("nan"), "missing"),
        (pd.NA, "missing"),
        (("a", None), "missing"),
        (b"x", "not bytes"),
        (("a", "b", "c"), "3 values"),
        pytest.param("x" * (MAX_CHARACTERS + 1), "the limit is", id="too long"),
    ],
)
def test_rows_that_are_no_text(row, problem):
    assert problem in row_problem(row)
    with pytest.raises(InputError, match=f"row 1: .*{problem}"):
        as_texts(["fine", row])


def test_one_string_is_not_a_list_of_letters():
    with pytest.raises(InputError, match="not one str"):
        as_texts("a film")


@pytest.mark.parametrize(
    ("word", "tag", "synonym"),
    [
        ("films", "NNS", "movies"),
        ("bought", "VBD", "purchased"),
        ("biggest", "JJS", "largest"),
        ("Cars", None, "autos"),
    ],
)
def test_synonyms_are_inflected(word, tag, synonym):
    assert synonym in ENGLISH.synonyms(word, ENGLISH.thesaurus(), tag)


@pytest.mark.parametrize(
    ("text", "new", "expected"),
    [
        ("A great", "excellent", "An excellent"),
        ("an odd", "unique", "a unique"),
        ("a frank", "honest", "an honest"),
        ("A GREAT", "epic", "AN EPIC"),
        ("extra great", "epic", "extra epic"),
    ],
)
def test_the_article_follows_the_new_word(text, new, expected):
    assert apply_edits(text, [ENGLISH.substitute(text, ENGLISH.words(text)[-1], new)]) == expected


def test_unknown_language():
    with pytest.raises(InputError, match=r"choose from auto, ar, .*en, .*zh"):
        get_language("xx")
