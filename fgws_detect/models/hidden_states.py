"""What a Hugging Face classifier makes of a text before its last step."""

from typing import Any

import numpy as np

from fgws_detect.text import Text

from .base import Floats, normalize_logits
from .huggingface import HuggingFaceModel


def first_token_states(model: HuggingFaceModel, texts: list[Text]) -> tuple[Floats, Floats]:
    """The last layer's [CLS] vectors in float32, and the log-probabilities from the same pass."""
    import torch

    encoded = dict(model.encode(texts))

    def forward(rows: list[int]) -> tuple[Any, Any]:
        output = model.network(**model.batcher.pad(encoded, rows, model.tokenizer), output_hidden_states=True)
        return output.hidden_states[-1][:, 0].clone(), output.logits

    with torch.inference_mode():
        batches = model.batcher.run([len(ids) for ids in encoded["input_ids"]], forward)
    order = np.argsort([row for rows, _ in batches for row in rows])
    states, logits = (torch.cat([both[i] for _, both in batches]).cpu().numpy()[order] for i in range(2))
    model.queries += len(texts)
    return states.astype(float), normalize_logits(logits)
