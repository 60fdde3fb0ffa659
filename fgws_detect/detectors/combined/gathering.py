"""From texts to their evidence: ask the model, cut into words, look those up, normalise, and score each word."""

from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fgws_detect.models import Model
from fgws_detect.models.answers import Floats, Indices
from fgws_detect.text import Edits, Text
from fgws_detect.text.batch import Batch
from fgws_detect.text.stretches import whole_word_edits

from .corrections import corrections
from .domain import Domain
from .evidence import Evidence
from .queries import Queries
from .word_features import word_features
from .word_model import WordModel

_MOST_CONTENT_WORDS = 2_000


def gather(texts: list[Text], model: Model, domain: Domain, word_model: WordModel) -> Evidence:
    answers, overlong, vocabulary = model.decide(texts), model.overlong(texts), domain.vocabulary
    predicted = answers.weakest(domain.guarded)

    batch = visible = domain.language.batch(domain.flattened(texts))
    if overlong:
        visible = _within_window(batch, texts, overlong, model, domain)
    of_words = vocabulary.entries(visible.words)
    visible_entries = of_words.take(visible.ids)
    entries = vocabulary.entries(batch.words).take(batch.ids) if overlong else visible_entries

    edits, is_corrected = _corrected(batch, visible, texts, model, domain)
    content = _content(visible, visible_entries, is_corrected)
    features, guesses = word_features(vocabulary, visible, of_words, content, predicted)
    features |= {"corrected": is_corrected[content].astype(float), "spotted": np.zeros(len(content))}

    evidence = Evidence(
        *(texts, model, domain, answers, predicted, overlong, batch, entries, visible, visible_entries),
        *(edits, content, features, guesses, np.zeros(len(content)), Queries(model, texts, answers)),
    )
    features |= _stored_features(evidence, word_model)
    return replace(evidence, word_log_odds=word_model.log_odds(features))


def _within_window(
    batch: Batch, texts: list[Text], overlong: list[int], model: Model, domain: Domain
) -> Batch:
    documents = list(batch.documents)
    for row in overlong:
        words = model.within_window(texts[row], domain.language.words(batch.texts[row]))
        documents[row] = [word.text.lower() for word in words]
    return Batch(batch.texts, documents)


def _corrected(
    batch: Batch, visible: Batch, texts: list[Text], model: Model, domain: Domain
) -> tuple[list[Edits], NDArray[np.bool_]]:
    """Each text's corrections inside the model's window, and which of the `visible` tokens they touch."""
    found: list[Edits] = [()] * len(texts)
    is_corrected = np.zeros(len(visible.ids), bool)
    for row, edits in corrections(domain, batch).items():
        words = model.within_window(texts[row], domain.language.words(batch.texts[row]))
        found[row], touched = whole_word_edits(
            batch.texts[row], model.within_window(texts[row], edits), words
        )
        is_corrected[visible.of(row)][touched] = True
    return found, is_corrected


def _content(batch: Batch, entries: np.ndarray, is_corrected: NDArray[np.bool_]) -> Indices:
    is_content = (entries["is_content"] > 0) | is_corrected
    for row in (batch.sizes > _MOST_CONTENT_WORDS).nonzero()[0].tolist():
        own = is_content[batch.of(row)]
        rarest = np.lexsort((entries["rated"]["domain_rate"][batch.of(row)], ~own))
        own[rarest[_MOST_CONTENT_WORDS:]] = False
    return is_content.nonzero()[0]


def _stored_features(evidence: Evidence, word_model: WordModel) -> dict[str, Floats]:
    """Word features that no new detector is fitted on, for a stored one that has them."""
    features, rows = {}, range(len(evidence.texts))
    if spotter := evidence.domain.spotter:
        features["spotted"] = spotter.log_odds(evidence.batch.texts, list(map(evidence.words, rows)))
    if "capital" in word_model.inputs:
        words = chain.from_iterable(map(evidence.words, rows))
        features["capital"] = np.array([word.start > 0 and word.text[0].isupper() for word in words], float)
    return features
