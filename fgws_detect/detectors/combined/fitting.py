"""Fitting the word model and the score, once the domain is known."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from fgws_detect.detectors.splitting import Examples
from fgws_detect.errors import InputError
from fgws_detect.models import Model
from fgws_detect.models.answers import Floats
from fgws_detect.text import Text

from .domain import Domain
from .evidence import Evidence
from .gathering import gather
from .pages import pages_of, text_of
from .signals.base import joined
from .signals.opening import imitated_triggers
from .word_model import WordModel

_FOLDS = 4
_TRIGGERS_AN_ATTACK = 0.1


def with_triggers(examples: Examples, model: Model, domain: Domain, seed: int) -> Examples:
    """Real triggers take gradients to find, so the calibration attacks have none."""
    clean, count = examples.subset(~examples.attacked), int(_TRIGGERS_AN_ATTACK * examples.attacked.sum())
    if not count:
        return examples
    made = imitated_triggers(model, domain.vocabulary.class_scores, clean.texts[: 3 * count], seed)
    rows = list(made)[:count]
    return examples.with_attacks([made[row] for row in rows], clean.groups[rows])


def gather_as_unseen(
    examples: Examples, holds: NDArray[np.bool_], model: Model, domain: Domain
) -> tuple[Examples, list[Evidence]]:
    """For a domain that was learned from the clean `examples`, whose outcomes are `holds`.

    Each text is read with what the other groups teach. Otherwise no clean word would ever look unseen.
    """
    clean, folds, parts = examples.subset(~examples.attacked), examples.groups % _FOLDS, []
    if len(np.unique(clean.groups % _FOLDS)) < 2:
        raise InputError("there are too few clean texts, or groups of them, to learn from")
    for fold in np.unique(folds):
        others = clean.groups % _FOLDS != fold
        own = domain.of_only(clean.subset(others).texts, holds[others])
        parts.append(gather(examples.subset(folds == fold).texts, model, own, WordModel()))
    return examples.subset(np.argsort(folds, kind="stable")), parts


def fit_word_model(parts: list[Evidence], examples: Examples, seed: int) -> tuple[WordModel, list[Evidence]]:
    """Also `parts`, the evidence of `examples`, with the log-odds of word models that never saw each text."""
    originals = iter(examples.originals)
    changed = [changed_words(part, row, next(originals)) for part in parts for row in range(len(part.texts))]
    features = joined([part.word_features for part in parts])
    groups = np.repeat(examples.groups, list(map(len, changed)))
    model, unseen = WordModel.fit(features, np.concatenate(changed), groups, seed)
    pieces = np.split(unseen, np.cumsum([len(part.content) for part in parts])[:-1])
    return model, [replace(part, word_log_odds=own) for part, own in zip(parts, pieces, strict=True)]


def changed_words(evidence: Evidence, row: int, original: Text | None) -> Floats:
    """1 for each content word of a text that its `original` lacks in that place. NaN without an original."""
    if original is None:
        return np.full(evidence.sizes[row], np.nan)
    words_alone = text_of(original, pages_of(original))
    before = evidence.domain.language.batch(evidence.domain.flattened([words_alone])).document(0)
    steps = Levenshtein.editops(before, evidence.batch.document(row))
    places = evidence.content[evidence.of(row)] - evidence.visible.starts[row]
    return np.isin(places, [step.dest_pos for step in steps if step.tag != "delete"]).astype(float)
