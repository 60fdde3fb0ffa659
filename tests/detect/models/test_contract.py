"""What every kind of model must do. Each kind comes with its own way to decide, which no adapter has a part in."""

import functools
import pickle
import pickletools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
import pandas as pd
import peft
import pytest
import torch
import transformers
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier, OutputCodeClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from fgws_attacks import attack
from fgws_detect import AdversarialDetector, as_model, load
from fgws_detect.errors import InputError
from fgws_detect.rivals import ConfidenceDetector
from fgws_detect.text.samples import FrameText

pytestmark = pytest.mark.filterwarnings(
    "ignore::FutureWarning", "ignore::DeprecationWarning", "error::fgws_detect.errors.ScoresMovedWarning"
)


class Deployed(NamedTuple):
    model: Any
    decide: Callable[[list[Any]], list[Any]]
    options: dict[str, Any] | None = None
    row: Callable[[str], Any] = str


def fitted(classifier, parts, target="binary"):
    y = {
        "binary": parts.labels,
        "three": [(label + len(text) % 2) for text, label in zip(parts.texts, parts.labels, strict=True)],
        "several": [
            [label, "film" in text, "," in text]
            for text, label in zip(parts.texts, parts.labels, strict=True)
        ],
    }[target]
    return make_pipeline(TfidfVectorizer(), classifier).fit(parts.texts, np.array(y))


def marked(table):
    return [np.flatnonzero(row).tolist() for row in table]


def estimator(classifier, target="binary"):
    def build(parts):
        pipeline = fitted(classifier, parts, target)
        read = marked if target == "several" else np.ndarray.tolist
        return Deployed(pipeline, lambda texts: read(pipeline.predict(texts)))

    return build


def thresholded_callable(parts):
    scores = fitted(LogisticRegression(C=9), parts).predict_proba
    return Deployed(scores, lambda texts: [int(p >= 0.3) for p in scores(texts)[:, 1]], {"threshold": 0.3})


def sigmoids(parts):
    scores = fitted(OneVsRestClassifier(LogisticRegression(C=9)), parts, "several").predict_proba
    cuts = [0.4, 0.2, 0.6]
    return Deployed(
        scores, lambda texts: marked(scores(texts) >= cuts), {"multi_label": True, "threshold": cuts}
    )


def logits(parts):
    pipeline = fitted(LinearSVC(), parts, "three")
    return Deployed(pipeline.decision_function, lambda texts: pipeline.predict(texts).tolist())


def labels_only(parts):
    predict = fitted(LinearSVC(), parts).predict
    return Deployed(predict, lambda texts: predict(texts).tolist())


def frame(parts):
    def table(rows):
        return pd.DataFrame([{"body": str(row), **row.cells} for row in rows])

    def row(text):
        return FrameText(text, "body", {"links": len(text) % 3})

    columns = make_column_transformer((TfidfVectorizer(), "body"), remainder="passthrough")
    pipeline = make_pipeline(columns, LogisticRegression(C=9)).fit(table(map(row, parts.texts)), parts.labels)
    return Deployed(pipeline, lambda rows: pipeline.predict(table(rows)).tolist(), row=row)


def one_at_a_time(network, tokenizer, read=None):
    @torch.no_grad()
    def decide(texts):
        rows = (network(**tokenizer(text, return_tensors="pt")).logits[0] for text in texts)
        return [read(row) if read else network.config.id2label[int(row.argmax())] for row in rows]

    return decide


def transformer(architecture, tokenizer=None, change=None, read=None, options=None, **config):
    def build(parts):
        network = parts.network(architecture, **config)
        pair = change(network) if change else network, parts.tokenizer(**tokenizer or {})
        return Deployed(pair, one_at_a_time(*pair, read), options)

    return build


def with_lora(network):
    config = peft.LoraConfig(task_type="SEQ_CLS", r=2, lora_alpha=1, init_lora_weights=False)
    return peft.get_peft_model(network, config).eval()


def in_int8(network):
    return torch.ao.quantization.quantize_dynamic(network, {torch.nn.Linear})


def with_float32_norms(network):
    for module in network.to(torch.bfloat16).modules():
        if isinstance(module, torch.nn.LayerNorm):
            module.float()
    return network


def compiled(parts):
    network, tokenizer = parts.network("bert"), parts.tokenizer()
    return Deployed((torch.compile(network, backend="eager"), tokenizer), one_at_a_time(network, tokenizer))


def short_pipeline(parts):
    pipeline = transformers.pipeline(
        "text-classification",
        parts.network("bert"),
        tokenizer=parts.tokenizer(),
        truncation=True,
        max_length=9,
    )
    return Deployed(pipeline, lambda texts: [row["label"] for row in pipeline(texts)])


def zero_shot(multi_label):
    def build(parts):
        network = parts.network("bert", id2label={0: "entailment", 1: "neutral", 2: "contradiction"})
        network.config.label2id = {name: index for index, name in network.config.id2label.items()}
        names = ["dull", "warm"]
        pipeline = transformers.pipeline(
            "zero-shot-classification",
            network,
            tokenizer=parts.tokenizer(),
            **{"candidate_labels": names, "hypothesis_template": "{}", "multi_label": multi_label},
        )

        def decide(texts):
            rows = [dict(zip(row["labels"], row["scores"], strict=True)) for row in map(pipeline, texts)]
            return [[n for n in names if row[n] >= 0.5] if multi_label else next(iter(row)) for row in rows]

        return Deployed(pipeline, decide)

    return build


def onnx_folder(parts):
    folder, network, tokenizer = parts.onnx()
    return Deployed(folder, one_at_a_time(network, tokenizer))


def onnx_session(parts):
    folder, network, tokenizer = parts.onnx()
    session = onnxruntime.InferenceSession((folder / "model.onnx").read_bytes())
    return Deployed((session, tokenizer), one_at_a_time(network, tokenizer), {"classes": ["ham", "spam"]})


KINDS = {
    "logistic regression": estimator(LogisticRegression()),
    "fixed threshold": estimator(FixedThresholdClassifier(LogisticRegression(), threshold=0.55, pos_label=0)),
    "threshold on a margin": estimator(FixedThresholdClassifier(LinearSVC(), threshold=0.4)),
    "tuned threshold": estimator(TunedThresholdClassifierCV(LogisticRegression(), scoring="f1", cv=2)),
    "SVC with probabilities": estimator(SVC(probability=True, class_weight={0: 1.1}, random_state=0)),
    "one against one": estimator(SVC(decision_function_shape="ovo", C=9), "three"),
    "grid search": estimator(GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [9]}, cv=2)),
    "output codes": estimator(OutputCodeClassifier(LinearSVC(), code_size=3, random_state=0), "three"),
    "one against the rest": estimator(OneVsRestClassifier(LogisticRegression(C=9)), "several"),
    "several outputs": estimator(MultiOutputClassifier(LinearSVC()), "several"),
    "frame": frame,
    "callable with a threshold": thresholded_callable,
    "callable of sigmoids": sigmoids,
    "callable of logits": logits,
    "callable of labels": labels_only,
    "BERT in bfloat16": transformer("bert", options={"precision": "bfloat16"}),
    "BERT padded on the left": transformer("bert", {"padding_side": "left"}),
    "one logit": transformer("bert", num_labels=1, read=lambda row: int(row > 0)),
    "multi-label head": transformer(
        "bert",
        problem_type="multi_label_classification",
        read=lambda row: [f"LABEL_{index}" for index in np.flatnonzero(row >= 0)],
    ),
    "GPT-2 with no pad token": transformer("gpt2", {"framed": False, "pad_token": None}, pad_token_id=None),
    "GPT-2 with two pad tokens": transformer("gpt2", {"framed": False}, pad_token_id=2),
    "Llama": transformer("llama", {"framed": False, "padding_side": "left"}),
    "XLNet": transformer("xlnet"),
    "BART": transformer("bart"),
    "PEFT": transformer("bert", change=with_lora),
    "int8": transformer("bert", change=in_int8),
    "mixed precisions": transformer("bert", change=with_float32_norms),
    "compiled": compiled,
    "pipeline with a max_length": short_pipeline,
    "zero-shot": zero_shot(False),
    "zero-shot with several labels": zero_shot(True),
    "ONNX folder": onnx_folder,
    "ONNX session": onnx_session,
}
# It takes ten times as long as the confidence detector, which the others get.
WITH_THE_COMBINED_DETECTOR = ("frame", "callable of labels", "output codes", "callable of sigmoids")


@pytest.fixture(scope="module", params=KINDS)
def kind(request, review_sample, make_network, make_tokenizer):
    parts = SimpleNamespace(
        texts=review_sample.texts[:200],
        labels=[int(label == "positive") for label in review_sample.labels[:200]],
        network=make_network,
        tokenizer=make_tokenizer,
        onnx=functools.partial(request.getfixturevalue, "onnx_export"),
    )
    deployed = KINDS[request.param](parts)
    rows = list(map(deployed.row, review_sample.texts[200:230]))
    model = as_model(deployed.model, **deployed.options or {})
    return SimpleNamespace(
        name=request.param, deployed=deployed, model=model, rows=rows, decisions=deployed.decide(rows)
    )


def decisions(model, rows):
    return model.predictions(model.decide(rows))


def test_decisions_are_the_models_own(kind):
    assert len(set(map(str, kind.decisions))) > 1
    assert decisions(kind.model, kind.rows) == kind.decisions
    assert [decisions(kind.model, [row])[0] for row in kind.rows[:6]] == kind.decisions[:6]
    assert (kind.model.decide(kind.rows).closest_margins() >= -1e-9).all()


def test_it_survives_pickling(kind):
    model = as_model(kind.model, batch_size=7, retries=2)
    model.learn_outputs(kind.rows)
    stored = pickle.dumps(model, protocol=2)  # which spells out each name in one opcode
    names = {name for code, name, _ in pickletools.genops(stored) if code.name == "GLOBAL"}
    assert {name for name in names if name.startswith("fgws")} == {"fgws_detect as_model"}
    again = pickle.loads(stored)
    for name in ("classes", "limits", "precision", "queries", "source", "frame", "has_scores"):
        assert getattr(again, name) == getattr(model, name)
    assert again.saved_options() == model.saved_options()
    assert decisions(again, kind.rows) == kind.decisions
    assert (again.ask(kind.rows).scores == model.ask(kind.rows).scores).all()


def test_a_reported_success_really_fools_it(kind):
    results = attack(kind.model, kind.rows[:10], recipe="deepwordbug", max_edits=0.8, budget=80)
    wins = [result for result in results if result.outcome == "success"]
    assert wins
    for result, decision in zip(wins, kind.deployed.decide([win.text for win in wins]), strict=True):
        assert result.prediction == decision != kind.decisions[result.source_row]


def test_a_detector_over_it_saves_and_loads(kind, tmp_path):
    detector_class = AdversarialDetector if kind.name in WITH_THE_COMBINED_DETECTOR else ConfidenceDetector
    detector, folder = detector_class(kind.model.exact(), fpr=0.2).fit(kind.rows[6:]), tmp_path / "guard"
    if kind.name in ("int8", "mixed precisions"):
        with pytest.raises(InputError, match="pass the model to load"):
            detector.save(folder, bundle_model=True)
        detector.save(folder)
        loaded = load(folder, model=kind.deployed.model)
    else:
        detector.save(folder, bundle_model=True)
        loaded = load(folder, trust=True, precision="float32")
    before, after = detector.inspect(kind.rows[:6]), loaded.inspect(kind.rows[:6])
    assert [record.prediction for record in after] == kind.decisions[:6]
    assert [record.score for record in after] == pytest.approx([record.score for record in before], abs=1e-3)
