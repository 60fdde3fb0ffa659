"""From labelled examples to what the word model and the checks are fitted on."""

from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from fgws_detect.arrays import Floats
from fgws_detect.detectors.splitting import Examples
from fgws_detect.errors import InputError
from fgws_detect.models import Model
from fgws_detect.text import Text, fields

from .domain import Domain
from .evidence import Evidence
from .gathering import gather
from .pages import pages_of, text_of
from .signals.base import joined
from .signals.opening import imitated_triggers
from .word_model import WordModel

_CHARACTERS = 300  # of an attack and its likely original, that are compared
_LEAST_RATIO = 62  # of 100. The nearest of many unrelated sentences has about 50
_FOLDS = 4
_TRIGGERS_PER_ATTACK = 0.1


def with_likely_originals(examples: Examples) -> Examples:
    """If no attack shares a group with its original, each joins the clean text that is much like it, if any."""
    originals = list(compress(examples.originals, examples.attacked))
    if not originals or any(one is not None for one in originals):
        return examples
    starts = [" ".join(fields(text))[:_CHARACTERS] for text in examples.texts]
    clean = {row: starts[row] for row in np.flatnonzero(~examples.attacked).tolist()}
    groups, sizes = examples.groups.copy(), np.bincount(examples.groups)
    for row in np.flatnonzero(examples.attacked & (sizes[groups] == 1)):
        if match := process.extractOne(starts[row], clean, scorer=fuzz.ratio, score_cutoff=_LEAST_RATIO):
            groups[row] = groups[match[2]]
    return examples._replace(groups=groups)


def with_triggers(examples: Examples, model: Model, domain: Domain, seed: int) -> Examples:
    """With imitated triggers among the attacks. Real ones take gradients to find, so calibration makes none."""
    clean, count = examples.subset(~examples.attacked), int(_TRIGGERS_PER_ATTACK * examples.attacked.sum())
    if not count:
        return examples
    made = imitated_triggers(model, domain.vocabulary.class_scores, clean.texts[: 3 * count], seed)
    rows = list(made)[:count]
    return examples.with_attacks([made[row] for row in rows], clean.groups[rows])


def gather_as_unseen(
    examples: Examples, holds: NDArray[np.bool_], model: Model, domain: Domain
) -> tuple[Examples, list[Evidence]]:
    """The `examples` in the order of their folds, and the evidence of each fold by a domain of the other folds.

    `domain` was learned from the clean examples, whose outcomes are `holds`, so none of their words is new to it.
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
    """`parts` is the evidence of `examples`. It is given back with the words' out-of-fold log-odds."""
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
    before = evidence.domain.batch([text_of(original, pages_of(original))]).document(0)
    steps = Levenshtein.editops(before, evidence.batch.document(row))
    places = evidence.content[evidence.of(row)] - evidence.visible.starts[row]
    return np.isin(places, [step.dest_pos for step in steps if step.tag != "delete"]).astype(float)
