from itertools import product

import numpy as np
import pytest
import torch

from fgws_attacks.models.masked_lm import MaskedLM, beam
from fgws_detect.models.transformers.causal_lm import DEFAULT_CAUSAL_LM, CausalLM
from fgws_detect.models.transformers.encoder import SentenceEncoder, default_encoder
from fgws_detect.models.transformers.gradients import GradientRequest, word_gradients
from fgws_detect.text import find_words


def test_the_encoder_is_blind_to_padding():
    encoder = SentenceEncoder(default_encoder("en"), precision="float32")
    texts = ["A fine film.", "A good movie.", "The tax on diesel rose again in the spring.", ""]
    assert encoder.encode(texts)[0] == pytest.approx(encoder.encode(texts[:1])[0], abs=1e-5)
    same, close, far = encoder.similarities([(texts[0], text) for text in texts[:3]])
    assert same == pytest.approx(1, abs=1e-5)
    assert close > 0.5 > 0.2 > far


def test_likelihood_is_the_librarys_own_loss():
    model = CausalLM(DEFAULT_CAUSAL_LM, precision="float32")
    short, _, empty = model.likelihoods(["A fine film.", "A much longer text pads the first one.", ""])
    ids = model.tokenizer("<|endoftext|>A fine film.", return_tensors="pt").input_ids
    assert short.perplexity == pytest.approx(model.network(ids, labels=ids).loss.exp().item(), rel=1e-3)
    assert empty == (0, 0)


@pytest.mark.parametrize("name", ["distilbert/distilroberta-base", "distilbert/distilbert-base-uncased"])
def test_masked_lms_give_whole_words(name):
    model = MaskedLM(name)
    (fills,) = model.fill([("She drank a cup of ", " at breakfast.")])
    assert {fill.word for fill in fills[:2]} == {"coffee", "tea"}
    model.window = 16
    text = "We waited and waited. " * 6 + "It was a good film, and unpretentious."
    spans = [(word.start, word.end) for word in find_words(text)[-4:]]
    ((good, film, _, rare),) = model.alternatives([(text, spans)])
    assert "great" in good[:48]
    assert "movie" in film[:48]
    assert all(word.isalpha() and "Ġ" not in word for word in good + rare)


def test_the_beam_agrees_with_brute_force():
    scores = -np.sort(np.random.default_rng(0).random((5, 4)))
    ranked = sorted(product(range(4), repeat=5), key=lambda tokens: -scores[range(5), tokens].sum())
    assert beam([list(enumerate(row)) for row in scores]) == list(map(list, ranked[:24]))


def test_word_gradients_sum_the_norms_of_a_words_pieces(distilbert_model):
    text = "an unwatchable film"
    pair = ("so long", "a dull and tedious film")
    requests = [GradientRequest(text, find_words(text), 0), GradientRequest(pair, find_words(pair[1], 1))]
    single, paired, _ = word_gradients(distilbert_model, [*requests, GradientRequest(text * 3, [])])
    network, encoded = distilbert_model.network, distilbert_model.tokenizer(text, return_tensors="pt")
    embedded = network.get_input_embeddings()(encoded.input_ids).detach().requires_grad_()
    logits = network(inputs_embeds=embedded).logits[0]
    norms = torch.autograd.grad(logits[0] - logits[1], embedded)[0][0].norm(dim=1).numpy()
    assert single == pytest.approx([norms[1], norms[2:-2].sum(), norms[-2]], rel=1e-2)
    assert paired.argmax() in (1, 3)
    assert all(weight.grad is None for weight in network.parameters())
