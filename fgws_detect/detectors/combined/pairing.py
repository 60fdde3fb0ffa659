"""Finding the original of an attack that came without one, which shows the words that were changed."""

import numpy as np
from rapidfuzz import fuzz, process

from fgws_detect.detectors.splitting import Examples
from fgws_detect.text import fields

_CHARACTERS = 300
_LEAST_RATIO = 62  # of 100. The nearest of many unrelated sentences has about 50


def with_likely_originals(examples: Examples) -> Examples:
    """If no attack shares a group with its original, each joins the clean text that is much like it, if any."""
    if not examples.attacked.any() or examples.with_originals.any():
        return examples
    starts = [" ".join(fields(text))[:_CHARACTERS] for text in examples.texts]
    clean = {row: starts[row] for row in np.flatnonzero(~examples.attacked).tolist()}
    groups, sizes = examples.groups.copy(), np.bincount(examples.groups)
    for row in np.flatnonzero(examples.attacked & (sizes[groups] == 1)):
        if match := process.extractOne(starts[row], clean, scorer=fuzz.ratio, score_cutoff=_LEAST_RATIO):
            groups[row] = groups[match[2]]
    return examples._replace(groups=groups)
