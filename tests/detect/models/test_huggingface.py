import pickle
from unittest import mock

import numpy as np
import pytest
import torch
import transformers
from transformers.utils import output_capturing

from fgws_detect import as_model
from fgws_detect.errors import InputError
from fgws_detect.rivals.rde import pooled_states

TEXTS = ["A joy.", "Slow, muddled and far too long for what it has to say.", "", ("It rains.", "It is wet.")]


def test_batched_answers_are_those_of_the_network(distilbert_model):
    network, tokenizer = distilbert_model.network, distilbert_model.tokenizer
    with torch.no_grad():
        logits = [network(**tokenizer([text], return_tensors="pt")).logits[0] for text in TEXTS]
    expected = torch.stack(logits).log_softmax(1).numpy()
    assert distilbert_model.classes == ("NEGATIVE", "POSITIVE")
    assert distilbert_model.log_probs(TEXTS, exact=True) == pytest.approx(expected, abs=1e-3)
    half = as_model((network, tokenizer), precision="bfloat16", device="cpu")
    assert half.log_probs(TEXTS) == pytest.approx(expected, abs=0.15)
    assert next(network.parameters()).dtype == torch.float32


def test_pipelines_and_bare_networks(distilbert_model):
    network = distilbert_model.network
    pipeline = transformers.pipeline(
        "text-classification", network, tokenizer=distilbert_model.tokenizer, device="cpu"
    )
    for model in (pipeline, network):
        best = np.exp(as_model(model, precision="float32").log_probs(["A joy."])).max()
        assert best == pytest.approx(pipeline("A joy.")[0]["score"], abs=1e-4)


def test_the_window(distilbert_model):
    assert distilbert_model.visible("good " * 2000) == (510 * 5 - 1,)
    assert distilbert_model.visible("good " * 200) == (1000,)
    assert distilbert_model.visible(("short", "good " * 2000)) == (5, 508 * 5 - 1)


def test_a_lone_surrogate_is_scored(distilbert_model):
    assert distilbert_model.log_probs(["superb \ud83d"]).argmax() == 1


def test_an_encoder_is_no_classifier():
    with pytest.raises(InputError, match="not trained for this task"):
        as_model("sentence-transformers/all-MiniLM-L6-v2")


def test_a_missing_device(distilbert_model):
    with pytest.raises(InputError, match="not available"):
        as_model((distilbert_model.network, distilbert_model.tokenizer), device="cuda:99")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_agrees(tiny_classifier):
    gpu, cpu = (as_model(tiny_classifier, device=device) for device in ("cuda", "cpu"))
    assert gpu.log_probs(TEXTS) == pytest.approx(cpu.log_probs(TEXTS, exact=True), abs=0.15)


def test_an_unpickled_network_gives_hidden_states_where_none_was_ever_built(tiny_classifier):
    model = as_model(tiny_classifier, precision="float32")
    expected, stored = pooled_states(model, TEXTS[:2])[0], pickle.dumps(model)
    with mock.patch.dict(output_capturing._CAN_RECORD_REGISTRY, clear=True):
        assert pooled_states(pickle.loads(stored), TEXTS[:2])[0] == pytest.approx(expected)


def test_a_zero_shot_adapter_takes_another_template(make_network, make_tokenizer):
    pair, texts = (make_network("bert"), make_tokenizer()), TEXTS[:2]
    options = {"classes": ["dull", "warm"], "precision": "float32", "max_length": 30}
    first, second = (as_model(pair, hypothesis_template=one, **options) for one in ("{}", "So {}."))
    before = first.log_probs(texts)
    changed = as_model(first, hypothesis_template="So {}.")
    assert changed.saved_options() == {"hypothesis_template": "So {}.", "max_length": 30}
    assert changed.log_probs(texts) == pytest.approx(second.log_probs(texts))
    assert first.log_probs(texts) == pytest.approx(before) != changed.log_probs(texts)
    assert as_model(first, hypothesis_template="{}") is first
    with pytest.raises(InputError, match=r"has no \{\} for the label"):
        as_model(first, hypothesis_template="So.")
    with pytest.raises(InputError, match="Hugging Face inference model"):
        as_model(len, hypothesis_template="{}")
