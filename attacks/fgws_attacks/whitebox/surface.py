"""A batch of texts as a function from a perturbation of their embeddings to the model's logits."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from fgws_detect.models.huggingface import HuggingFaceModel
from fgws_detect.text import Text


@dataclass(frozen=True)
class Surface:
    forward: Callable[[Tensor, Tensor], Tensor]
    """The logits of some rows, given their perturbations and their numbers."""
    movable: Tensor
    """Rows × tokens × 1: 1 for a token of the text, 0 for padding and special tokens."""
    width: int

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


@contextmanager
def embeddings_changed(network: Any, change: Callable[[Tensor], Tensor]) -> Iterator[None]:
    """For one forward pass. A hook, since many architectures treat `inputs_embeds` differently from token ids."""
    table, waiting = network.get_input_embeddings().weight, [change]
    with ExitStack() as hooks:
        for module in network.modules():
            if isinstance(module, torch.nn.Embedding) and module.weight is table:
                # Only the first look-up is the input's: a decoder may make another.
                hooks.enter_context(
                    module.register_forward_hook(lambda _, __, out: waiting.pop()(out) if waiting else out)
                )
        yield


def surface_of(network: Any, tokenizer: Any, inputs: Mapping[str, Tensor]) -> Surface:
    def forward(delta: Tensor, rows: Tensor) -> Tensor:
        with embeddings_changed(network, lambda embeddings: embeddings + delta):
            logits: Tensor = network(**{name: tensor[rows] for name, tensor in inputs.items()}).logits.float()
        return logits if logits.shape[1] > 1 else torch.cat([torch.zeros_like(logits), logits], dim=1)

    ids = inputs["input_ids"]
    special = [index for index in tokenizer.all_special_ids if index != tokenizer.unk_token_id]
    movable = (
        ~torch.isin(ids, ids.new_tensor(special)) & inputs.get("attention_mask", torch.ones_like(ids)).bool()
    )
    return Surface(forward, movable[..., None].float(), network.get_input_embeddings().weight.shape[1])


def map_surfaces(
    model: HuggingFaceModel, texts: list[Text], work: Callable[[Surface, list[int], Tensor], Any]
) -> list[Any]:
    """An answer for each text. `work` gets a batch's surface, its row numbers and its token ids."""
    answers: dict[int, Any] = {}
    for kind in (str, tuple):
        if numbers := [i for i, text in enumerate(texts) if isinstance(text, kind)]:
            answers |= _of_one_kind(model, texts, numbers, work)
    return [answers[row] for row in range(len(texts))]


def _of_one_kind(
    model: HuggingFaceModel, texts: list[Text], numbers: list[int], work: Callable[..., Any]
) -> dict[int, Any]:
    encoded = dict(model.encode([texts[i] for i in numbers]))

    def run(rows: list[int]) -> Any:
        inputs = model.batcher.pad(encoded, rows, model.tokenizer)
        return work(
            surface_of(model.network, model.tokenizer, inputs),
            [numbers[i] for i in rows],
            inputs["input_ids"],
        )

    with torch.no_grad():
        batches = model.batcher.run([len(ids) for ids in encoded["input_ids"]], run)
    return {numbers[row]: answer for rows, batch in batches for row, answer in zip(rows, batch, strict=True)}
