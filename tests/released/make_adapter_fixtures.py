"""Pickles one adapter of each kind with a release's own code, beside what it answered.

PYTHONPATH=CHECKOUT python make_adapter_fixtures.py COMMIT
"""

import pickle
import sys
import tempfile
from pathlib import Path

import joblib
import pandas as pd
import tokenizers
import torch
import transformers
from released_models import FIXTURES, labels_only_model, multi_label_model, review_model
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fgws_detect import as_model

TEXTS = ["a good film", "a bad film", "win a free prize", "good " * 6 + "bad " * 20]


def transformer(labels):
    words = ["[PAD]", "[UNK]", "a", "good", "bad", "film", "prize"]
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: i for i, w in enumerate(words)}, "[UNK]"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="[PAD]", unk_token="[UNK]", model_max_length=16
    )
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=4,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=4,
        max_position_embeddings=32,
        initializer_range=0.8,
        num_labels=labels,
        attn_implementation="eager",
    )
    return transformers.BertForSequenceClassification(config).eval(), tokenizer


def exported(network, tokenizer):
    class Exported(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.network = network

        def forward(self, ids, mask):
            return self.network(ids, attention_mask=(mask[:, None, None, :] - 1) * 1e9).logits

    folder, names = Path(tempfile.mkdtemp()), ["input_ids", "attention_mask"]
    inputs = tokenizer(TEXTS[:2], return_tensors="pt")
    torch.onnx.export(
        Exported().eval(),
        tuple(inputs[name] for name in names),
        folder / "model.onnx",
        input_names=names,
        output_names=["logits"],
        dynamic_axes={name: {0: "rows", 1: "tokens"} for name in names},
        dynamo=False,
    )
    tokenizer.save_pretrained(folder)
    return folder


def adapters(release):
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(TEXTS, ["yes", "no", "no", "yes"])
    yield "estimator", as_model(pipeline)
    yield "callable", as_model(review_model, classes=["no", "yes"])
    yield "network", as_model(transformer(2), precision="float32")
    if release == "4cff8d3":
        return
    frame = pd.DataFrame({"body": TEXTS, "links": [0, 1, 5, 0]})
    columns = make_column_transformer((TfidfVectorizer(), "body"), remainder="passthrough")
    over_frame = make_pipeline(columns, LogisticRegression()).fit(frame, [0, 0, 1, 0])
    yield "frame", as_model(over_frame, cells={"links": 2}, threshold=0.3)
    yield "callable over a frame", as_model(over_frame.predict_proba, text_column="body", cells={"links": 4})
    yield "labels", as_model(labels_only_model, classes=["ham", "spam"], batch_size=2, retries=1)
    yield "several labels", as_model(multi_label_model, multi_label=True, threshold=[0.2, 0.7])
    options = {"precision": "float32", "max_length": 9}
    yield "one logit", as_model(transformer(1), classes=["no", "yes"], threshold=0.4, **options)
    yield "longer than the tokenizer's", as_model(transformer(2), precision="float32", max_length=30)
    yield "exact", as_model(transformer(2), precision="bfloat16").exact()
    yield (
        "zero-shot",
        as_model(transformer(3), classes=["good", "bad"], hypothesis_template="a {}", **options),
    )
    onnx = as_model(exported(*transformer(2)), classes=["no", "yes"], max_length=9)
    onnx.source = "model"
    yield "onnx", onnx


def record(model):
    texts = model.probe_texts(TEXTS) if hasattr(model, "probe_texts") else TEXTS
    found = {
        "texts": TEXTS,
        "log_probs": model.log_probs(texts).tolist(),
        "visible": model.visible(TEXTS[-1]),
        "attributes": {name: getattr(model, name) for name in ("classes", "source", "queries")},
        "pickle": pickle.dumps(model),
    }
    if hasattr(model, "ask"):
        found |= {"predictions": model.predictions(model.ask(texts)), "limits": vars(model.limits)}
    return found


if __name__ == "__main__":
    cases = {name: record(model) for name, model in adapters(sys.argv[1])}
    joblib.dump(cases, FIXTURES / sys.argv[1] / "adapters.joblib", compress=("xz", 9))
