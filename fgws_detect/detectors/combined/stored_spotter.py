"""Running, saving and restoring a trained spotter."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.errors import require
from fgws_detect.models.transformers.batching import Batcher
from fgws_detect.models.transformers.devices import choose_device, computing_in
from fgws_detect.text import Text, Word, encodable, fields

_MOST_TOKENS = 192
_PASSAGE_CHARACTERS = {True: 400, False: 120}  # by whether the text is ASCII
_UNSEEN = -6.0


def _passages(side: str, words: Sequence[Word]) -> Iterator[tuple[int, str, list[Word]]]:
    """A long string in pieces that the network can take whole: the offset, the piece and its words."""
    size = _PASSAGE_CHARACTERS[2 * len(side.encode("ascii", "ignore")) >= len(side)]
    for piece, group in groupby(words, key=lambda word: word.start // size):
        own = list(group)
        start = max(0, piece * size - size // 10)
        yield start, encodable(side[start : (piece + 1) * size + size // 10]), own


class Spotter:
    """Always runs in float32, so that its scores are the same on every machine."""

    def __init__(self, network: Any, tokenizer: Any, device: str) -> None:
        self.network, self.tokenizer = network.to(device).eval(), tokenizer
        self.batcher = Batcher(device)

    def log_odds(self, texts: Sequence[Text], words: Sequence[Sequence[Word]]) -> Floats:
        """For each word of each text in turn, that it was changed."""
        import torch

        pieces = [
            piece
            for text, own in zip(texts, words, strict=True)
            for field, side in enumerate(fields(text))
            for piece in _passages(side, [word for word in own if word.field == field])
        ]
        if not pieces:
            return np.zeros(0)
        encoded = self.tokenizer([piece for _, piece, _ in pieces], truncation=True, max_length=_MOST_TOKENS)
        inputs = {name: encoded[name] for name in ("input_ids", "attention_mask")}
        with torch.inference_mode(), computing_in("float32", self.batcher.device):
            batches = self.batcher.run(
                [len(ids) for ids in inputs["input_ids"]],
                lambda rows: self.network(**self.batcher.pad(inputs, rows, self.tokenizer)).logits[..., 0],
            )
        logits = {
            row: own for rows, batch in batches for row, own in zip(rows, batch.cpu().tolist(), strict=True)
        }
        scores = []
        for row, (offset, _, own) in enumerate(pieces):
            for word in own:
                token = encoded.encodings[row].char_to_token(word.start - offset)
                scores.append(_UNSEEN if token is None else logits[row][token])
        return np.array(scores)

    def state(self) -> dict[str, Any]:
        return {
            "config": json.loads(self.network.config.to_json_string(use_diff=False)),
            "tokenizer": self.tokenizer.backend_tokenizer.to_str(),
            "pad_token": self.tokenizer.pad_token,
            "weights": {
                name: value.half().cpu().numpy() for name, value in self.network.state_dict().items()
            },
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], device: str) -> "Spotter":
        torch, transformers = require("torch", "torch"), require("transformers", "torch")
        backend = require("tokenizers", "torch").Tokenizer.from_str(state["tokenizer"])
        config = transformers.AutoConfig.for_model(**state["config"])
        network = transformers.AutoModelForTokenClassification.from_config(config, trust_remote_code=False)
        network.float().load_state_dict(
            {name: torch.tensor(value) for name, value in state["weights"].items()}
        )
        tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_object=backend, pad_token=state["pad_token"]
        )
        return cls(network, tokenizer, choose_device(device))
