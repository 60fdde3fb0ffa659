"""The models that the studies attack."""

from pathlib import Path

import joblib
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from .datasets import load_split

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CHINESE_SETS = ("waimai", "chnsenticorp_hotel")


def tfidf_victim(data: Path, name: str, cache: Path) -> Path:
    """A saved TF-IDF logistic regression: over words, or for Chinese over one and two characters."""
    path = cache / f"{name}-tfidf.joblib"
    if not path.exists():
        analyzer, longest = ("char", 2) if name in CHINESE_SETS else ("word", 1)
        vectorizer = TfidfVectorizer(analyzer=analyzer, ngram_range=(1, longest), min_df=2, sublinear_tf=True)
        pipeline = make_pipeline(vectorizer, LogisticRegression(C=10, max_iter=1000))
        cache.mkdir(parents=True, exist_ok=True)
        joblib.dump(pipeline.fit(*load_split(data, name, "train")), path)
    return path
