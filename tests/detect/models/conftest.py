"""Tiny real networks, built from their configurations, and a real HTTP server."""

import functools
import json
import threading
import time
import warnings
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
WIDE = {**SIZES, "intermediate_size": 32, "initializer_range": 0.5, "max_position_embeddings": 66}
ARCHITECTURES = {
    "bert": WIDE,
    "roberta": WIDE,
    "layoutlm": WIDE,
    "electra": {**WIDE, "embedding_size": 16},
    "distilbert": {**SIZES, "hidden_dim": 32, "initializer_range": 0.5, "max_position_embeddings": 66},
    "modernbert": {
        **WIDE,
        "num_hidden_layers": 2,
        "classifier_pooling": "mean",
        "cls_token_id": 0,
        "sep_token_id": 2,
    },
    "longformer": {**WIDE, "attention_window": 8, "max_position_embeddings": 74},
    "llama": {**WIDE, "num_key_value_heads": 2},
    "deberta-v2": {
        **WIDE,
        "pooler_hidden_size": 16,
        "relative_attention": True,
        "position_biased_input": False,
        "position_buckets": 16,
        "pos_att_type": ["p2c", "c2p"],
    },
    "gpt2": {**SIZES, "initializer_range": 0.5, "n_positions": 66},
    "xlnet": {**SIZES, "d_head": 8, "d_model": 16, "n_head": 2, "d_inner": 32, "initializer_range": 0.5},
    "t5": {**SIZES, "num_decoder_layers": 1, "d_kv": 8, "d_ff": 32, "decoder_start_token_id": 1},
    "bart": {
        "d_model": 16,
        "init_std": 0.5,
        "max_position_embeddings": 66,
        **{
            f"{side}_{name}": size
            for side in ("encoder", "decoder")
            for name, size in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 32))
        },
    },
}


@pytest.fixture(scope="session")
def make_tokenizer(review_sample):
    """A byte-level tokenizer of the reviews. By default it frames and pads a text as RoBERTa's does."""
    import tokenizers
    import transformers

    trained = tokenizers.ByteLevelBPETokenizer()
    trained.train_from_iterator(review_sample.texts, 900, special_tokens=SPECIAL, show_progress=False)

    def make(*, framed=True, pad_token="<pad>", **options):
        backend = tokenizers.Tokenizer.from_str(trained.to_str())
        if framed:
            backend.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
        return transformers.PreTrainedTokenizerFast(
            tokenizer_object=backend,
            model_input_names=["input_ids", "attention_mask"],
            **{"eos_token": "</s>", "unk_token": "<unk>", "mask_token": "<mask>", "pad_token": pad_token},
            **options,
        )

    return make


@pytest.fixture(scope="session")
def make_network(make_tokenizer, review_sample):
    """An untrained classifier whose head is centred on the reviews, so that it gives each class to some."""
    import torch
    import transformers

    reviews = make_tokenizer()(review_sample.texts[:40], truncation=True, max_length=9, return_tensors="pt")

    def make(architecture, **options):
        torch.manual_seed(0)
        tokens = {"vocab_size": 900, "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
        config = transformers.AutoConfig.for_model(
            architecture, **tokens | ARCHITECTURES[architecture] | options
        )
        network = transformers.AutoModelForSequenceClassification.from_config(config).eval()
        head = [module for module in network.modules() if isinstance(module, torch.nn.Linear)][-1]
        if head.bias is not None:
            with torch.no_grad():
                head.bias -= network(**reviews).logits.median(dim=0).values
        return network

    return make


@pytest.fixture(scope="session")
def onnx_export(tmp_path_factory, make_network, make_tokenizer):
    """A folder as an exporter leaves it, with the network and the tokenizer that it was made from."""
    import torch

    network = make_network("bert", id2label={0: "ham", 1: "spam"}, attn_implementation="eager")
    tokenizer, folder = make_tokenizer(), tmp_path_factory.mktemp("onnx")
    inputs = dict(tokenizer(["A film.", "A much longer film."], padding=True, return_tensors="pt"))

    class Exported(torch.nn.Module):
        """With a ready mask, since not every version of transformers can be traced as it makes one."""

        def __init__(self):
            super().__init__()
            self.network = network

        def forward(self, ids, mask):
            return self.network(ids, attention_mask=(mask[:, None, None, :] - 1) * 1e9).logits

    with warnings.catch_warnings(action="ignore"):  # the older exporter takes a tenth of the time
        torch.onnx.export(
            Exported().eval(),
            (inputs["input_ids"], inputs["attention_mask"]),
            folder / "model.onnx",
            input_names=list(inputs),
            output_names=["logits"],
            dynamic_axes={name: {0: "rows", 1: "tokens"} for name in inputs} | {"logits": {0: "rows"}},
            dynamo=False,
        )
    network.config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder, network.eval(), tokenizer


class Server(ThreadingHTTPServer):
    """Serves a model. `fault` gets a call's number and texts, and may return a status, "slow", "short" or "drop"."""

    request_queue_size = 64

    def __init__(self, model):
        super().__init__(("127.0.0.1", 0), Handler)
        self.model, self.fault, self.latency = model, lambda number, texts: None, 0
        self.calls, self.in_flight, self.most_in_flight, self.lock = [], 0, 0, threading.Lock()
        threading.Thread(target=functools.partial(self.serve_forever, 0.01), daemon=True).start()
        self.client = functools.partial(post, f"http://127.0.0.1:{self.server_port}")

    def die(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that has timed out no longer listens."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, texts = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.calls.append((time.monotonic(), texts))
            fault = server.fault(len(server.calls), texts)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        time.sleep(1 if fault == "slow" else server.latency)
        with server.lock:
            server.in_flight -= 1
        if fault == "drop":
            return
        self.send_response(fault if isinstance(fault, int) else 200)
        if fault == 429:
            self.send_header("Retry-After", "0.3")
        self.end_headers()
        self.wfile.write(json.dumps(server.model.predict_proba(texts)[fault == "short" :].tolist()).encode())

    def log_message(self, *arguments):
        pass


def post(url, texts, timeout=30):
    with requests.Session() as session:
        session.trust_env = False  # no proxy
        response = session.post(url, json=texts, timeout=timeout)
    response.raise_for_status()
    return response.json()


@pytest.fixture
def server(review_model):
    running = Server(review_model)
    yield running
    running.die()
