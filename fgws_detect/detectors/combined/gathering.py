"""From texts to their evidence: ask the model, read the markup, cut into words, look those up, normalise, and score."""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fgws_detect.models import Model
from fgws_detect.models.answers import Floats, Indices
from fgws_detect.text import Edits, Text, Word
from fgws_detect.text.batch import Batch
from fgws_detect.text.plain import are_plain
from fgws_detect.text.stretches import beside, whole_word_edits

from .code import code_in, in_code
from .corrections import corrections
from .domain import Domain
from .evidence import Evidence
from .pages import Pages, pages_of
from .queries import Queries
from .word_features import word_features
from .word_model import WordModel

_MOST_CONTENT_WORDS = 2_000


def gather(originals: list[Text], model: Model, domain: Domain, word_model: WordModel) -> Evidence:
    marked = np.flatnonzero(~are_plain(originals)).tolist() if domain.reads_markup else []
    by_page = {row: found for row in marked if (found := pages_of(originals[row]))}
    pages = Pages(originals, model.decide(originals), by_page)
    texts, answers = pages.words_alone(model)
    overlong, predicted = model.overlong(texts), answers.weakest(domain.guarded)

    vocabulary, batch = domain.vocabulary, domain.language.batch(domain.flattened(texts))
    of_words = vocabulary.entries(batch.words)
    visible, entries = batch, of_words.take(batch.ids)
    readings = domain.worst_words.readings(texts, batch, of_words) if domain.worst_words else {}
    code = {row: own for row in marked if (own := code_in(texts[row], vocabulary))}
    _leave_out(code, entries, batch)
    visible_entries = entries
    if overlong:
        is_visible = _within_window(batch, texts, overlong, model)
        visible, visible_entries = batch.only(is_visible), entries[is_visible]

    by_row = corrections(domain, batch)
    by_row |= {row: tuple(sorted(beside(by_row.get(row, ()), own))) for row, own in readings.items()}
    edits, is_corrected = _corrected(by_row, visible, texts, model)
    content = _content(visible, visible_entries, is_corrected)
    features, guesses = word_features(vocabulary, visible, of_words, content, predicted)
    features |= {"corrected": is_corrected[content].astype(float), "spotted": np.zeros(len(content))}

    evidence = Evidence(
        *(texts, pages, model, domain, answers, predicted, overlong, batch, entries, code),
        *(visible, visible_entries, edits, content, features, guesses, np.empty(len(content))),
        Queries(model, texts, answers),
    )
    features |= _stored_features(evidence, word_model)
    evidence.word_log_odds[:] = word_model.log_odds(features)
    return evidence


def _leave_out(code: dict[int, list[Word]], entries: np.ndarray, batch: Batch) -> None:
    """Changes the `entries` of the tokens in code."""
    for row, stretches in code.items():
        own, is_code = entries[batch.of(row)], in_code(batch.spans[batch.of(row)], stretches)
        own["length"][is_code] = own["is_content"][is_code] = 0
        is_number = is_code & [word[0].isdigit() for word in batch.document(row)]
        own["surrogate_row"][is_number] = own["class_scores_row"][is_number] = -1


def _within_window(batch: Batch, texts: list[Text], overlong: list[int], model: Model) -> NDArray[np.bool_]:
    """Whether each token begins in the part of its text that the model reads."""
    is_visible = np.ones(len(batch.ids), bool)
    for row in overlong:
        starts, _, sides = batch.spans[batch.of(row)].T
        is_visible[batch.of(row)] = starts < np.take(model.visible(texts[row]), sides)
    return is_visible


def _corrected(
    by_row: dict[int, Edits], visible: Batch, texts: list[Text], model: Model
) -> tuple[list[Edits], NDArray[np.bool_]]:
    """Each text's corrections inside the model's window, and which of the `visible` tokens they touch."""
    found: list[Edits] = [()] * len(texts)
    is_corrected = np.zeros(len(visible.ids), bool)
    for row, edits in by_row.items():
        inside = model.within_window(texts[row], edits)
        found[row], touched = whole_word_edits(visible.texts[row], inside, visible.tokens(row))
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
