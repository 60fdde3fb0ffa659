"""A detector with a language model."""

import json
import pickle

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from fgws_attacks import calibrate
from fgws_detect import AdversarialDetector, load
from fgws_detect.detectors.combined.language_model import Surprises, as_read, open_language_model
from fgws_detect.errors import InputError
from fgws_detect.models.transformers.causal_lm import CausalLM

NAME = "distilbert/distilgpt2"
FLUENT = "The actors give a wonderful performance from start to finish."


@pytest.fixture(scope="module")
def detector(review_model, review_sample):
    return calibrate(review_model, review_sample.texts[:60], language_model=NAME, max_queries=0, fpr=0.1)


def surprises(detector, text):
    evidence = detector._evidence([text])
    evidence.surprises.read([0])
    return evidence, evidence.surprises


@given(st.lists(st.sampled_from(["Don", "'", "t", "n't", "(", ")", ",", "É", "42", "-", "good"]), max_size=9))
def test_letter_case_and_spacing_are_not_read(pieces):
    plain, ends, starts = as_read(" ".join(pieces), has_spaces=True)
    assert as_read("\n  ".join(pieces).upper(), has_spaces=True)[0] == plain
    assert len(ends) == len(starts) == len(pieces)


def test_a_tokenisers_spacing_changes_no_surprise(detector):
    _, written = surprises(detector, "Well, it is good (at times).")
    _, cut = surprises(detector, "well , IT  is good ( at times ) .")
    assert cut.excess == pytest.approx(written.excess, abs=1e-4)
    assert cut.rivals == pytest.approx(written.rivals, abs=1e-4)


def test_a_words_excess_by_hand(detector):
    model, (evidence, found) = detector.domain_.language_model, surprises(detector, "A good film")
    ids = torch.tensor([[model.tokenizer.bos_token_id, *model.tokenizer(" a good film")["input_ids"]]])
    log_probs = model.network(ids).logits[0].log_softmax(-1).detach()
    zipf = evidence.domain.language.frequencies()["film"]
    assert found.excess[2] == pytest.approx(
        -log_probs[2, ids[0, 3]].item() + np.log(10 ** (zipf - 9)), abs=1e-3
    )


def test_it_points_at_a_word_that_does_not_fit(detector):
    evidence, found = surprises(detector, FLUENT.replace("performance", "functioning"))
    assert found.excess[5] > 0 > surprises(detector, FLUENT)[1].excess[5]
    added = evidence.suspicions(evidence.of(0)) - evidence.word_log_odds
    assert evidence.words(0)[added.argmax()].text == "functioning"


def test_it_reads_few_rows_in_one_batch_and_the_batch_changes_no_score(detector, review_sample, monkeypatch):
    calls, tokens, texts = [], CausalLM.tokens, review_sample.texts[100:160]
    monkeypatch.setattr(CausalLM, "tokens", lambda self, own: calls.append(len(own)) or tokens(self, own))
    scores = detector.score_samples(texts)
    (read,) = filter(None, calls)
    assert 0 < read < len(texts) / 2
    assert detector.score_samples([texts[scores.argmax()]]) == pytest.approx(scores.max(), abs=1e-3)


@pytest.mark.parametrize("text", ["!!!", "\ud83d x", "word " * 400, "x" * 5000, ("A good film", "?")])
def test_odd_rows_have_finite_surprises(detector, text):
    batch = detector.domain_.language.batch([text])
    words, model = detector.domain_.language.words(text), detector.domain_.language_model
    found = Surprises(model, batch, np.full(len(words), 1e-4), has_spaces=True)
    found.read([0])
    assert np.isfinite([found.excess, found.rivals]).all()


def no_attention(states, **_):
    return 0 * states, None


def test_it_is_named_saved_and_probed(detector, review_model, tmp_path, monkeypatch):
    detector.save(tmp_path / "guard")
    assert f"surprise of {NAME}" in json.loads((tmp_path / "guard/detector.json").read_bytes())["features"]
    texts = ["A pellucid and arduous pic", FLUENT]
    for twin in (load(tmp_path / "guard", model=review_model), pickle.loads(pickle.dumps(detector))):
        assert twin.score_samples(texts) == pytest.approx(detector.score_samples(texts))
        assert twin.language_model == NAME
    assert detector.report_["settings"]["language_model"] == NAME  # for `like`
    monkeypatch.setattr(
        detector.domain_.language_model.network.transformer.h[0].attn, "forward", no_attention
    )
    with pytest.raises(InputError, match="not the one that this detector was fitted with"):
        load(tmp_path / "guard", model=review_model)


def test_what_is_no_causal_model_is_refused(review_model, review_sample, tmp_path):
    for option, message in (
        (3, "must be True"),
        (tmp_path, "cannot load"),
        ("distilroberta", "left-to-right"),
    ):
        name = "distilbert/distilroberta-base" if option == "distilroberta" else option
        with pytest.raises(InputError, match=message):
            AdversarialDetector(review_model, language_model=name).fit(review_sample.texts[:60])


@pytest.mark.parametrize(
    "device",
    [
        "cpu",
        pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")),
    ],
)
def test_a_device_reads_a_batch_as_a_cpu_reads_each_text(device, tiny_encoder, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    torch.manual_seed(0)
    config = transformers.GPT2Config(vocab_size=len(tokenizer), n_embd=32, n_layer=1, n_head=2)
    for part in (tokenizer, transformers.GPT2LMHeadModel(config)):
        part.save_pretrained(tmp_path)
    texts, cpu = ["a good film", FLUENT.lower()], open_language_model(tmp_path, "cpu")
    for text, found in zip(texts, open_language_model(tmp_path, device).tokens(texts), strict=True):
        assert np.array(found) == pytest.approx(np.array(cpu.tokens([text])[0]), abs=1e-3)
