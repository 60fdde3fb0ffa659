import csv
import gc
import json
import re
import string
from importlib.resources import files
from types import SimpleNamespace

import joblib
import pytest
from click.testing import CliRunner
from hypothesis import settings
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fgws_bench.hownet import write_resources
from fgws_detect.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def review_sample():
    """The demo's model-written reviews."""
    lines = files("fgws_attacks").joinpath("data/reviews.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    return SimpleNamespace(texts=[row["text"] for row in rows], labels=[row["label"] for row in rows])


@pytest.fixture(scope="session")
def review_model(review_sample):
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(C=20))
    return pipeline.fit(review_sample.texts, review_sample.labels)


@pytest.fixture(scope="session")
def spam_filter():
    """A model trained on half of the demo's model-written messages, and the other half by class."""
    lines = files("fgws_attacks").joinpath("data/messages.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    train, labels = ([row[key] for row in rows[::2]] for key in ("text", "label"))
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=20)).fit(train, labels)
    right = [row for row in rows[1::2] if model.predict([row["text"]])[0] == row["label"]]
    ham, spam = ([row["text"] for row in right if row["label"] == label] for label in ("ham", "spam"))
    return SimpleNamespace(model=model, train=train, train_labels=labels, ham=ham, spam=spam)


@pytest.fixture(scope="session")
def spam_detector(spam_filter):
    """It guards ham, and has seen no attack and none of the last 30 honest messages."""
    from fgws_detect import AdversarialDetector

    options = {"fpr": {"ham": 0.05}, "train": spam_filter.train, "train_labels": spam_filter.train_labels}
    return AdversarialDetector(spam_filter.model, **options).fit(
        spam_filter.ham[:-30] + spam_filter.spam[:10]
    )


@pytest.fixture(scope="session")
def review_file(tmp_path_factory, review_sample):
    path = tmp_path_factory.mktemp("reviews") / "reviews.csv"
    with open(path, "w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(
            [("text", "label"), *zip(review_sample.texts, review_sample.labels, strict=True)]
        )
    return path


@pytest.fixture(scope="session")
def review_model_file(tmp_path_factory, review_model):
    path = tmp_path_factory.mktemp("model") / "model.joblib"
    joblib.dump(review_model, path)
    return path


@pytest.fixture(scope="session")
def fgws():
    """Run the command in this process. Anything but a clean exit or a message for the user is raised."""
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, review_sample):
    """The folder of an untrained one-layer BERT whose vocabulary is the reviews' words and single letters."""
    import torch
    import transformers

    words = {word for text in review_sample.texts for word in re.findall(r"[a-z]+|[^a-z ]", text.lower())}
    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    tokens = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *sorted(words)])
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(tokens), **sizes)).save_pretrained(folder)
    transformers.BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_classifier(tmp_path_factory, tiny_encoder, review_sample):
    """The folder of that BERT, trained on the reviews."""
    from fgws_attacks.hardening.api import harden
    from fgws_attacks.hardening.options import Training

    out = tmp_path_factory.mktemp("classifier") / "model"
    options = Training(method="plain", epochs=8, learning_rate=5e-3, device="cpu")
    harden(tiny_encoder, review_sample.texts, review_sample.labels, out, options)
    return str(out)


@pytest.fixture(scope="session")
def calibrated(review_model, review_sample):
    from fgws_attacks import calibrate

    return calibrate(review_model, review_sample.texts[:200], review_sample.labels[:200], max_queries=1500)


@pytest.fixture(scope="session")
def review_attacks(review_model, review_sample):
    """Successes on reviews that `calibrated` has not seen."""
    from fgws_attacks import attack

    return [
        result for result in attack(review_model, review_sample.texts[200:]) if result.outcome == "success"
    ]


@pytest.fixture(scope="session")
def distilbert_model():
    from fgws_detect import as_model

    return as_model("distilbert/distilbert-base-uncased-finetuned-sst-2-english", device="cpu")


@pytest.fixture(scope="session")
def hownet(tmp_path_factory):
    """A few invented senses, in OpenHowNet's own format."""
    groups = [
        ("en", "adj", ["aValue|属性值", "good|好"], "good fine superb"),
        ("en", "adj", ["aValue|属性值", "good|好", "very|很"], "perfect"),
        ("en", "adj", ["aValue|属性值", "thin|细"], "fine slender"),
        ("en", "noun", ["aValue|属性值", "good|好"], "virtue"),
        ("en", "noun", ["shows|表演物"], "film movie"),
        ("en", "noun", ["place|地方", "ProperName|专"], "paris lyon"),
        ("ch", "adj", ["aValue|属性值", "taste|味道"], "好吃 美味 可口 甘"),
        ("ch", "verb", ["aValue|属性值", "taste|味道"], "好吃 美味 可口 甘"),
    ]
    senses = [
        (language, {"word": word, "pos": pos, "sememes": sememes})
        for language, pos, sememes, words in groups
        for word in words.split()
    ]
    return str(write_resources(senses, tmp_path_factory.mktemp("hownet")))


@pytest.fixture(scope="module", autouse=True)
def small_heap():
    """Each full collection would walk all that earlier modules have imported and loaded, which takes seconds."""
    gc.collect()
    gc.freeze()
