"""A Hugging Face sequence classifier."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fgws_detect.errors import InputError
from fgws_detect.text import Text, encodable, fields

from .base import Floats, Label, Model, normalize_logits
from .batching import Batcher
from .devices import choose_device, choose_precision, placed
from .pretrained import quiet_transformers, token_window
from .shortcuts import fast_network
from .windows import cover
from .word_cache import WordCache

_TOKENIZE_AT_ONCE = 4096


class HuggingFaceModel(Model):
    """Text beyond the network's window is cut off, as a `pipeline(truncation=True)` would cut it."""

    _cached = (*Model._cached, "_fast_network", "_word_cache")
    tolerance = 0.03  # bfloat16's typical error in a logit

    def __init__(
        self, network: Any, tokenizer: Any, *, device: str = "auto", precision: str = "auto"
    ) -> None:
        if getattr(network.config, "problem_type", None) in ("multi_label_classification", "regression"):
            raise InputError(f"the model does {network.config.problem_type}; it must choose one class a text")
        self.device = choose_device(device)
        self.precision = choose_precision(self.device, precision)
        self.network = placed(network, self.device, "float32")
        self.tokenizer = tokenizer
        self.window = token_window(network, tokenizer)
        self.unknown = tokenizer.unk_token or self.unknown
        self.batcher = Batcher(self.device)

    @cached_property
    def _fast_network(self) -> Any:
        return fast_network(self.network, self.device, self.precision)

    @cached_property
    def _word_cache(self) -> WordCache | None:
        return WordCache.of(self.tokenizer, self.window)

    @property
    def classes(self) -> tuple[Label, ...]:
        config = self.network.config
        return (
            tuple(config.id2label[i] for i in range(config.num_labels)) if config.num_labels > 1 else (0, 1)
        )

    def encode(self, texts: list[Text], **options: Any) -> Any:
        """Unpadded token ids of texts that are all single or all pairs."""
        sides = [list(map(encodable, side)) for side in zip(*map(fields, texts), strict=True)]
        return self.tokenizer(*sides, truncation=True, max_length=self.window, **options)

    def _log_probs(self, texts: list[Text], exact: bool) -> Floats:
        import torch

        network = self.network if exact else self._fast_network
        order: list[int] = []
        outputs = []
        # Nothing is read back before the end, so a GPU works on one part while the next is tokenised.
        with torch.inference_mode():
            for part in _parts(texts):
                for rows, logits in self._forward(network, [texts[i] for i in part]):
                    order += (part[row] for row in rows)
                    outputs.append(logits)
        if not outputs:
            return np.empty((0, len(self.classes)))
        return normalize_logits(torch.cat(outputs).float().cpu().numpy())[np.argsort(order)]

    def _forward(self, network: Any, texts: list[Any]) -> list[tuple[list[int], Any]]:
        cache = self._word_cache if isinstance(texts[0], str) else None
        encoded = cache.encode(texts) if cache else dict(self.encode(texts))
        return self.batcher.run(
            [len(ids) for ids in encoded["input_ids"]],
            lambda rows: network(**self.batcher.pad(encoded, rows, self.tokenizer)).logits,
        )

    def visible(self, text: Text) -> tuple[int, ...]:
        whole = super().visible(text)
        # No token is shorter than a byte, and no character longer than four.
        most_tokens = sum(len(side) * (1 if side.isascii() else 4) for side in fields(text)) + 8
        if (
            most_tokens < self.window
            or not self.tokenizer.is_fast
            or self.tokenizer.truncation_side == "left"
        ):
            return whole
        encoding = self.encode([text]).encodings[0]
        if len(encoding) < self.window:
            return whole
        ends = {field: end for field, (_, end) in zip(encoding.sequence_ids, encoding.offsets, strict=True)}
        return tuple(ends.get(field, 0) for field in range(len(whole)))

    def windows(self, text: str) -> list[tuple[int, int]]:
        return cover(text, self.window - self.tokenizer.num_special_tokens_to_add(), self.count_tokens)

    def count_tokens(self, text: str) -> int:
        """Without the special tokens, and however long the text is."""
        return len(self.tokenizer(encodable(text), add_special_tokens=False, verbose=False)["input_ids"])

    def bundle(self, folder: Path) -> str:
        with quiet_transformers():
            self.network.save_pretrained(folder / "model")
            self.tokenizer.save_pretrained(folder / "model")
        return "model"


def _parts(texts: list[Text]) -> Iterator[list[int]]:
    """Row numbers of texts that are all single or all pairs, and of like length."""
    for kind in (str, tuple):
        rows = [i for i, text in enumerate(texts) if isinstance(text, kind)]
        rows.sort(key=lambda row: sum(map(len, fields(texts[row]))))
        yield from (
            rows[start : start + _TOKENIZE_AT_ONCE] for start in range(0, len(rows), _TOKENIZE_AT_ONCE)
        )
