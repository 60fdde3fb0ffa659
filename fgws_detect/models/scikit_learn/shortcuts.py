"""The commonest steps of a text pipeline, without scikit-learn's input checks, which are most of a short call's time.

Each function gives what the step's own method gives, and calls that for a class or a setting that it does not know.
"""

import re
from itertools import repeat
from typing import Any

import numpy as np
from scipy import sparse, special
from sklearn import get_config

from fgws_detect.text.numbering import split_lines
from fgws_detect.text.samples import lengths_of

# With these settings, the terms of a text are its runs of word characters. ASCII ones are cut in many texts at once.
_SINGLE_WORDS = {
    **dict.fromkeys(("preprocessor", "tokenizer", "strip_accents", "stop_words")),
    **{"input": "content", "analyzer": "word", "lowercase": True, "ngram_range": (1, 1)},
    "token_pattern": r"(?u)\b\w\w+\b",
}
_SPACED = bytes(ord(c.lower() if c.isalnum() or c == "_" else " ") for c in map(chr, range(128))).ljust(256)
_OTHER_LETTER = re.compile(r"[^\0-\x7f\W]")
_FEW_CHARACTERS = 1_500  # for which the analyser is quicker than arrays


def kind(estimator: Any) -> str:
    """The name of one of scikit-learn's or imbalanced-learn's own classes. Empty for a subclass, which may differ."""
    own = type(estimator)
    return own.__name__ if own.__module__.startswith(("sklearn.", "imblearn.")) else ""


def transform(step: Any, X: Any) -> Any:
    if kind(step) == "FeatureUnion" and not (step.transformer_weights or step.n_jobs):
        parts = [part for _, part in step.transformer_list]
        if all(kind(part) in ("CountVectorizer", "TfidfVectorizer") for part in parts):
            return sparse.hstack([transform(part, X) for part in parts], format="csr")
    weighting = getattr(step, "_tfidf", None)  # it has the settings as they were when the step was fitted
    is_counter = kind(step) == "CountVectorizer" and hasattr(step, "vocabulary_")
    is_tfidf = kind(step) == "TfidfVectorizer" and weighting and weighting.norm == "l2"
    if not (isinstance(X, list) and (is_counter or (is_tfidf and step.dtype == np.float64))):
        return step.transform(X)
    rows, columns, counts = _count_terms(step, X)
    values = (counts > 0 if step.binary else counts).astype(step.dtype)
    if is_tfidf and weighting:
        if weighting.sublinear_tf:
            values = np.log(values) + 1
        if hasattr(weighting, "idf_"):
            values *= weighting.idf_[columns]
        norms = np.sqrt(np.bincount(rows, values * values))[rows]
        np.divide(values, norms, out=values, where=norms > 0)
    starts = rows.searchsorted(np.arange(len(X) + 1))
    table = sparse.csr_array if get_config().get("sparse_interface") == "sparray" else sparse.csr_matrix
    return table((values, columns.astype(np.int32), starts.astype(np.int32)), (len(X), len(step.vocabulary_)))


def _count_terms(vectorizer: Any, texts: list[Any]) -> tuple[Any, Any, Any]:
    """The row, the column and the count of each term that a text has, in order."""
    analyze = vectorizer.build_analyzer()
    column_of, width = vectorizer.vocabulary_.get, len(vectorizer.vocabulary_)
    settings_match = (getattr(vectorizer, name) == own for name, own in _SINGLE_WORDS.items())
    if sum(lengths_of(texts)) > _FEW_CHARACTERS and all(settings_match):
        # Texts with letters beyond ASCII go through the vectoriser's own analyser.
        others = {
            row: analyze(one)
            for row, one in enumerate(texts)
            if not (isinstance(one, str) and (one.isascii() or not _OTHER_LETTER.search(one)))
        }
        lines = ["" if row in others else text for row, text in enumerate(texts)]
        line = " ".join(lines).encode("ascii", "replace").translate(_SPACED)
        words, ids, rows, starts, stops = split_lines(line, list(map(len, lines)), others)
        columns = np.fromiter(map(column_of, words, repeat(-1)), np.int64, len(words))[ids]
        columns[stops - starts == 1] = -1  # the token pattern takes two characters or more
    else:
        found: list[int] = []
        ends = [0]
        for terms in map(analyze, texts):
            found += map(column_of, terms, repeat(-1))
            ends.append(len(found))
        rows, columns = np.arange(len(texts)).repeat(np.diff(ends)), np.array(found, dtype=np.int64)
    cells = (rows * width + columns)[columns >= 0].astype(np.min_scalar_type(-len(texts) * width - 1))
    cells, counts = np.unique(cells, return_counts=True)
    return *np.divmod(cells, width), counts


def decision_function(classifier: Any, X: Any) -> Any:
    is_linear = (
        kind(classifier) in ("LogisticRegression", "LinearSVC") and type(classifier.coef_) is np.ndarray
    )
    if not (is_linear and getattr(X, "format", None) == "csr" and np.isfinite(X.data).all()):
        return classifier.decision_function(X)
    scores = X @ classifier.coef_.T + classifier.intercept_
    return scores[:, 0] if scores.shape[1] == 1 else scores


def predict_proba(classifier: Any, X: Any) -> Any:
    # Before scikit-learn 1.8, `multi_class` and the solver chose among several formulas.
    if kind(classifier) != "LogisticRegression" or hasattr(classifier, "multi_class"):
        return classifier.predict_proba(X)
    if (scores := decision_function(classifier, X)).ndim == 2:
        return special.softmax(scores, axis=1)
    second = special.expit(scores)
    return np.array([1 - second, second]).T
