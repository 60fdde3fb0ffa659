"""Universal triggers change no word, so no word looks changed. They stand before the text and overrule it."""

from random import Random

import numpy as np

from fgws_detect.evidence.batch import OPENING_WORDS
from fgws_detect.evidence.leanings import Leanings
from fgws_detect.models import Model
from fgws_detect.models.base import Floats
from fgws_detect.text import Edit, Edits, Text

from .base import Evidence, FreeSignal, VariantSignal

_STRONGEST = 0.05  # the share of the words that imitated triggers draw their force from
_FORCEFUL = 1.0  # in standard deviations of the leanings


class Opening(FreeSignal):
    """How much more the first words lean to the predicted class than the rest, and how poorly they fit together."""

    name = "opening"

    def features(self, evidence: Evidence) -> Floats:
        batch = evidence.batch
        first, scale = batch.column("opening"), np.sqrt(np.maximum(batch.sizes, 1))
        rests = [batch.total((1 - first) * batch.column(name)) / scale for name in ("leaning", "ratio")]
        names = ("leaning", "opening", "right_domain", "right_general", "rate")
        force, *others = (batch.total(first * batch.column(name)) for name in names)
        return np.column_stack([np.minimum(force, -rests[0]), force, *others, *rests])


class WithoutOpening(VariantSignal):
    """The first words left out, if two of them are content words and together they favour the predicted class."""

    name, repairs = "without_opening", True

    def edits(self, evidence: Evidence, row: int) -> Edits:
        batch = evidence.batch
        words, start = batch.readings[row].words, batch.starts[row]
        own = slice(start, start + min(len(words), OPENING_WORDS))
        first = batch.column("opening")[own]
        count = int(first.sum())
        if not 2 <= count < len(words) or first @ batch.column("leaning")[own] < _FORCEFUL:
            return ()
        return (Edit(0, words[count - 1].end, ""),)


def imitated_triggers(model: Model, leanings: Leanings, clean: list[Text], seed: int) -> dict[int, Text]:
    """By row, those of `clean` that get another label once forceful and random words are put before them."""
    if not leanings.words:
        return {}
    random, before = Random(seed), model.log_probs(clean)
    forceful = np.argsort(-leanings.values, axis=0)[: int(_STRONGEST * len(leanings.words)) + 1].T.tolist()
    texts: list[Text] = []
    for text, rival in zip(map(str, clean), before.argsort(axis=1)[:, -2], strict=True):
        count = random.randint(1, OPENING_WORDS)
        words = [leanings.words[i] for i in random.choices(forceful[rival], k=count)]
        words += random.choices(leanings.words, k=OPENING_WORDS - count)
        texts.append((" " if " " in text else "").join([*random.sample(words, len(words)), text]))
    flipped = model.log_probs(texts).argmax(axis=1) != before.argmax(axis=1)
    return {row: texts[row] for row in np.flatnonzero(flipped).tolist()}
