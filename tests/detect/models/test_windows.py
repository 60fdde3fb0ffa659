"""How much of a text a transformer reads, against its own pipeline and tokenizer."""

import json
import pickle
import shutil
from random import Random

import numpy as np
import pytest
import tokenizers
import torch
import transformers

from fgws_detect import AdversarialDetector, as_model, load
from fgws_detect.errors import InputError
from fgws_detect.models import ModelWrapper
from fgws_detect.rivals import ConfidenceDetector
from fgws_detect.text import fields

LONG = "the film was long and the book was short, " * 12


def scores(pipeline, text):
    return [row["score"] for row in sorted(pipeline([text], top_k=None)[0], key=lambda row: row["label"])]


@pytest.mark.parametrize("name", ["deberta-v2", "llama", "modernbert", "t5"])
@pytest.mark.parametrize("stated", [{}, {"model_max_length": 40}, {"model_max_length": 90}], ids=str)
def test_without_a_table_of_positions_it_reads_what_the_pipeline_reads(
    name, stated, make_network, make_tokenizer
):
    network, tokenizer = make_network(name), make_tokenizer(**stated)
    assert len(tokenizer(LONG).input_ids) > 100
    for options in (
        {},
        {"truncation": True},
        {"truncation": True, "max_length": 100},
        {"max_length": 100},
        {"truncation": "do_not_truncate", "max_length": 9},
    ):
        pipeline = transformers.pipeline("text-classification", network, tokenizer=tokenizer, **options)
        model = as_model(pipeline, precision="float32")
        assert np.exp(model.log_probs([LONG])[0]) == pytest.approx(scores(pipeline, LONG), abs=1e-5)
        read = tokenizer(LONG, return_offsets_mapping=True, **options).offset_mapping
        assert model.visible(LONG) == (len(LONG) if len(read) > 100 else read[-2][1],)


@pytest.mark.parametrize(
    ("name", "stated", "max_length", "window"),
    [
        ("deberta-v2", None, None, 66),
        ("deberta-v2", 90, None, 90),
        ("deberta-v2", 40, 100, 100),
        ("bert", 40, None, 40),
        ("bert", 40, 50, 50),
        ("bert", 90, 100, 66),
        ("roberta", None, 100, 64),
    ],
)
def test_the_window_of_a_bare_network(name, stated, max_length, window, make_network, make_tokenizer):
    model = as_model((make_network(name), make_tokenizer(model_max_length=stated)), max_length=max_length)
    assert model.window == window
    assert model.ask([LONG]).holds.sum() == 1


@pytest.mark.parametrize("options", [{}, {"max_length": 100}], ids=str)
def test_a_pipelines_length_is_saved(options, make_network, make_tokenizer, review_sample, tmp_path):
    network, tokenizer = make_network("deberta-v2"), make_tokenizer()
    model = as_model(transformers.pipeline("text-classification", network, tokenizer=tokenizer, **options))
    ConfidenceDetector(model, fpr=0.2).fit(review_sample.texts[:20]).save(tmp_path / "a", bundle_model=True)
    for again in (load(tmp_path / "a").model_, pickle.loads(pickle.dumps(model))):
        assert again.visible(LONG) == model.visible(LONG) > as_model((network, tokenizer)).visible(LONG)
    if not options:
        with pytest.raises(InputError, match="the limit is 8,192"):
            model.ask([LONG * 80])


def test_a_zero_shot_pipeline_reads_past_the_stated_positions(make_network, make_tokenizer):
    network = make_network("deberta-v2", id2label={0: "entailment", 1: "other"}, label2id={"entailment": 0})
    pipeline = transformers.pipeline(
        "zero-shot-classification", network, tokenizer=make_tokenizer(), candidate_labels=["dull", "warm"]
    )
    model = as_model(pipeline, precision="float32")
    assert model.visible(LONG) == (len(LONG),)
    assert np.exp(model.log_probs([LONG])).max() == pytest.approx(pipeline(LONG)["scores"][0], abs=1e-5)


@pytest.mark.parametrize(
    ("settings", "window"),
    [
        ({}, 66),
        ({"max_position_embeddings": 20}, 20),
        ({"max_position_embeddings": 20, "position_biased_input": False}, 100),
        (
            {"max_position_embeddings": 20, "global_rope_theta": 1e4, "position_embedding_type": "absolute"},
            100,
        ),
    ],
)
def test_an_export_may_be_told_to_read_more(settings, window, onnx_export, tmp_path):
    file = shutil.copytree(onnx_export[0], tmp_path / "model") / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))
    assert as_model(file.parent, max_length=100).window == window


def expanding(make_tokenizer, **options):
    """As XLM-R's normaliser does, NFKC makes four characters of ㌚ and eighteen of ﷺ."""
    tokenizer = make_tokenizer(**options)
    tokenizer.backend_tokenizer.normalizer = tokenizers.normalizers.NFKC()
    return tokenizer


def test_a_text_is_said_to_fit_exactly_when_it_does(make_network, make_tokenizer):
    tokenizer, random = expanding(make_tokenizer), Random(0)
    model = as_model((make_network("bert"), tokenizer))
    texts = ["".join(random.choices("㌚ﷺ好a .", k=random.randrange(14))) + " dull" for _ in range(200)]
    for text in ["㌚" * 6 + " dull", "ﷺﷺ dull", *texts]:
        fits, spans = len(tokenizer(text).input_ids) <= model.window, model.windows(text)
        assert (spans == [(0, len(text))]) == fits == (model.visible(text) == (len(text),))
        assert all(len(tokenizer(text[start:end]).input_ids) <= model.window for start, end in spans)


@pytest.mark.parametrize("kind", ["expanding", "cuts on the left", "slow", "zero-shot", "onnx"])
def test_the_overlong_rows_are_those_that_are_cut_or_have_several_windows(
    kind, make_network, make_tokenizer, onnx_export
):
    tokenizer = {
        "cuts on the left": make_tokenizer(truncation_side="left"),
        "slow": transformers.ByT5Tokenizer(),
    }.get(kind, expanding(make_tokenizer))
    options = {"classes": ["dull", "warm"], "hypothesis_template": "It is {}."} if kind == "zero-shot" else {}
    model = as_model(onnx_export[0] if kind == "onnx" else (make_network("bert"), tokenizer), **options)
    singles = ["", "ﷺﷺ dull", LONG * 9, *(LONG[:end] for end in range(0, 300, 3))]
    texts = [*singles, *((text, "a dull film") for text in singles)]
    expected = [
        row
        for row, text in enumerate(texts)
        if model.visible(text) != tuple(map(len, fields(text)))
        or any(len(model.windows(side)) > 1 for side in fields(text))
    ]
    assert 0 < len(expected) < len(texts)
    assert model.overlong(texts) == ModelWrapper(model).overlong(texts) == expected
    assert model.overlong([]) == as_model(len).overlong(texts) == []


def finder(network, token):
    """Makes `network` give class 1 exactly when it is fed `token`."""

    def decide(module, args, inputs, output):
        found = (inputs["input_ids"] == token).any(dim=1).float()
        output.logits = output.logits / 100 + 4 * torch.stack([1 - found, found], dim=1)

    network.register_forward_hook(decide, with_kwargs=True)
    return network


@pytest.mark.parametrize("kind", ["expanding", "cuts on the left", "slow"])
def test_the_windows_check_sees_what_is_pushed_out(kind, make_network, make_tokenizer, review_sample):
    tokenizer, text = {
        "expanding": (expanding(make_tokenizer), "㌚" * 6 + " #"),
        "cuts on the left": (make_tokenizer(truncation_side="left"), "# " + LONG),
        "slow": (transformers.ByT5Tokenizer(), LONG + "#"),
    }[kind]
    network = finder(make_network("bert"), tokenizer.convert_tokens_to_ids("#"))
    model = as_model((network, tokenizer), precision="float32")
    sample = [review[:50] for review in review_sample.texts[:60]]
    [record] = AdversarialDetector(model, fpr=0.1).fit(sample).inspect([text])
    assert (record.prediction, record.flag, record.reason) == ("LABEL_0", True, "padding")
