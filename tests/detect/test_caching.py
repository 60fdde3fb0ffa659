"""Memory does not grow with the strings that are seen."""

import gc
import tracemalloc
from random import Random

import numpy as np
import pytest

from fgws_detect import FGWSDetector, caching
from fgws_detect.caching import BatchCache, RecordCache, bounded_cache, keys_of

LIMIT = 20_000


@pytest.fixture(autouse=True)
def small_caches(monkeypatch):
    monkeypatch.setattr(caching, "MOST_BYTES", LIMIT)


def test_a_function_is_asked_once_until_its_cache_is_full():
    asked = []
    double = bounded_cache(lambda word: asked.append(word) or [word * 2])
    assert [double("a"), double("a"), asked] == [["aa"], ["aa"], ["a"]]
    for letter in "bcdefgh":
        assert double(letter * 2_000) == [letter * 4_000]
        assert double.cache_info().currsize <= 4
    assert double("a") == ["aa"]
    assert asked.count("a") == 2


def test_a_batch_larger_than_the_cache_is_answered_and_not_kept():
    asked, cache, long = [], BatchCache(), "x" * LIMIT

    def lengths(words):
        asked.append(words)
        return list(map(len, words))

    assert cache.covering(["a", "bb", "a"], lengths) == {"a": 1, "bb": 2}
    assert cache.covering(["a", long], lengths)[long] == LIMIT
    assert cache.covering(["a"], lengths) == {"a": 1}
    assert asked == [["a", "bb"], [long], ["a"]]


def test_records_are_right_when_keys_share_a_slot_and_when_the_cache_overflows():
    cache, random = RecordCache(np.dtype("i8")), np.random.default_rng(0)
    pool = (np.arange(1, 61) << 40 | np.arange(50)[:, None]).ravel()
    for size in (1, 40, 2_000, 300, 3_000, 0, 40):
        keys = random.permutation(pool)[:size]
        assert cache.get(keys, lambda new, keys=keys: -keys[new]).tolist() == (-keys).tolist()


def test_a_record_is_computed_once():
    asked, cache = [], RecordCache(np.dtype("i8"))
    for words in (["", "bb"], ["bb", "ccc", ""]):
        lengths, keys = np.array(list(map(len, words))), keys_of(words) << 8 | [len(word) for word in words]
        found = cache.get(keys, lambda new, lengths=lengths: asked.append(new) or lengths[new])
        assert found.tolist() == lengths.tolist()
    assert asked == [[0, 1], [1]]


@pytest.mark.parametrize("kind", ["combined", "fgws"])
def test_a_stream_of_long_strings_leaves_little_behind(kind, spam_detector, spam_filter):
    detector = spam_detector if kind == "combined" else FGWSDetector(spam_filter.model).fit(spam_filter.ham)
    random = Random(0)

    def score(rows):
        for _ in range(rows):
            detector.predict([f"The key is {random.randbytes(10_000).hex()} now"])

    score(2)
    tracemalloc.start()
    try:
        score(25)
        gc.collect()
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 250_000  # half of what the strings alone would take
