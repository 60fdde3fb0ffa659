"""A Hugging Face sequence classifier."""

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

_TOKENIZE_AT_ONCE = 8192
_AFTER_LAST_ATTENTION = {
    "DistilBertForSequenceClassification": "transformer.layer.{}.sa_layer_norm",
    "BertForSequenceClassification": "encoder.layer.{}.attention.output.LayerNorm",
    "RobertaForSequenceClassification": "encoder.layer.{}.attention.output.LayerNorm",
}


class HuggingFaceModel(Model):
    """Text beyond the network's window is cut off, as a `pipeline(truncation=True)` would cut it."""

    rounding = 0.03  # bfloat16's typical error in a logit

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
        network = placed(self.network, self.device, self.precision)
        if network is not self.network:
            _keep_output_layer_exact(network, self.network)
            _skip_unread_tokens(network)
        return network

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
        answers = np.empty((len(texts), len(self.classes)))
        for kind in (str, tuple):
            rows = [i for i, text in enumerate(texts) if isinstance(text, kind)]
            for start in range(0, len(rows), _TOKENIZE_AT_ONCE):
                part = rows[start : start + _TOKENIZE_AT_ONCE]
                answers[part] = self._forward([texts[i] for i in part], exact)
        return answers

    def _forward(self, texts: list[Text], exact: bool) -> Floats:
        import torch

        network = self.network if exact else self._fast_network
        encoded = dict(self.encode(texts))
        with torch.inference_mode():
            batches = self.batcher.run(
                [len(ids) for ids in encoded["input_ids"]],
                lambda rows: network(**self.batcher.pad(encoded, rows, self.tokenizer)).logits,
            )
            # One transfer for all batches, so that a GPU is not made to wait after each.
            logits = torch.cat([logits for _, logits in batches]).float().cpu().numpy()
        return normalize_logits(logits)[np.argsort([row for rows, _ in batches for row in rows])]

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

    def bundle(self, folder: Path) -> str:
        with quiet_transformers():
            self.network.save_pretrained(folder / "model")
            self.tokenizer.save_pretrained(folder / "model")
        return "model"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_fast_network"}


def _keep_output_layer_exact(half: Any, full: Any) -> None:
    """bfloat16 has only eight bits, so logits near 4 would come in steps of 0.03 and tie all the time."""
    import torch

    name, layer = [item for item in full.named_modules() if isinstance(item[1], torch.nn.Linear)][-1]
    if layer.out_features == full.config.num_labels:
        half.get_submodule(name).register_forward_hook(lambda _, inputs, __: layer(inputs[0].float()))


def _skip_unread_tokens(network: Any) -> None:
    """These heads read the first token only, so the last feed-forward block can drop the others: a tenth less work."""
    if (
        path := _AFTER_LAST_ATTENTION.get(type(network).__name__)
    ) and not network.config.chunk_size_feed_forward:
        norm = network.base_model.get_submodule(path.format(network.config.num_hidden_layers - 1))
        norm.register_forward_hook(lambda _, __, states: states[:, :1])
