"""The words of a batch as a memory compares them: with disguises undone, typos mended, and a weight for each."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats, Indices
from fgws_detect.memory.fingerprints import Words
from fgws_detect.memory.ragged import best, ranges
from fgws_detect.text import apply_edits
from fgws_detect.text.batch import Batch
from fgws_detect.text.hidden import revealing
from fgws_detect.text.samples import FEWEST_TEXTS
from fgws_detect.text.stretches import beside
from fgws_detect.vocabulary import Vocabulary

from .evidence import Evidence

_TYPO_ZIPF, _ODD_ZIPF = 3.0, 4.0
_SHORTEST, _LONGEST, _COMMONER = 3, 24, 10.0
_FUNCTION_WORD, _RARE = 5.0, 8.0  # -ln of a word's share of all words
_MILD = 2.0  # the harm of a mildly harmful word
_READINGS = 3


def folded_words(
    evidence: Evidence,
    harmless: NDArray[np.bool_],
    by_harm: NDArray[np.bool_],
    is_only_odd: NDArray[np.bool_],
) -> Words:
    """In a row that is `by_harm`, a word's weight is its harm squared. In any other it is the word's rarity.

    `harmless` are the outcomes that a filter lets through. In a row that `is_only_odd`, mildly harmful words weigh
    nothing: anyone can have an honest text stopped by adding something odd to it.
    """
    vocabulary, count = evidence.domain.vocabulary, len(evidence.texts)
    batch, rows = _restored(evidence)
    entries = vocabulary.entries(batch.words)
    misspelt, readings, is_typo = _readings(vocabulary, batch.words, entries, harmless)
    numbers = {word: number for number, word in enumerate(dict.fromkeys([*batch.words, *readings]))}
    entries = vocabulary.entries(list(numbers))
    others = np.array([numbers[word] for word in readings], np.intp)
    # The likeliest reading of a typo takes its place, and the typo joins the other readings.
    main, (firsts,) = np.arange(len(batch.words)), ((np.diff(misspelt, prepend=-1) > 0) & is_typo).nonzero()
    main[misspelt[firsts]], others[firsts] = others[firsts], misspelt[firsts]
    counts, tokens = np.bincount(misspelt, minlength=len(main)), np.arange(len(batch.ids))
    tokens = np.r_[tokens, tokens.repeat(counts[batch.ids])]
    ids = np.r_[main[batch.ids], others[ranges((counts.cumsum() - counts)[batch.ids], counts[batch.ids])]]

    owners, places = rows[batch.owners[tokens]], tokens - batch.starts[batch.owners[tokens]]
    rarities = -np.log(np.maximum(entries["rated"]["domain_rate"], entries["rated"]["general_rate"]))
    harms = np.maximum(_harms(vocabulary, entries, harmless)[ids] - _MILD * is_only_odd[owners], 0)
    weights = np.where(by_harm[owners], harms**2, np.minimum(rarities, _RARE)[ids])
    if not isinstance(batch.texts[0], str):
        # Many honest pairs share their longer side, such as a premise or a document.
        firsts = evidence.domain.language.batch([text[0] for text in batch.texts[:count]]).sizes
        weights *= by_harm[owners] | ((places < firsts[owners]) == (2 * firsts < batch.sizes[:count])[owners])
    is_main = np.arange(len(ids)) < batch.sizes[:count].sum()
    return Words(list(numbers), rarities, ids, owners, places, is_main, weights)


def _restored(evidence: Evidence) -> tuple[Batch, Indices]:
    """The restored texts, and the row of each. Changed ones follow as written, since a correction may be wrong."""
    written, changed = evidence.batch, {}
    for row, (text, edits) in enumerate(zip(written.texts, evidence.corrections, strict=True)):
        is_plain = not edits and isinstance(text, str) and text.isascii()
        if not is_plain and (restored := apply_edits(text, beside(revealing(text), edits))) != text:
            changed[row] = restored
    rows = np.array([*range(len(written.texts)), *changed], np.intp)
    texts = [changed.get(row, text) for row, text in enumerate(written.texts)]
    texts += map(written.texts.__getitem__, changed)
    return evidence.domain.language.batch(texts) if changed else written, rows


def _readings(
    vocabulary: Vocabulary, words: Sequence[str], entries: np.ndarray, harmless: NDArray[np.bool_]
) -> tuple[Indices, list[str], NDArray[np.bool_]]:
    """For words that the domain hardly has, a few much commoner ones that are one typo away, the likeliest first.

    Gives the word that each is for, and whether that is so rare as to be a typo. Any other gets only harmful readings.
    """
    is_odd = (entries["count"] < FEWEST_TEXTS) & (entries["zipf"] < _ODD_ZIPF)
    is_odd &= (entries["length"] >= _SHORTEST) & (entries["length"] <= _LONGEST)
    owners, near = vocabulary.originals.common_spellings(words, is_odd.nonzero()[0].tolist())
    distinct = {word: number for number, word in enumerate(dict.fromkeys(near))}
    found = vocabulary.entries(list(distinct))[np.array(list(map(distinct.__getitem__, near)), np.intp)]
    rates, harms = found["rated"]["domain_rate"], _harms(vocabulary, found, harmless)
    is_typo = ((entries["count"] == 0) & (entries["zipf"] < _TYPO_ZIPF))[owners]
    is_commoner = rates > _COMMONER * entries["rated"]["domain_rate"][owners]
    (likely,) = (is_commoner & (is_typo | (harms > 1))).nonzero()
    likely = likely[best(owners[likely], (np.log(rates) + 2 * harms)[likely], _READINGS)]
    return owners[likely], [near[at] for at in likely.tolist()], is_typo[likely]


def _harms(vocabulary: Vocabulary, entries: np.ndarray, harmless: NDArray[np.bool_]) -> Floats:
    """How far each word speaks against the `harmless` outcomes. A function word hardly does."""
    if not harmless.any():
        return np.zeros(len(entries))

    def harm(scores: Floats) -> Floats:
        if vocabulary.surrogate.multi_label:
            return np.asarray((np.roll(scores, len(harmless) // 2, axis=1) - scores)[:, harmless].max(axis=1))
        return np.asarray(scores[:, ~harmless].max(axis=1) - scores[:, harmless].max(axis=1))

    if not vocabulary.class_scores.words:  # a model of pairs is not asked about single words
        return np.maximum(harm(vocabulary.surrogate.padded_ratios[entries["surrogate_row"]]), 0)
    by_model = harm(vocabulary.class_scores_from_median[entries["class_scores_row"]]) / 4
    most = 0.75 * (-np.log(entries["rated"]["general_rate"]) - _FUNCTION_WORD)
    return np.asarray(np.maximum(np.minimum(by_model, most), 0))
