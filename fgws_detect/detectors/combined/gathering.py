"""From texts to their evidence: ask the model, read the markup, cut into words, look those up, normalise, and score."""

from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fgws_detect.models import Model
from fgws_detect.models.answers import Floats, Indices
from fgws_detect.text import Edits, Text, Word
from fgws_detect.text.batch import Batch
from fgws_detect.text.stretches import beside, whole_word_edits

from .code import code_in, in_code
from .corrections import corrections
from .domain import Domain
from .evidence import Evidence
from .pages import Pages, pages_of
from .queries import Queries
from .word_features import word_features
from .word_model import WordModel
from .worst_words import WordsOf

_MOST_CONTENT_WORDS = 2_000


def gather(originals: list[Text], model: Model, domain: Domain, word_model: WordModel) -> Evidence:
    found = enumerate(map(pages_of, originals)) if domain.reads_markup else ()
    pages = Pages(originals, model.decide(originals), {row: own for row, own in found if own})
    texts, answers = pages.words_alone(model)
    overlong, predicted, vocabulary = (
        model.overlong(texts),
        answers.weakest(domain.guarded),
        domain.vocabulary,
    )

    batch = visible = domain.language.batch(domain.flattened(texts))
    all_words: WordsOf = cache(lambda row: domain.language.words(batch.texts[row]))
    of_words = vocabulary.entries(batch.words)
    entries = visible_entries = of_words.take(batch.ids)
    readings = domain.worst_words.readings(texts, batch, of_words, all_words) if domain.worst_words else {}
    code = _leave_code_out(entries, batch, texts, all_words, domain)
    if overlong:
        visible, is_visible = _within_window(batch, texts, overlong, all_words, model)
        of_words, visible_entries = vocabulary.entries(visible.words), entries[is_visible]

    by_row = corrections(domain, batch)
    by_row |= {row: tuple(sorted(beside(by_row.get(row, ()), own))) for row, own in readings.items()}
    edits, is_corrected = _corrected(by_row, batch, visible, texts, all_words, model)
    content = _content(visible, visible_entries, is_corrected)
    features, guesses = word_features(vocabulary, visible, of_words, content, predicted)
    features |= {"corrected": is_corrected[content].astype(float), "spotted": np.zeros(len(content))}

    evidence = Evidence(
        *(texts, pages, model, domain, answers, predicted, overlong, batch, all_words, entries, code),
        *(visible, visible_entries, edits, content, features, guesses, np.empty(len(content))),
        Queries(model, texts, answers),
    )
    features |= _stored_features(evidence, word_model)
    evidence.word_log_odds[:] = word_model.log_odds(features)
    return evidence


def _leave_code_out(
    entries: np.ndarray, batch: Batch, texts: list[Text], all_words: WordsOf, domain: Domain
) -> dict[int, list[Word]]:
    """Changes the `entries` of the tokens in code, and gives its stretches by row."""
    by_row = {}
    for row, text in enumerate(texts) if domain.reads_markup else ():
        if code := code_in(text, domain.vocabulary):
            own, is_code = entries[batch.of(row)], in_code(all_words(row), code)
            own["length"][is_code] = own["is_content"][is_code] = 0
            is_number = is_code & [word[0].isdigit() for word in batch.documents[row]]
            own["surrogate_row"][is_number] = own["class_scores_row"][is_number] = -1
            by_row[row] = code
    return by_row


def _within_window(
    batch: Batch, texts: list[Text], overlong: list[int], all_words: WordsOf, model: Model
) -> tuple[Batch, NDArray[np.bool_]]:
    """Also whether each token of `batch` is in it."""
    documents, is_visible = list(batch.documents), np.ones(len(batch.ids), bool)
    for row in overlong:
        words = model.within_window(texts[row], all_words(row))
        documents[row] = [word.text.lower() for word in words]
        is_visible[batch.of(row)] = list(map(set(words).__contains__, all_words(row)))
    return Batch(batch.texts, documents), is_visible


def _corrected(
    by_row: dict[int, Edits],
    batch: Batch,
    visible: Batch,
    texts: list[Text],
    all_words: WordsOf,
    model: Model,
) -> tuple[list[Edits], NDArray[np.bool_]]:
    """Each text's corrections inside the model's window, and which of the `visible` tokens they touch."""
    found: list[Edits] = [()] * len(texts)
    is_corrected = np.zeros(len(visible.ids), bool)
    for row, edits in by_row.items():
        words = model.within_window(texts[row], all_words(row))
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
