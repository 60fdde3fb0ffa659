"""BERT-Attack (Li, Ma, Guo, Xue and Qiu, EMNLP 2020): a masked language model proposes the substitutes.

Departures: importance is in log-odds. A word of several pieces has its combinations ranked by the same pass, in a
beam, and also takes the whole words predicted for its first piece. In place of counter-fitted vectors, an encoder's
word vectors and the guards of `constraints.meaning` filter out antonyms and unrelated words, on every task; the 48
candidates are counted after that filter. A success is pruned of the edits that it does not need.
"""

from functools import partial

from fgws_detect.models import Model
from fgws_detect.text import Word, fields

from .. import resources
from ..engine import Example, Search, Steps, Trial, ask
from ..models.masked_lm import MaskedLM
from ..searches.greedy import extend, first_or_best, pruned
from ..searches.ranking import importance
from ..settings import Settings
from ..transformations.fillers import RelatedWords
from . import Recipe

_CANDIDATES = 48


def search(example: Example, masked_lm: MaskedLM, relatives: RelatedWords) -> Steps[Trial]:
    proposals = yield from _proposals(example, masked_lm)
    options = yield from relatives.among(example, proposals)
    current = example.start
    for word in (yield from importance(example, list(options))):
        trials = yield from extend(example, current, options[word][:_CANDIDATES])
        current = first_or_best(current, trials)
        if current.success or len(current.edits) >= example.max_edits:
            break
    return current


def _proposals(example: Example, masked_lm: MaskedLM) -> Steps[dict[Word, list[str]]]:
    sides = fields(example.text)
    words = [word for word in example.content_words if example.language.part_of_speech(example.tags[word])]
    requests = [(side, [(w.start, w.end) for w in words if w.field == i]) for i, side in enumerate(sides)]
    answers = yield from ask(masked_lm.alternatives, requests)
    return dict(zip(words, (found for side in answers for found in side), strict=True))


def _masked_lm(settings: Settings) -> str:
    return settings.masked_lm or "google-bert/bert-base-uncased"


def _build(model: Model, settings: Settings) -> Search:
    masked_lm = resources.load(MaskedLM, _masked_lm(settings), settings)
    return pruned(partial(search, masked_lm=masked_lm, relatives=RelatedWords.from_settings(settings)))


RECIPES = [
    Recipe(
        "bert-attack",
        "A masked language model's substitutes, from one pass",
        _build,
        0.4,
        ("en",),
        (resources.pretrained("masked LM", _masked_lm), resources.ENCODER),
    )
]
