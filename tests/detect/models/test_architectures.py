"""Tiny networks of many architectures, seen from the inside."""

import copy
import functools
import pickle

import numpy as np
import pytest
import torch
import transformers

from fgws_detect import as_model
from fgws_detect.errors import InputError, ModelUnavailableError
from fgws_detect.models.transformers.gradients import GradientRequest, word_gradients
from fgws_detect.rivals import GradMaskDetector
from fgws_detect.rivals.rde import pooled_states
from fgws_detect.text import find_words

TEXTS = ["A joy.", "Slow, muddled and far too long for what it has to say.", "A dull </s> film."]
DECODERS = ("gpt2", "llama")


@pytest.fixture
def pair(make_network, make_tokenizer):
    return lambda name, **config: (make_network(name, **config), make_tokenizer(framed=name not in DECODERS))


@pytest.mark.parametrize("name", ["bart", "t5", "longformer", "xlnet", "modernbert", "gpt2", "llama"])
def test_scores_and_gradients_do_not_depend_on_the_batch(name, pair):
    network, tokenizer = pair(name)
    model = as_model((network, tokenizer), precision="float32")
    with torch.no_grad():
        alone = torch.cat([network(**tokenizer(text, return_tensors="pt")).logits for text in TEXTS])
    assert model.log_probs(TEXTS) == pytest.approx(alone.log_softmax(1).numpy(), abs=1e-3)
    requests = [GradientRequest(text, find_words(text), 0) for text in TEXTS]
    for request, norms in zip(requests, word_gradients(model, requests), strict=True):
        assert norms.max() > 0
        assert norms == pytest.approx(word_gradients(model, [request])[0], rel=1e-2, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("bert", lambda network, states: network.classifier(network.bert.pooler(states[:, None]))),
        ("gpt2", lambda network, states: network.score(states)),
        ("llama", lambda network, states: network.score(states)),
        ("bart", lambda network, states: network.classification_head(states)),
        ("xlnet", lambda network, states: network.logits_proj(network.sequence_summary(states[:, None]))),
        ("modernbert", lambda network, states: network.classifier(network.head(states))),
    ],
)
def test_the_pooled_state_is_what_the_head_reads(name, head, pair):
    network, tokenizer = pair(name)
    states, answers = pooled_states(as_model((network, tokenizer)), TEXTS)
    with torch.no_grad():
        logits = head(network, torch.tensor(states, dtype=torch.float32))
    assert answers.log_probs == pytest.approx(logits.log_softmax(1).numpy(), abs=1e-3)


@pytest.mark.parametrize(("name", "dtype"), [("bert", torch.float32), ("gpt2", torch.bfloat16)])
def test_the_users_model_is_never_changed(name, dtype, pair):
    network, tokenizer = pair(name, **{"pad_token_id": None} if name == "gpt2" else {})
    network.to(dtype).train()
    tokenizer.padding_side = "left"

    def state():
        hooks = [(m.training, len(m._forward_hooks), len(m._forward_pre_hooks)) for m in network.modules()]
        weights = [(w.dtype, w.device, w.requires_grad, w.grad, w.tolist()) for w in network.parameters()]
        return hooks, weights, network.config.to_dict(), tokenizer.padding_side, tokenizer.pad_token

    before = state()
    model = as_model((network, tokenizer), precision="bfloat16")
    model.decide(TEXTS)
    pooled_states(model, TEXTS)
    word_gradients(model, [GradientRequest(TEXTS[1], find_words(TEXTS[1]))])
    assert state() == before
    assert pickle.dumps(network)
    assert pickle.dumps(model)


@pytest.mark.parametrize("name", ["bert", "roberta", "distilbert", "electra"])
def test_half_precision_is_close_to_full(name, pair):
    model = as_model(
        pair(name, num_hidden_layers=2, initializer_range=0.2), precision="bfloat16", device="cpu"
    )
    texts = [*TEXTS, "", ("It rains.", "It is wet."), "long " * 600]
    assert 0 < np.abs(model.log_probs(texts) - model.log_probs(texts, exact=True)).max() < 0.05


@pytest.mark.parametrize(("name", "window"), [("bert", 66), ("roberta", 64), ("gpt2", 66)])
def test_windows_cover_a_long_text_and_each_is_read_whole(name, window, pair, review_sample):
    model = as_model(pair(name))
    assert model.window == window
    for text in (" ".join(review_sample.texts[:20]), "好" * 200, "x" * 500):
        assert model.ask([text]).holds.sum() == 1
        assert model.visible(text)[0] < len(text)
        starts, ends = np.transpose(spans := model.windows(text))
        assert (starts[0], ends[-1]) == (0, len(text))
        assert (starts[1:] < ends[:-1]).all()
        assert all(len(model.tokenizer(text[start:end]).input_ids) <= window for start, end in spans)


def test_a_network_with_no_window_reads_all_up_to_a_stated_limit(pair):
    model, text = as_model(pair("xlnet"), precision="float32"), "the film " * 400
    assert (model.visible(text), model.windows(text)) == ((len(text),), [(0, len(text))])
    assert model.log_probs([text + "good"]) != pytest.approx(model.log_probs([text + "dull"]))
    with pytest.raises(InputError, match="the limit is 8,192"):
        model.ask([text * 20])


def test_what_does_not_classify_whole_texts_is_refused(pair, tmp_path):
    network, tokenizer = pair("bert")
    tagger = transformers.BertForTokenClassification(copy.deepcopy(network.config))
    for part in (tagger, tokenizer):
        part.save_pretrained(tmp_path)
    pipeline = transformers.pipeline("token-classification", tagger, tokenizer=tokenizer)
    for model in ((tagger, tokenizer), (network.bert, tokenizer), pipeline, tmp_path):
        with pytest.raises(InputError, match=r"whole texts|not trained for this task"):
            as_model(model)
    with pytest.raises(InputError, match="does regression"):
        as_model(pair("bert", num_labels=1, problem_type="regression"))


def test_gradmask_refuses_a_slow_tokenizer_when_it_is_fitted(make_network, review_sample):
    model = as_model((make_network("bert"), transformers.ByT5Tokenizer()))
    assert model.ask(TEXTS).holds.sum() == len(TEXTS)
    with pytest.raises(InputError, match="fast tokenizer"):
        GradMaskDetector(model).fit(review_sample.texts[:30])


@pytest.mark.parametrize("message", ["CUDA out of memory", "CUDA error: unspecified launch failure"])
def test_a_device_that_fails_is_no_rows_fault(message, pair):
    def fail(*_):
        raise RuntimeError(message)

    model = as_model(pair("bert"), precision="float32")
    model.network.register_forward_pre_hook(fail)
    with pytest.raises(ModelUnavailableError, match=message):
        model.ask(TEXTS)


def test_a_pickle_from_another_device_chooses_its_own(pair):
    model = as_model(pair("bert"), precision="float32")
    expected = model.log_probs(TEXTS)
    model.device = model._wanted_device = "cuda:99"
    assert pickle.loads(pickle.dumps(model)).log_probs(TEXTS) == pytest.approx(expected, abs=1e-4)


def test_full_precision_holds_whatever_the_program_has_set(pair, request):
    model, seen = as_model(pair("bert"), device="cpu", precision="float32"), []
    expected, matmul = model.log_probs(TEXTS), torch.backends.cuda.matmul
    model.network.register_forward_pre_hook(lambda *_: seen.append(matmul.fp32_precision))
    request.addfinalizer(functools.partial(setattr, matmul, "fp32_precision", matmul.fp32_precision))
    matmul.fp32_precision = "tf32"
    with torch.autocast("cpu", torch.bfloat16):
        assert (model.log_probs(TEXTS) == expected).all()
        assert (set(seen), matmul.fp32_precision) == ({"ieee"}, "tf32")


def test_tokenising_in_the_background_gives_the_same_answers(pair, review_sample, monkeypatch):
    model, texts = as_model(pair("bert"), precision="float32"), [*review_sample.texts[:30], ("a", "b")]
    expected = model.log_probs(texts)
    for name in ("_CPU_PART", "_GPU_PART"):
        monkeypatch.setattr(f"fgws_detect.models.transformers.huggingface.{name}", 7)
    assert model.log_probs(texts) == pytest.approx(expected, abs=1e-4)


def test_a_slow_tokenizer_takes_texts_and_pairs_together(make_network):
    model, texts = as_model((make_network("bert"), transformers.ByT5Tokenizer())), ["A joy.", ("So", "dull")]
    expected = [model.tokenizer("A joy.").input_ids, model.tokenizer("So", "dull").input_ids]
    assert model.encode(texts).input_ids == expected == model.encode(texts[::-1]).input_ids[::-1]
    assert model.encode([("So", "dull")] * 2).input_ids == [expected[1]] * 2
