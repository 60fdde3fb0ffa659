"""Networks in half precision, overflow, and what keeps float32 exact. A GPU's part is played on the CPU."""

import copy
import pickle
import threading

import numpy as np
import onnxruntime
import pytest
import torch
import transformers
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from fgws_attacks.whitebox.robustness import Probe, robustness
from fgws_bench.victims.neural import NeuralModel
from fgws_detect import as_model, load
from fgws_detect.errors import InputError
from fgws_detect.models.transformers.devices import computing_in
from fgws_detect.models.transformers.encoder import SentenceEncoder
from fgws_detect.models.transformers.gradients import GradientRequest, word_gradients
from fgws_detect.rivals import ConfidenceDetector
from fgws_detect.rivals.rde import pooled_states
from fgws_detect.text import find_words

TEXTS = ["A joy.", "Slow, muddled and far too long for what it has to say.", "A # film."]
CUDA = "CUDAExecutionProvider"


@torch.no_grad()
def alone(network, tokenizer, texts=TEXTS):
    logits = torch.cat([network(**tokenizer(text, return_tensors="pt")).logits for text in texts])
    return logits.double().log_softmax(1).numpy()


def one_by_one(model):
    return np.vstack([model.decide([text]).log_probs for text in TEXTS])


@pytest.mark.parametrize("name", ["bert", "llama", "t5", "bart", "deberta-v2", "layoutlm"])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_a_network_in_half_precision_is_run_as_it_is(name, dtype, make_network, make_tokenizer):
    network, tokenizer = make_network(name).to(dtype), make_tokenizer()
    model = as_model((network, tokenizer), device="cpu")
    assert one_by_one(model) == pytest.approx(alone(network, tokenizer), abs=1e-6)
    assert {w.data_ptr() for w in model.network.parameters()} == {w.data_ptr() for w in network.parameters()}

    wide = as_model((network, tokenizer), device="cpu", precision="float32")
    expected = alone(copy.deepcopy(network).float(), tokenizer)
    for exact in (model.exact(), wide):
        assert exact.log_probs(TEXTS) == pytest.approx(expected, abs=1e-4)
    requests = [GradientRequest(TEXTS[1], find_words(TEXTS[1]))]
    assert word_gradients(model, requests)[0] == pytest.approx(word_gradients(wide, requests)[0], rel=1e-3)
    assert pooled_states(model, TEXTS)[0] == pytest.approx(pooled_states(wide, TEXTS)[0], abs=1e-4)


@pytest.mark.filterwarnings("error::fgws_detect.errors.ScoresMovedWarning")
def test_it_stays_in_half_precision_when_stored(make_network, make_tokenizer, review_sample, tmp_path):
    pair = make_network("bert").to(torch.bfloat16), make_tokenizer()
    model = as_model(pair, device="cpu")
    ConfidenceDetector(model, fpr=0.2).fit(review_sample.texts[:20]).save(tmp_path / "a", bundle_model=True)
    for again in (load(tmp_path / "a", device="cpu").model_, pickle.loads(pickle.dumps(model))):
        assert one_by_one(again) == pytest.approx(alone(*pair), abs=1e-6)
    wide = as_model(pair, precision="float32")
    ConfidenceDetector(wide, fpr=0.2).fit(review_sample.texts[:20]).save(tmp_path / "b")
    assert load(tmp_path / "b", model=pair).model_.precision == "full"
    figures = [robustness(one, TEXTS, None, Probe(method="fgsm"))["confidence_drop"] for one in (model, wide)]
    assert figures[0] == pytest.approx(figures[1], abs=1e-4)


def test_flash_attention_never_gets_float32(make_network, make_tokenizer, monkeypatch):
    seen = set()

    def kernel(module, query, *args, **options):
        seen.add(query.dtype)
        return sdpa_attention_forward(module, query, *args, **options)

    monkeypatch.setitem(transformers.AttentionInterface._global_mapping, "flash_attention_2", kernel)
    monkeypatch.setitem(transformers.AttentionMaskInterface._global_mapping, "flash_attention_2", sdpa_mask)
    network, tokenizer = make_network("llama").to(torch.bfloat16), make_tokenizer()
    network.config._attn_implementation = "flash_attention_2"
    model = as_model((network, tokenizer), device="cpu")
    answers = one_by_one(model)
    assert seen == {torch.bfloat16}
    for exact in (model.exact(), as_model((network, tokenizer), precision="float32")):
        assert exact.log_probs(TEXTS) == pytest.approx(answers, abs=0.2)
    assert (seen, network.config._attn_implementation) == ({torch.bfloat16}, "flash_attention_2")
    assert answers == pytest.approx(alone(network, tokenizer), abs=1e-6)


@pytest.mark.parametrize("how", ["copy", "autocast", "deployed", "mixed"])
def test_a_text_that_overflows_float16_is_asked_again_in_float32(how, make_network, make_tokenizer):
    network, tokenizer = make_network("electra" if how == "autocast" else "bert"), make_tokenizer()
    embeddings = network.base_model.embeddings
    with torch.no_grad():
        # Only the token # has anything in the first coordinate, which the first dense layer blows up.
        for table in (
            embeddings.word_embeddings,
            embeddings.position_embeddings,
            embeddings.token_type_embeddings,
        ):
            table.weight[:, 0] = 0
        embeddings.word_embeddings.weight[tokenizer.convert_tokens_to_ids("#"), 0] = 100
        network.base_model.encoder.layer[0].attention.self.value.weight[0, 0] = 30_000
    if how in ("deployed", "mixed"):
        network.half()
    if how == "mixed":
        embeddings.LayerNorm.float()
    expected = alone(copy.deepcopy(network).float(), tokenizer)
    assert not np.isfinite(alone(copy.deepcopy(network).half(), tokenizer, TEXTS[2:])).all()
    model = as_model((network, tokenizer), device="cpu", precision="float16")
    assert model.log_probs(TEXTS)[2] == pytest.approx(expected[2], abs=1e-4)
    assert model.queries == len(TEXTS)


def test_helpers_do_not_choose_float16(tiny_encoder, monkeypatch):
    monkeypatch.setattr("fgws_detect.models.transformers.auxiliary.choose_precision", lambda *_: "float16")
    assert SentenceEncoder(tiny_encoder).network.dtype == torch.float32
    assert SentenceEncoder(tiny_encoder, precision="float16").network.dtype == torch.float16


def cudnn_precisions():
    return torch.backends.cudnn.conv.fp32_precision, torch.backends.cudnn.rnn.fp32_precision


def test_cudnn_is_exact_until_the_last_thread_is_done():
    assert cudnn_precisions() == ("tf32", "tf32")
    entered, may_leave = threading.Event(), threading.Event()

    def compute():
        with computing_in("float32", "cpu"):
            entered.set()
            may_leave.wait(10)

    (thread := threading.Thread(target=compute)).start()
    entered.wait(10)
    with computing_in("float32", "cpu"):
        may_leave.set()
        thread.join()
        assert cudnn_precisions() == ("ieee", "ieee")
    assert cudnn_precisions() == ("tf32", "tf32")
    assert torch.backends.cudnn.allow_tf32


def test_the_benchmarks_networks_are_exact_to_their_own_tolerance():
    model, seen = NeuralModel("word-cnn", "en", ["joy"], [0, 1], "cpu"), set()
    model.network.register_forward_pre_hook(lambda *_: seen.add(cudnn_precisions()))
    model.ask(TEXTS)
    assert (model.tolerance, seen) == (1e-4, {("ieee", "ieee")})


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.skipif(CUDA in onnxruntime.get_available_providers(), reason="needs a build without CUDA")
@pytest.mark.parametrize("raises", [False, True])
def test_onnx_runtime_that_lists_cuda_but_cannot_load_it(raises, onnx_export, monkeypatch, caplog, capsys):
    asked, create = [], onnxruntime.InferenceSession._create_inference_session

    def spy(session, providers, *others):
        asked.append(providers[0])
        if raises and providers[0][0] == CUDA:
            raise RuntimeError("CUDA driver version is insufficient")
        create(session, providers, *others)

    expected = as_model(onnx_export[0]).log_probs(TEXTS)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, "CPUExecutionProvider"])
    monkeypatch.setattr(onnxruntime.InferenceSession, "_create_inference_session", spy)
    model = as_model(onnx_export[0])
    assert (model.device, asked[0]) == ("cpu", (CUDA, {"device_id": 0, "use_tf32": 0}))
    assert (model.log_probs(TEXTS) == expected).all()
    assert caplog.text.count("only the CPU") == 1
    assert not capsys.readouterr().out
    with pytest.raises(InputError, match="'cuda:1' is not available"):
        as_model(onnx_export[0], device="cuda:1")
