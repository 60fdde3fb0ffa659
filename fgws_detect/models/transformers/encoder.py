"""Sentence vectors from a Hugging Face encoder."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.errors import InputError
from fgws_detect.files.stores import atomic_file

from .auxiliary import AuxiliaryModel

Vectors = NDArray[np.float32]

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_PAIRS_AT_ONCE = 4096


def default_encoder(language: str) -> str:
    return ENGLISH_ENCODER if language == "en" else MULTILINGUAL_ENCODER


class SentenceEncoder(AuxiliaryModel):
    """The mean of the last layer's token vectors, as sentence-transformers pools them."""

    auto_class = "AutoModel"

    def encode(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text. Text beyond the encoder's window is cut off."""
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        if not rows:
            return np.empty((0, self.network.config.hidden_size), dtype=np.float32)
        vectors = np.stack(self._map(self._tokenize(list(rows)), self._pool))
        return vectors[[rows[text] for text in texts]]

    def _pool(self, batch: dict[str, Any], rows: list[int]) -> list[Vectors]:
        import torch

        hidden = self.network(**batch).last_hidden_state.float()
        total = (hidden * batch["attention_mask"][..., None]).sum(dim=1)
        return list(torch.nn.functional.normalize(total).cpu().numpy())

    def similarities(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The cosine of each pair."""
        cosines: list[float] = []
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            vectors = self.encode([text for pair in pairs[start : start + _PAIRS_AT_ONCE] for text in pair])
            cosines += (vectors[::2] * vectors[1::2]).sum(axis=1).tolist()
        return cosines

    def encode_cached(self, texts: Sequence[str]) -> Vectors:
        """As `encode`, for a long list that every run needs. The result is kept in Hugging Face's cache."""
        from huggingface_hub import constants

        # Some of the weights are in the key, as a folder's model can be retrained under the same name.
        weights = list(self.network.parameters())[-3].detach().float().cpu().numpy()
        key = hashlib.sha256(repr((self.name, self.precision, texts)).encode() + weights.tobytes())
        path = os.path.join(constants.HF_ASSETS_CACHE, "fgws-detect", f"{key.hexdigest()[:24]}.npy")
        try:
            vectors: Vectors = np.load(path)
        except (OSError, ValueError, EOFError):
            vectors = self.encode(texts)
            with suppress(InputError), atomic_file(path) as file:  # a read-only cache only costs time
                np.save(file, vectors)
        return vectors
