"""How likely a text is under a left-to-right language model."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from fgws_detect.models.transformers.auxiliary import AuxiliaryModel

DEFAULT_CAUSAL_LM = "distilbert/distilgpt2"


class Likelihood(NamedTuple):
    log_prob: float
    tokens: int

    @property
    def perplexity(self) -> float:
        return math.exp(-self.log_prob / max(1, self.tokens))


class CausalLM(AuxiliaryModel):
    auto_class = "AutoModelForCausalLM"

    def likelihoods(self, texts: Sequence[str]) -> list[Likelihood]:
        """Text beyond the model's window is cut off. A start token, if any, lets the first word count too."""
        if not texts:
            return []
        start = [] if self.tokenizer.bos_token_id is None else [self.tokenizer.bos_token_id]
        tokens = self._tokenize(texts, add_special_tokens=False)["input_ids"]
        ids = [(start + row)[: self.window] for row in tokens]
        return self._map({"input_ids": ids, "attention_mask": [[1] * len(row) for row in ids]}, self._score)

    def _score(self, batch: dict[str, Any], rows: list[int]) -> list[Likelihood]:
        logits = self.network(**batch, use_cache=False).logits
        counted = batch["attention_mask"][:, 1:]
        totals = token_log_probs(logits[:, :-1], batch["input_ids"][:, 1:]).mul(counted).sum(dim=1)
        return list(map(Likelihood, totals.tolist(), counted.sum(dim=1).tolist()))


def token_log_probs(logits: Any, tokens: Any) -> Any:
    """Row by row, so that the float32 copy of the logits stays small."""
    import torch

    rows = zip(logits, tokens, strict=True)
    return torch.stack([row.float().log_softmax(dim=-1).gather(1, ids[:, None])[:, 0] for row, ids in rows])
