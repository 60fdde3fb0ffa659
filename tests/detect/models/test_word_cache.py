import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st

from fgws_detect.models.transformers.huggingface import WordCache
from fgws_detect.text import encodable

PIECES = [
    "good",
    " ",
    "  ",
    "Café",
    "\u0301",
    "[MASK]",
    "[",
    "\n",
    "好",
    "\u200b",
    "İ",
    "Σ",
    ",",
    "x" * 120,
    "\ud83d",
]


@given(
    st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map("".join), min_size=1)
)
def test_ids_are_the_tokenizers_own(distilbert_model, texts):
    tokenizer = distilbert_model.tokenizer
    expected = tokenizer(list(map(encodable, texts)), truncation=True, max_length=12)
    assert WordCache.of(tokenizer, 12).encode(texts) == dict(expected)


@pytest.mark.parametrize("name", ["distilbert/distilroberta-base", "distilbert/distilgpt2"])
def test_tokenizers_that_read_the_spaces_are_not_cached(name):
    assert WordCache.of(transformers.AutoTokenizer.from_pretrained(name), 512) is None
