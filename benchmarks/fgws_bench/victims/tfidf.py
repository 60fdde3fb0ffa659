"""TF-IDF logistic regression: over words, or in a language without spaces over one and two characters."""

from typing import Any

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

from fgws_detect.languages import get_language


def train_tfidf(texts: list[Any], labels: list[Any], language: str) -> Any:
    """Where each label is a list, the columns of the fitted pipeline are the names in those lists, sorted."""
    analyzer, longest = ("char", 2) if not get_language(language).has_spaces else ("word", 1)
    features = TfidfVectorizer(analyzer=analyzer, ngram_range=(1, longest), min_df=2, sublinear_tf=True)
    X: Any = texts
    if not isinstance(texts[0], str):
        features, X = make_column_transformer((features, 0), (features, 1)), np.array(texts, dtype=object)
    classifier = LogisticRegression(C=10, max_iter=1000)
    if isinstance(labels[0], list):
        classifier, labels = OneVsRestClassifier(classifier), MultiLabelBinarizer().fit_transform(labels)
    return make_pipeline(features, classifier).fit(X, labels)
