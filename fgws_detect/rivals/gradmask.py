"""GradMask (Moon, Joty and Chi, KDD 2022).

Departure: the mask is put into the string, so the other pieces of a split word are tokenised anew.
"""

from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from fgws_detect.arrays import Floats
from fgws_detect.detectors.base import Assessment
from fgws_detect.detectors.splitting import Examples
from fgws_detect.models.transformers.gradients import GradientRequest, check_has_offsets, word_gradients
from fgws_detect.text import Edit, Text, Word, apply_edits

from .base import Rival

_COUNTS = (1, 2, 3)


class GradMaskDetector(Rival):
    """The squared change in confidence once the tokens of largest gradient are masked.

    It masks one token, or whichever of one to three does best on the attacks given to `fit`.

    The model must be a Hugging Face one.
    It takes the parameters of `fgws_detect.detectors.options.DetectorOptions`.

    Examples
    --------
    >>> model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    >>> clean = [f"Part {n} is {word}." for n in range(20) for word in ("good", "dull")]
    >>> GradMaskDetector(model).fit(clean).score_samples(["Part 3 is not unfine."]).shape
    (1,)
    """

    __module__ = "fgws_detect.rivals"
    kind = "gradmask"
    _learned_attributes = ("tokens_",)

    def _needs_own_rows(self, examples: Examples) -> bool:
        return bool(examples.attacked.any())

    def _learn(self, examples: Examples) -> None:
        check_has_offsets(self._transformer())
        self.tokens_ = 1
        if examples.attacked.any():
            ranked = self._ranked_tokens(examples.texts)
            scores = (self._masked(examples.texts, ranked, count).scores for count in _COUNTS)
            areas = [roc_auc_score(examples.attacked, own) for own in scores]
            self.tokens_ = _COUNTS[int(np.argmax(areas))]

    def _assess(self, texts: list[Text]) -> Assessment:
        return self._masked(texts, self._ranked_tokens(texts), self.tokens_)

    def _ranked_tokens(self, texts: list[Text]) -> list[list[Word]]:
        model = self._transformer()
        requests = []
        for text in texts:
            encoding = model.encode([text]).encodings[0]
            spans = dict.fromkeys(zip(encoding.offsets, encoding.sequence_ids, strict=True))
            tokens = [Word(start, end, "", side) for (start, end), side in spans if side is not None]
            requests.append(GradientRequest(text, tokens))
        return [
            [request.words[i] for i in np.argsort(-norms, kind="stable")]
            for request, norms in zip(requests, word_gradients(model, requests), strict=True)
        ]

    def _masked(self, texts: list[Text], ranked: list[list[Word]], count: int) -> Assessment:
        model = self._transformer()
        mask = model.tokenizer.mask_token or model.unknown
        masked = [
            apply_edits(text, [Edit(token.start, token.end, mask, token.field) for token in tokens[:count]])
            for text, tokens in zip(texts, ranked, strict=True)
        ]
        both = model.decide(texts + masked)
        before, after = both[: len(texts)], both[len(texts) :]
        outcomes = self._outcomes(before)
        return Assessment((before.probabilities(outcomes) - after.probabilities(outcomes)) ** 2, before)

    def _tolerance(self, scores: Floats) -> Floats:
        return 2 * self.model_.tolerance * scores * (1 - np.sqrt(scores)) + 1e-12

    def _state(self) -> dict[str, Any]:
        return {"tokens": self.tokens_}

    def _restore(self, state: dict[str, Any]) -> None:
        self.tokens_ = int(state["tokens"])
