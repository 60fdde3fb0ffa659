from random import Random

import numpy as np
import pytest
from rapidfuzz.distance import OSA

from fgws_detect.languages import get_language
from fgws_detect.lexicons.hashing import HashIndex, hash_of, hashes_of, hashes_of_terms, pair_hash
from fgws_detect.lexicons.spelling import SpellingIndex, squeeze


@pytest.mark.parametrize("alphabet", ["abc", "яё𝐚ß"])
def test_the_words_one_slip_away_are_those_at_edit_distance_one(alphabet):
    random = Random(0)
    strings = ["".join(random.choices(alphabet, k=random.randint(1, 6))) for _ in range(5000)]
    listed, asked = sorted(set(strings[:400])), strings[400:]
    owners, ids = SpellingIndex("\n".join(listed)).one_slip_away(asked, alphabet)
    assert list(zip(owners.tolist(), ids.tolist(), strict=True)) == [
        (at, number)
        for at, word in enumerate(asked)
        for number, other in enumerate(listed)
        if OSA.distance(word, other) <= 1
    ]


def test_a_hash_is_the_same_alone_and_in_a_batch():
    words = ["a", "", "café", "\ud800", "x" * 1000, "好"]
    assert hashes_of(words).tolist() == list(map(hash_of, words))
    assert hashes_of_terms(["of the", "the of"]).tolist() == [pair_hash("of", "the"), pair_hash("the", "of")]


@pytest.mark.parametrize("size", [0, 3, 5000])
@pytest.mark.parametrize("asked", [10, 6000])
def test_an_index_finds_its_own_keys_and_no_others(size, asked):
    keys = hashes_of([f"word{number}" for number in range(6000)])
    index, expected = HashIndex(keys[:size]), np.where(np.arange(asked) < size, np.arange(asked), -1)
    for _ in range(3):  # the first searches bisect, and later ones use tables
        found, positions = index.matches(keys[:asked])
        assert found.tolist() == positions.tolist() == expected[:size].tolist()
        assert index.find(keys[:asked]).tolist() == expected.tolist()
    assert list(map(index.find_one, keys[:asked].tolist())) == expected.tolist()


def test_a_long_list_keeps_its_words():
    words = [f"wörd{number}" for number in range(20_000)]
    index, wanted = SpellingIndex.of(words), np.random.default_rng(0).random(len(words)) < 0.5
    assert index.ids.find(hashes_of(words)).tolist() == list(range(len(words)))
    assert index.words(np.arange(len(words))) == index.where(wanted | True) == words
    assert index.where(wanted) == index.words(wanted.nonzero()[0])
    assert index.where(wanted & False) == []


def test_the_shipped_english_is_that_of_its_sources():
    import wordfreq

    english = get_language("en")
    words = Random(0).sample(list(english.frequencies()), 300)
    listed = wordfreq.get_frequency_dict("en")
    assert len(english.frequencies()) == len(listed)
    assert [english.frequencies()[word] for word in words] == [
        pytest.approx(9 + np.log10(listed[word])) for word in words
    ]
    owners, synonyms, offensive = english.all_own_synonyms(asked := [*words, "poop"], hashes_of(asked))
    expected = [(at, other) for at, word in enumerate(asked) for other in english.own_synonyms(word)]
    assert list(zip(owners.tolist(), synonyms.tolist(), offensive.tolist(), strict=True)) == [
        (at, hash_of(other), english.is_offensive(other)) for at, other in expected
    ]
    assert offensive.any()


def test_the_other_searches_find_what_comparing_every_word_does():
    random = Random(0)
    strings = [
        "".join(random.choices("abя'ġ!", [9, 9, 1, 1, 1, 1], k=random.randint(8, 11))) for _ in range(900)
    ]
    listed = sorted(set(strings[:800]))
    index, asked = SpellingIndex.of([*listed, "", "a\nb", "x" * 300]), strings[800:]
    assert index.lines.split("\n") == listed
    assert index.near(asked) == [[one for one in listed if OSA.distance(word, one) <= 1] for word in asked]
    for word in asked:
        with_end = [one for one in listed if one[:4] == word[:4] or one[-4:] == word[-4:]]
        two = [one for one in with_end if OSA.distance(word, one) == 2 and abs(len(one) - len(word)) < 2]
        assert sorted(index.two_slips_away(word)) == two
        assert index.alike_but_for_repeats(word) == [one for one in listed if squeeze(one) == squeeze(word)]
        anagrams = [one for one in listed if sorted(one) == sorted(word)]
        assert sorted(index.alike_but_for_order(word)) == [
            one for one in anagrams if (one[0], one[-1]) == (word[0], word[-1])
        ]
