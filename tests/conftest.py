import json
from importlib.resources import files
from types import SimpleNamespace

import pytest
from hypothesis import settings
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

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
def distilbert_model():
    from fgws_detect import as_model

    return as_model("distilbert/distilbert-base-uncased-finetuned-sst-2-english", device="cpu")
