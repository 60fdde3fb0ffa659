"""From texts to their evidence: ask the model, read the markup, cut into words, look those up, normalise, and score."""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats, Indices
from fgws_detect.models import Model
from fgws_detect.text import Edits, Text, Word, fields
from fgws_detect.text.batch import Batch, words_at
from fgws_detect.text.markup.code import code_spans, words_in_code
from fgws_detect.text.plain import are_plain
from fgws_detect.text.stretches import beside, whole_word_edits
from fgws_detect.vocabulary import Vocabulary

from .corrections import corrections
from .domain import Domain
from .evidence import Evidence, Queries
from .pages import Pages, pages_of
from .word_features import word_features
from .word_model import WordModel

_MOST_CONTENT_WORDS = 2_000
_SPARE_LETTERS = 8
"""By so many, code may have more unreadable letters than readable ones: it has names like "i" and "df"."""
_SHORTEST_JUDGED = 24  # characters of one stretch of code, from which it must be readable by itself


def gather(originals: list[Text], model: Model, domain: Domain, word_model: WordModel) -> Evidence:
    not_plain = np.flatnonzero(~are_plain(originals)).tolist() if domain.reads_markup else []
    by_page = {row: found for row in not_plain if (found := pages_of(originals[row]))}
    pages = Pages(originals, model.decide(originals), by_page)
    texts, answers = pages.words_alone(model)
    overlong, predicted = model.overlong(texts), answers.weakest(domain.guarded)

    vocabulary, batch = domain.vocabulary, domain.batch(texts)
    of_words = vocabulary.entries(batch.words)
    visible, entries = batch, of_words.take(batch.ids)
    readings = domain.worst_words.readings(texts, batch, of_words) if domain.worst_words else {}
    code = {row: own for row in not_plain if (own := _code_in(texts[row], vocabulary))}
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
    if domain.spotter or "capital" in word_model.inputs:
        features |= _stored_features(texts, visible.only(content), domain, word_model)
    return Evidence(
        texts=texts,
        pages=pages,
        model=model,
        domain=domain,
        answers=answers,
        predicted=predicted,
        overlong=overlong,
        batch=batch,
        entries=entries,
        code=code,
        visible=visible,
        visible_entries=visible_entries,
        corrections=edits,
        content=content,
        word_features=features,
        guesses=guesses,
        word_log_odds=word_model.log_odds(features),
        queries=Queries(model, texts, answers),
    )


def _code_in(text: Text, vocabulary: Vocabulary) -> list[Word]:
    """The stretches of code, logs and hashes, in order. What only poses as code is mostly unreadable, and is prose."""
    found = [
        Word(start, end, side[start:end], at)
        for at, side in enumerate(fields(text))
        for start, end in code_spans(side)
    ]
    if not found:
        return found
    words = {code: words_in_code(code) for code in dict.fromkeys(one.text for one in found)}
    distinct = list(dict.fromkeys(chain.from_iterable(words.values())))
    entries = vocabulary.entries(distinct)
    of_word = dict(zip(distinct, (entries["length"] * (2 * entries["unreadable"] - 1)).tolist(), strict=True))
    excess = {code: sum(map(of_word.__getitem__, own)) for code, own in words.items()}
    found = [one for one in found if len(one.text) < _SHORTEST_JUDGED or excess[one.text] <= _SPARE_LETTERS]
    return found if sum(excess[one.text] for one in found) <= _SPARE_LETTERS else []


def _leave_out(code: dict[int, list[Word]], entries: np.ndarray, batch: Batch) -> None:
    """Changes the `entries` of the tokens in code, whose signs, numbers and odd names are no evidence.

    Its words still count as a payload and as a disguise.
    """
    for row, stretches in code.items():
        own, (starts, _, sides) = entries[batch.of(row)], batch.spans[batch.of(row)].T
        edges = np.array([one.field << 32 | edge for one in stretches for edge in (one.start, one.end)])
        is_code = edges.searchsorted(sides << 32 | starts, "right") % 2 == 1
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


def _stored_features(
    texts: list[Text], content: Batch, domain: Domain, word_model: WordModel
) -> dict[str, Floats]:
    """Word features that no new detector is fitted on, for a stored one that has them."""
    features, words = {}, [words_at(text, content.spans[content.of(row)]) for row, text in enumerate(texts)]
    if domain.spotter:
        features["spotted"] = domain.spotter.log_odds(content.texts, words)
    if "capital" in word_model.inputs:
        capitals = [word.start > 0 and word.text[0].isupper() for word in chain.from_iterable(words)]
        features["capital"] = np.array(capitals, float)
    return features
