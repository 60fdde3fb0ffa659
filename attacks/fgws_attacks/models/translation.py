"""Paraphrases by translating into a pivot language and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fgws_detect.models.transformers.auxiliary import AuxiliaryModel
from fgws_detect.models.transformers.pretrained import quiet_transformers
from fgws_detect.text import encodable

_BEAMS = 8


class Translator(AuxiliaryModel):
    """A model of one direction, such as Marian, or a T5 that is told the direction in a prefix."""

    auto_class = "AutoModelForSeq2SeqLM"

    @property
    def takes_instructions(self) -> bool:
        return bool(self.network.config.model_type == "t5")

    def translate(self, texts: Sequence[str], *, beams: int) -> list[list[str]]:
        """Every beam's translation of each text, the likeliest first."""

        def forward(batch: dict[str, Any], rows: list[int]) -> list[list[str]]:
            longest = 2 * batch["input_ids"].shape[1]
            with quiet_transformers():
                tokens = self.network.generate(
                    **batch,
                    do_sample=False,
                    num_beams=beams,
                    num_return_sequences=beams,
                    max_new_tokens=longest,
                )
            found = self.tokenizer.batch_decode(tokens, skip_special_tokens=True)
            return [found[i * beams : (i + 1) * beams] for i in range(len(rows))]

        return self._map(self._tokenize(texts), forward) if texts else []

    def log_probs(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """ln P(translation | source) for each source and translation."""
        if not pairs:
            return []
        sources, translations = zip(*pairs, strict=True)
        targets = self.tokenizer(text_target=list(map(encodable, translations)), truncation=True)

        def forward(batch: dict[str, Any], rows: list[int]) -> list[float]:
            wanted = self.batcher.pad(targets, rows, self.tokenizer)
            shifted = self.network.prepare_decoder_input_ids_from_labels(wanted["input_ids"])
            logits = self.network(**batch, decoder_input_ids=shifted, use_cache=False).logits
            return list(
                _token_log_probs(logits, wanted["input_ids"]).mul(wanted["attention_mask"]).sum(1).tolist()
            )

        return self._map(self._tokenize(sources), forward)


@dataclass(frozen=True)
class Route:
    out: Translator
    back: Translator
    pivot: str
    """The pivot's English name, for a model that takes instructions."""

    def leave(self, texts: Sequence[str]) -> list[str]:
        """The pivot translations, ready to be given to `back`."""
        going = f"translate English to {self.pivot}: " * self.out.takes_instructions
        returning = f"translate {self.pivot} to English: " * self.back.takes_instructions
        return [
            returning + found[0] for found in self.out.translate([going + text for text in texts], beams=1)
        ]


Pivots = tuple[str, ...]
"""One text's translations, one a route."""


@dataclass(frozen=True)
class RoundTrip:
    routes: tuple[Route, ...]

    def pivots(self, texts: Sequence[str]) -> list[Pivots]:
        return list(zip(*(route.leave(texts) for route in self.routes), strict=True))

    def paraphrases(self, pivots: Sequence[Pivots]) -> list[list[str]]:
        by_route = [r.back.translate([p[i] for p in pivots], beams=_BEAMS) for i, r in enumerate(self.routes)]
        return [
            list(dict.fromkeys(text for beams in row for text in beams))
            for row in zip(*by_route, strict=True)
        ]

    def log_probs(self, requests: Sequence[tuple[Pivots, str]]) -> list[float]:
        """ln Q(paraphrase | text), where Q is the mean of the routes' probabilities."""
        by_route = [
            route.back.log_probs([(pivots[i], paraphrase) for pivots, paraphrase in requests])
            for i, route in enumerate(self.routes)
        ]
        return list((np.logaddexp.reduce(by_route, axis=0) - np.log(len(self.routes))).tolist())


def _token_log_probs(logits: Any, tokens: Any) -> Any:
    """Row by row, so that the float32 copy of the logits stays small."""
    import torch

    rows = zip(logits, tokens, strict=True)
    return torch.stack([row.float().log_softmax(dim=-1).gather(1, ids[:, None])[:, 0] for row, ids in rows])
