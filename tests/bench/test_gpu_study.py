import transformers

from fgws_bench.studies.gpu import _TINY, _untrained


def test_the_untrained_network_fits_its_tokenizer(tmp_path):
    folder = _untrained(["a good film", "a dull film"], _TINY, tmp_path / "network")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModel.from_pretrained(folder)
    assert network.config.vocab_size == len(tokenizer)
    assert network(**tokenizer("a good film", return_tensors="pt")).last_hidden_state.shape == (1, 5, 64)
