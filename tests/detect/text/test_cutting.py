"""A batch that is cut on arrays has the words of its texts, and a plain text has nothing else to find."""

from random import Random

import numpy as np
import pytest

from fgws_detect.detectors.combined.flattening import flattened
from fgws_detect.languages import get_language
from fgws_detect.normalizer.scan import has_signs
from fgws_detect.text import protected_spans
from fgws_detect.text.markup import read_page
from fgws_detect.text.markup.code import code_spans
from fgws_detect.text.numbering import first_uses
from fgws_detect.text.plain import are_plain

PROSE = [
    *"aB     ''!.,-()?",
    "word",
    "Absolute",
    "absolutely",
    "absolutelyamazin",
    "com",
    "txt",
    "www",
    "eyJ",
]
OTHERS = [*'1_@#:/"\n\0é’İ好\u200b\ud800', "<b>"]


def texts_of(pieces, count, seed=0):
    random = Random(seed)
    return ["".join(random.choices(pieces, k=random.randrange(12))) for _ in range(count)]


@pytest.mark.parametrize("code", ["en", "fr", "zh", "auto:en,de"])
@pytest.mark.parametrize("count", [0, 1, 2, 600])
def test_a_batch_has_the_words_of_each_text(code, count):
    language, strings = get_language(code), texts_of(PROSE * 4 + OTHERS, count, count)
    for texts in (strings, list(zip(strings, strings[::-1], strict=True))):
        batch, expected = language.batch(texts), list(map(language.words, texts))
        documents = [[word.text.lower() for word in words] for words in expected]
        assert list(map(batch.tokens, range(count))) == expected
        assert list(map(batch.document, range(count))) == documents
        assert sorted(batch.words) == sorted({word for own in documents for word in own})


@pytest.mark.parametrize("code", ["tr", "auto:en,tr"])
def test_turkish_capitals_keep_or_lack_their_dot(code):
    batch = get_language(code).batch(["IŞIK İyi bir film değil", "Bu ILIK bir film ve biraz da uzun"])
    assert batch.document(0)[:2] == ["ışık", "iyi"]
    assert batch.document(1)[1] == "ılık"


@pytest.mark.parametrize("code", ["en", "fr", "tr", "zh", "auto:en,tr"])
def test_one_text_has_the_same_lowercase_words_as_in_a_batch(code):
    texts = ["ILIK bir film, bak: https://example.com/Izle", "İyi bir film &Icirc; l'Eau {ISIM}", "READ_IT"]
    language = get_language(code)
    batch = language.batch(texts)
    assert list(map(language.lowercase_words, texts)) == list(map(batch.document, range(len(texts))))


def test_a_run_of_apostrophes_is_read_once():
    assert get_language("en").batch(["a" + "'" * 1_000_000 + "b ''c'"]).words[1] == "c"


@pytest.mark.parametrize("count", [0, 1, 5_000])
def test_first_uses(count):
    keys = np.random.default_rng(0).integers(2**64, size=2_000, dtype=np.uint64)
    drawn, firsts = np.random.default_rng(1).choice(keys, count), {}
    assert first_uses(drawn).tolist() == [firsts.setdefault(key, at) for at, key in enumerate(drawn.tolist())]


def test_a_plain_text_has_no_markup_code_or_signs():
    texts = texts_of(PROSE * 8 + OTHERS, 40_000)
    flags = are_plain(texts).tolist()
    plain = [text for text, is_plain in zip(texts, flags, strict=True) if is_plain]
    assert len(plain) > 5_000
    assert not [t for t in plain if protected_spans(t) or read_page(t) or code_spans(t) or has_signs(t)]
    assert list(map(flattened, plain)) == list(map(str.lower, plain))
    assert flags[:500] == [are_plain([text])[0] for text in texts[:500]]
    assert are_plain([("a", "pair")]).tolist() == [False]
