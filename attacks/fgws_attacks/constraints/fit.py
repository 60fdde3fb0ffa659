"""Whether a substitute fits its sentence, by a causal language model. One of the wrong sense seldom does."""

from collections.abc import Iterable
from math import log

from fgws_detect.detectors.combined.language_model import as_read
from fgws_detect.models.transformers.causal_lm import CausalLM
from fgws_detect.text import Edit

from ..engine import Example, Search, Steps, Trial, ask
from ..engine.requests import Scores
from .similarity import window

_RADIUS = 5  # words
_MOST_LOSS = 1.0  # in log-probability
_OF_RARITY = 0.5  # how much of its greater rarity a substitute is forgiven


def fitting(search: Search, language_model: CausalLM) -> Search:
    """`search`, to which a variant with a substitute that does not fit seems to gain nothing.

    The victim goes first, so that the language model reads only the variants that help.
    """

    def vetted(example: Example) -> Steps[Trial]:
        steps, answer, fits = search(example), None, dict[Edit, bool]()
        while True:
            try:
                request = steps.send(answer)
            except StopIteration as end:
                return Trial(*end.value)
            if not (isinstance(request, Scores) and request.are_candidates):
                answer = yield request
                continue
            trials = yield from example.probe(request.variants)
            helping = (edit for one in trials if one.score > example.start.score for edit in one.edits)
            fits |= yield from _fit(example, (edit for edit in helping if edit not in fits), language_model)
            kept = [one.edits for one in trials if all(map(fits.get, one.edits))]
            yield from example.evaluate(kept)
            answer = [one if one.edits in kept else example.start._replace(edits=one.edits) for one in trials]

    return vetted


def _fit(example: Example, edits: Iterable[Edit], language_model: CausalLM) -> Steps[dict[Edit, bool]]:
    """Each edit is judged alone, among the original's words."""
    language, passages = example.language, {}
    for edit in edits:
        side, (start, end) = example.side(edit), window(example, edit, _RADIUS)
        both = side[start:end], side[start : edit.start] + edit.replacement + side[edit.end : end]
        passages[edit] = [as_read(text, has_spaces=language.has_spaces)[0] for text in both]
    texts = list(dict.fromkeys(text for both in passages.values() for text in both))
    likelihoods = dict(zip(texts, (yield from ask(language_model.likelihoods, texts)), strict=True))

    def ease(text: str) -> float:
        zipfs = (language.frequencies().get(word, 0.0) for word in language.lowercase_words(text))
        return likelihoods[text].log_prob + _OF_RARITY * log(10) * sum(9 - zipf for zipf in zipfs)

    return {edit: ease(old) - ease(new) <= _MOST_LOSS for edit, (old, new) in passages.items()}
