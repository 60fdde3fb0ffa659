"""The gradient-guided beam search, whatever the task."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..whitebox.surface import embeddings_changed


class Scene(NamedTuple):
    """A batch of inputs with room for the trigger."""

    inputs: dict[str, Tensor]
    slots: Tensor
    """For each row, where the trigger's tokens go."""
    targets: Tensor
    loss: Callable[[Any, dict[str, Tensor], Tensor], Tensor]
    """Of each row, from the network's output, the inputs and `targets`."""


def search(
    network: Any,
    scenes: Iterable[Scene],
    start: Sequence[int],
    allowed: Sequence[int],
    *,
    shortlist: int,
    beam: int,
    tokens: int,
) -> list[int]:
    """Improve the trigger once on each scene. `tokens` is the most that one forward pass may hold."""
    trigger, table = tuple(start), network.get_input_embeddings().weight.detach()[list(allowed)]
    for scene in scenes:
        # e·∇ differs from the paper's (e − eᵢ)·∇ by a constant at each position.
        nearest = (_gradient(network, scene, trigger, tokens) @ table.T).topk(
            min(shortlist, len(table)), largest=False
        )
        losses = _losses(network, scene, [trigger], tokens)
        for position, choices in enumerate(nearest.indices.tolist()):
            kept = sorted(losses, key=losses.__getitem__)[:beam]
            new = dict.fromkeys(
                (*old[:position], allowed[c], *old[position + 1 :]) for old in kept for c in choices
            )
            losses |= _losses(network, scene, [one for one in new if one not in losses], tokens)
        trigger = min(losses, key=losses.__getitem__)
    return list(trigger)


def _row_losses(network: Any, scene: Scene, rows: Tensor, triggers: Tensor) -> Tensor:
    inputs = {name: tensor[rows] for name, tensor in scene.inputs.items()}
    inputs["input_ids"] = inputs["input_ids"].scatter(1, scene.slots[rows], triggers)
    return scene.loss(network(**inputs), inputs, scene.targets[rows])


def _pieces(scene: Scene, count: int, tokens: int) -> Sequence[Tensor]:
    ids = scene.inputs["input_ids"]
    return torch.arange(count, device=ids.device).split(max(1, tokens // ids.shape[1]))


def _losses(
    network: Any, scene: Scene, triggers: list[tuple[int, ...]], tokens: int
) -> dict[tuple[int, ...], float]:
    if not triggers:
        return {}
    table, count = scene.slots.new_tensor(triggers), len(scene.slots)
    with torch.inference_mode():
        losses = [
            _row_losses(network, scene, at % count, table[at // count])
            for at in _pieces(scene, len(table) * count, tokens)
        ]
    return dict(zip(triggers, torch.cat(losses).view(-1, count).mean(dim=1).tolist(), strict=True))


def _gradient(network: Any, scene: Scene, trigger: tuple[int, ...], tokens: int) -> Tensor:
    table = network.get_input_embeddings().weight
    shift = table.new_zeros((len(trigger), table.shape[1]), requires_grad=True)
    total = torch.zeros_like(shift)
    for rows in _pieces(scene, len(scene.slots), tokens):
        places = (
            torch.nn.functional.one_hot(scene.slots[rows], scene.inputs["input_ids"].shape[1]).to(table).mT
        )
        with torch.enable_grad(), embeddings_changed(network, (places @ shift).add):
            loss = _row_losses(network, scene, rows, scene.slots.new_tensor([trigger] * len(rows))).sum()
            total += torch.autograd.grad(loss, shift)[0]
    return total
