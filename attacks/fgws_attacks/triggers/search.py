"""The gradient-guided beam search, whatever the task."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fgws_detect.models.transformers.batching import Batcher
from fgws_detect.models.transformers.gradients import embeddings_changed


class TriggerBatch(NamedTuple):
    """A batch of inputs with room for the trigger."""

    inputs: dict[str, Tensor]
    slots: Tensor
    """For each row, where the trigger's tokens go."""
    targets: Tensor
    loss: Callable[[Any, dict[str, Tensor], Tensor], Tensor]
    """Of each row, from the network's output, the inputs and `targets`."""


def search(
    network: Any,
    batches: Iterable[TriggerBatch],
    start: Sequence[int],
    allowed: Sequence[int],
    *,
    shortlist: int,
    beam: int,
    batcher: Batcher,
) -> list[int]:
    """Improve the trigger once on each batch."""
    trigger, table = tuple(start), network.get_input_embeddings().weight.detach()[list(allowed)]
    for batch in batches:
        # e·∇ differs from the paper's (e − eᵢ)·∇ by a constant at each position.
        nearest = (_gradient(network, batch, trigger, batcher) @ table.T).topk(
            min(shortlist, len(table)), largest=False
        )
        losses = _losses(network, batch, [trigger], batcher)
        for position, choices in enumerate(nearest.indices.tolist()):
            kept = sorted(losses, key=losses.__getitem__)[:beam]
            new = dict.fromkeys(
                (*old[:position], allowed[c], *old[position + 1 :]) for old in kept for c in choices
            )
            losses |= _losses(network, batch, [one for one in new if one not in losses], batcher)
        trigger = min(losses, key=losses.__getitem__)
    return list(trigger)


def _row_losses(network: Any, batch: TriggerBatch, rows: Tensor, triggers: Tensor) -> Tensor:
    inputs = {name: tensor[rows] for name, tensor in batch.inputs.items()}
    inputs["input_ids"] = inputs["input_ids"].scatter(1, batch.slots[rows], triggers)
    return batch.loss(network(**inputs), inputs, batch.targets[rows])


def _in_pieces(
    batch: TriggerBatch, count: int, batcher: Batcher, work: Callable[[Tensor], Tensor]
) -> list[Tensor]:
    """`work` on the numbers up to `count`, in order, as many at a time as memory allows."""
    ids = batch.inputs["input_ids"]
    return [found for _, found in batcher.run([ids.shape[1]] * count, lambda at: work(ids.new_tensor(at)))]


def _losses(
    network: Any, batch: TriggerBatch, triggers: list[tuple[int, ...]], batcher: Batcher
) -> dict[tuple[int, ...], float]:
    if not triggers:
        return {}
    table, count = batch.slots.new_tensor(triggers), len(batch.slots)
    with torch.inference_mode():
        losses = _in_pieces(
            batch,
            len(table) * count,
            batcher,
            lambda at: _row_losses(network, batch, at % count, table[at // count]),
        )
    return dict(zip(triggers, torch.cat(losses).view(-1, count).mean(dim=1).tolist(), strict=True))


def _gradient(network: Any, batch: TriggerBatch, trigger: tuple[int, ...], batcher: Batcher) -> Tensor:
    table, shape = network.get_input_embeddings().weight, batch.inputs["input_ids"].shape
    shift = table.new_zeros((len(trigger), table.shape[1]), requires_grad=True)

    def of_rows(rows: Tensor) -> Tensor:
        places = torch.nn.functional.one_hot(batch.slots[rows], shape[1]).to(table).mT
        with torch.enable_grad(), embeddings_changed(network, shape, (places @ shift).add):
            loss = _row_losses(network, batch, rows, batch.slots.new_tensor([trigger] * len(rows))).sum()
            return torch.autograd.grad(loss, shift)[0]

    return torch.stack(_in_pieces(batch, len(batch.slots), batcher, of_rows)).sum(dim=0)
