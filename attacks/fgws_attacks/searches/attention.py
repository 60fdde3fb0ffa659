"""Which characters a transformer attends to."""

import copy
from collections.abc import Sequence

from fgws_detect.models import Model
from fgws_detect.models.transformers.huggingface import HuggingFaceModel
from fgws_detect.models.transformers.pretrained import quiet_transformers
from fgws_detect.text import Text

Weights = dict[tuple[int, int], float]
"""The attention paid to the character at each (field, offset)."""


class Attention:
    """What the classifying token pays to each other token, averaged over heads and layers."""

    def __init__(self, model: HuggingFaceModel) -> None:
        self._model = model
        # Fused attention kernels keep no weights. The copy shares the parameters, and leaves the user's config alone.
        self._network = copy.deepcopy(model.network, {id(p): p for p in model.network.parameters()})
        with quiet_transformers():
            self._network.set_attn_implementation("eager")

    @classmethod
    def of(cls, model: Model) -> "Attention | None":
        """None unless the model is an encoder that classifies from its first token and knows its tokens' offsets."""
        if not isinstance(model, HuggingFaceModel) or not model.tokenizer.is_fast:
            return None
        classifies_first = model.encode(["."])["input_ids"][0][0] == model.tokenizer.cls_token_id
        return cls(model) if classifies_first and not model.network.config.is_encoder_decoder else None

    def __call__(self, texts: list[Text]) -> Sequence[Weights]:
        """One text at a time: every layer's weights are kept, which takes room with the square of the length."""
        return [self._weights(text) for text in texts]

    def _weights(self, text: Text) -> Weights:
        import torch

        encoded = self._model.encode([text], return_tensors="pt")
        with torch.inference_mode():
            layers = self._network(**encoded.to(self._model.device), output_attentions=True).attentions
        paid = torch.stack([layer[0, :, 0] for layer in layers]).mean(dim=(0, 1)).tolist()
        tokens = encoded.encodings[0]
        return {
            (field, offset): weight
            for field, span, weight in zip(tokens.sequence_ids, tokens.offsets, paid, strict=True)
            for offset in range(*span)
        }
