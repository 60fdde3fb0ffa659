"""A batch of texts as a function from a perturbation of their embeddings to the model's logits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fgws_detect.models.transformers.gradients import embeddings_changed
from fgws_detect.models.transformers.huggingface import HuggingFaceModel
from fgws_detect.text import Text


@dataclass(frozen=True)
class Surface:
    forward: Callable[[Tensor, Tensor], Tensor]
    """The logits of some rows, given their perturbations and their numbers."""
    movable: Tensor
    """Rows × tokens × 1: 1 for a token of the text, 0 for padding and special tokens."""
    width: int
    shift: Tensor | float = 0.0
    """What `forward` adds to the logits, so that the highest is the model's decision under its threshold."""

    def zeros(self) -> Tensor:
        return self.movable.new_zeros((*self.movable.shape[:2], self.width))

    def rows(self) -> Tensor:
        return torch.arange(len(self.movable), device=self.movable.device)

    def gradient(
        self, delta: Tensor, rows: Tensor, objective: Callable[[Tensor], Tensor]
    ) -> tuple[Tensor, Tensor]:
        """The logits, and each row's gradient of its value under `objective`."""
        with torch.enable_grad():
            leaf = delta.detach().requires_grad_()
            logits = self.forward(leaf, rows)
            (gradient,) = torch.autograd.grad(objective(logits).sum(), leaf)
        return logits.detach(), gradient * self.movable[rows]


def surface_of(
    network: Any, tokenizer: Any, inputs: Mapping[str, Tensor], shift: Tensor | float = 0.0
) -> Surface:
    ids = inputs["input_ids"]

    def forward(delta: Tensor, rows: Tensor) -> Tensor:
        with embeddings_changed(network, ids.shape, lambda embeddings: embeddings + delta):
            logits: Tensor = network(**{name: tensor[rows] for name, tensor in inputs.items()}).logits.float()
        return shift + (logits if logits.shape[1] > 1 else torch.nn.functional.pad(logits, (1, 0)))

    special = [index for index in tokenizer.all_special_ids if index != tokenizer.unk_token_id]
    movable = (
        ~torch.isin(ids, ids.new_tensor(special)) & inputs.get("attention_mask", torch.ones_like(ids)).bool()
    )
    return Surface(forward, movable[..., None].float(), network.get_input_embeddings().weight.shape[1], shift)


def map_surfaces(
    model: HuggingFaceModel, texts: list[Text], work: Callable[[Surface, list[int], Tensor], Any]
) -> list[Any]:
    """An answer for each text. `work` gets a batch's surface, its row numbers and its token ids."""
    scores = model.answers_of(np.zeros((1, model.outcome_count))).scores
    shift = torch.tensor(scores, dtype=torch.float32, device=model.device)

    def run(inputs: dict[str, Tensor], rows: list[int]) -> Any:
        return work(surface_of(model.network, model.tokenizer, inputs, shift), rows, inputs["input_ids"])

    with torch.no_grad():
        return model.map_batches(texts, run)
