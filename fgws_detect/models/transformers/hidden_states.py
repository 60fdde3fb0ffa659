"""What a Hugging Face classifier makes of a text before its last step."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from fgws_detect.text import Text

from ..answers import Answers, Floats, normalize_logits
from .devices import computing_in, private_copy
from .huggingface import HuggingFaceModel

# Asked for hidden states, transformers leaves hooks on a network, which slow it and keep it from being pickled.
_hooked: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def pooled_states(model: HuggingFaceModel, texts: list[Text]) -> tuple[Floats, Answers]:
    """The last layer's vector that the head reads, in float32, and the answers from the same pass."""
    import torch

    if (network := _hooked.get(model.network)) is None:
        network = _hooked[model.network] = private_copy(model.network)

    def forward(batch: dict[str, Any], rows: list[int]) -> list[tuple[Any, Any]]:
        output = network(**batch, output_hidden_states=True)
        layers = output.decoder_hidden_states if network.config.is_encoder_decoder else output.hidden_states
        tables = (_pooled(network, layers[-1], batch), output.logits)
        return list(zip(*(table.float().cpu().numpy() for table in tables), strict=True))

    with torch.inference_mode(), computing_in("float32", model.device):
        states, logits = zip(*model.map_batches(texts, forward), strict=True)
    model.queries += len(texts)
    return np.array(states, dtype=float), model.answers_of(normalize_logits(logits, model.multi_label))


def _pooled(network: Any, states: Any, batch: dict[str, Any]) -> Any:
    import torch

    config, ids = network.config, batch["input_ids"]
    mask = batch.get("attention_mask", torch.ones_like(ids))
    if getattr(config, "classifier_pooling", None) == "mean":
        return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
    if config.is_encoder_decoder:
        candidates = ids == config.eos_token_id
    elif hasattr(network, "score"):  # the head of every decoder
        candidates = ids != config.get_text_config().pad_token_id
    elif getattr(config, "summary_type", None) == "last":
        candidates = mask
    else:
        return states[:, 0].clone()
    last = (torch.arange(ids.shape[1], device=ids.device) * candidates).argmax(dim=1)
    return states[torch.arange(len(ids), device=ids.device), last]
