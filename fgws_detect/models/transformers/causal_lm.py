"""How likely a text is under a left-to-right language model."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fgws_detect.arrays import Floats, Indices

from .auxiliary import AuxiliaryModel
from .batching import Result
from .devices import computing_in

DEFAULT_CAUSAL_LM = "distilbert/distilgpt2"
"""For perplexity and `genetic`, as in the papers."""
DEFAULT_LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M"
"""For judging how well a word fits."""

_NEIGHBORS, _TOKENS_AT_ONCE = 40, 512


class Likelihood(NamedTuple):
    log_prob: float
    tokens: int

    @property
    def perplexity(self) -> float:
        return math.exp(-self.log_prob / max(1, self.tokens))


class Tokens(NamedTuple):
    """An entry for each token of one text."""

    ends: Indices
    surprises: Floats
    """-ln of each one's probability after those before it."""
    rivals: Floats
    """The log of how much likelier its nearest neighbours in meaning, taken together, were in its place."""


class CausalLM(AuxiliaryModel):
    """Text beyond the model's window is cut off."""

    auto_class = "AutoModelForCausalLM"

    def likelihoods(self, texts: Sequence[str]) -> list[Likelihood]:
        def likelihood(log_probs: Any, tokens: Any, row: int) -> Likelihood:
            return Likelihood(log_probs.gather(1, tokens[:, None]).sum().item(), len(tokens))

        return self._read(self._tokenize(texts, add_special_tokens=False), likelihood) if texts else []

    def tokens(self, texts: Sequence[str]) -> list[Tokens]:
        if not texts:
            return []
        encoded = self._tokenize(texts, add_special_tokens=False, return_offsets_mapping=True)
        distinct = sorted({token for own in encoded["input_ids"] for token in own})
        neighbors = self._neighbors(distinct)

        def read(log_probs: Any, tokens: Any, row: int) -> Tokens:
            own = log_probs.gather(1, tokens[:, None])[:, 0]
            near = neighbors[np.searchsorted(distinct, encoded["input_ids"][row][: len(tokens)])]
            columns = -own, log_probs.gather(1, near).logsumexp(dim=1) - own
            ends = np.array([end for _, end in encoded["offset_mapping"][row][: len(tokens)]], np.intp)
            return Tokens(ends, *(column.cpu().numpy().astype(float) for column in columns))

        return self._read(encoded, read)

    def is_causal(self) -> bool:
        """Transformers also opens a masked model as a causal one, whose tokens then see those after them."""
        short, long = self.tokens(["It is good", "It is good, or so they said"])
        return bool(np.allclose(short.surprises, long.surprises[: len(short.surprises)], atol=1e-2))

    def _read(self, encoded: Any, read: Callable[[Any, Any, int], Result]) -> list[Result]:
        """`read` gets a row's log-probabilities before each of its tokens, those tokens, and its number."""
        specials = self.tokenizer.bos_token_id, self.tokenizer.eos_token_id, self.tokenizer.cls_token_id
        # A token goes first, so that the first word is predicted too.
        start = next((token for token in specials if token is not None), 0)
        ids = [[start, *own][: self.window] for own in encoded["input_ids"]]

        def forward(batch: dict[str, Any], rows: list[int]) -> list[Result]:
            # Row by row, so that the float32 copy of the logits stays small.
            found = zip(self.network(**batch, use_cache=False).logits, batch["input_ids"], rows, strict=True)
            return [
                read(logits[: len(ids[row]) - 1].float().log_softmax(dim=-1), tokens[1 : len(ids[row])], row)
                for logits, tokens, row in found
            ]

        return self._map({"input_ids": ids, "attention_mask": [[1] * len(own) for own in ids]}, forward)

    def _neighbors(self, tokens: list[int]) -> Any:
        """For each, the nearest others by the cosine of the centred output vectors."""
        import torch

        with torch.inference_mode(), computing_in("float32", self.device):
            vectors, count = self._unit_vectors, min(_NEIGHBORS + 1, len(self._unit_vectors))
            parts = torch.tensor(tokens, dtype=torch.long, device=self.device).split(_TOKENS_AT_ONCE)
            return torch.cat([(vectors[part] @ vectors.T).topk(count).indices[:, 1:] for part in parts])

    @cached_property
    def _unit_vectors(self) -> Any:
        vectors = self.network.get_output_embeddings().weight.detach().float()
        vectors = vectors - vectors.mean(dim=0)
        return vectors / vectors.norm(dim=1, keepdim=True).clamp(min=1e-9)
