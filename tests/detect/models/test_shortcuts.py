"""A text pipeline that is run without scikit-learn's input checks gives scikit-learn's own numbers."""

import unicodedata

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import SVC, LinearSVC

from fgws_detect import as_model
from fgws_detect.models.scikit_learn import shortcuts

ODD = ["", "zzzqqq", "film film film", "Café \ud83d 好", "the " * 3000, "A B_c it's 4 U2\x00FILM\tcharacters"]


class Shouting(TfidfVectorizer):
    def transform(self, texts):
        return 2 * super().transform(texts)


@pytest.mark.parametrize(
    "vectorizer",
    [
        TfidfVectorizer(),
        TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), stop_words="english", max_features=500),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), binary=True, strip_accents="unicode"),
        TfidfVectorizer(use_idf=False, analyzer=str.split),
        TfidfVectorizer(vocabulary=["the", "film", "unseen", "a", "b_c", "café"]),
        TfidfVectorizer(norm="l1"),
        TfidfVectorizer(norm=None),
        TfidfVectorizer(dtype=np.float32),
        CountVectorizer(),
        CountVectorizer(binary=True, dtype=np.float32),
        Shouting(),
        make_union(TfidfVectorizer(), CountVectorizer(analyzer="char")),
        make_union(TfidfVectorizer(), CountVectorizer()).set_params(
            transformer_weights={"countvectorizer": 3}
        ),
    ],
    ids=repr,
)
def test_features(vectorizer, review_sample):
    vectorizer.fit(review_sample.texts[:200])
    if isinstance(vectorizer, TfidfVectorizer):
        vectorizer.set_params(sublinear_tf=not vectorizer.sublinear_tf)  # which holds only from the next fit
    for texts in ([*review_sample.texts[200:240], *ODD], *([text] for text in ODD)):
        ours, theirs = shortcuts.transform(vectorizer, texts), vectorizer.transform(texts)
        assert (type(ours), ours.dtype, ours.indices.dtype) == (
            type(theirs),
            theirs.dtype,
            theirs.indices.dtype,
        )
        np.testing.assert_allclose(ours.toarray(), theirs.toarray(), rtol=1e-12)


def test_each_character_parts_or_joins_words_as_for_scikit_learn():
    characters = [char for char in map(chr, range(0x20000)) if unicodedata.category(char) not in ("Cn", "Lo")]
    texts = [f"Good{char}film {char} incomprehensibilities{char}" for char in characters]
    vectorizer = CountVectorizer().fit(texts)
    assert (shortcuts.transform(vectorizer, texts) != vectorizer.transform(texts)).nnz == 0


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "classifier", [LogisticRegression(C=9), LinearSVC(fit_intercept=False), SVC()], ids=repr
)
def test_scores(classifier, classes, review_sample):
    texts = review_sample.texts[:90]
    pipeline = make_pipeline(TfidfVectorizer(), classifier).fit(
        texts, [len(text) % classes for text in texts]
    )
    X, model = pipeline[0].transform([*texts, *ODD]), as_model(pipeline)
    for method in filter(lambda name: hasattr(classifier, name), ("decision_function", "predict_proba")):
        np.testing.assert_allclose(getattr(shortcuts, method)(classifier, X), getattr(classifier, method)(X))
    pipeline.fit(texts, [len(text) // 2 % classes for text in texts])
    assert model.predictions(model.decide([*texts, *ODD])) == pipeline.predict([*texts, *ODD]).tolist()
