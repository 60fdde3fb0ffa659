"""How strongly a Hugging Face classifier's answer depends on each word."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from fgws_detect.arrays import Floats
from fgws_detect.errors import InputError
from fgws_detect.text import Text, Word

from .devices import computing_in
from .huggingface import HuggingFaceModel


class GradientRequest(NamedTuple):
    """The words of a text whose gradients are wanted."""

    text: Text
    words: Sequence[Word]
    label: int | None = None
    """The outcome whose log-odds are differentiated; by default, that of the highest logit."""


def check_has_offsets(model: HuggingFaceModel) -> None:
    """Refuse a model whose tokens cannot be traced back to words."""
    if not model.tokenizer.is_fast:
        raise InputError("the gradients of words need a fast tokenizer, whose tokens have offsets")


def word_gradients(model: HuggingFaceModel, requests: Sequence[GradientRequest]) -> list[Floats]:
    """For each word, the L2 norm of the gradient at its tokens' embeddings, summed. 0 beyond the window."""
    check_has_offsets(model)
    texts = [request.text for request in requests]
    with computing_in("float32", model.device):
        norms = model.map_batches(
            texts, lambda batch, rows: _token_norms(model, batch, [requests[i].label for i in rows])
        )
    encodings = model.encode(texts).encodings if texts else []
    return list(map(_by_word, encodings, norms, (request.words for request in requests)))


@contextmanager
def embeddings_changed(network: Any, shape: Sequence[int], change: Callable[[Any], Any]) -> Iterator[None]:
    """For one forward pass on ids of this `shape`, pass their embeddings (rows × tokens × width) through `change`.

    It is a hook, since many architectures treat `inputs_embeds` differently from token ids.
    """
    import torch

    table, waiting = _table(network.get_input_embeddings()), [change]
    is_time_major = network.config.model_type == "xlnet"

    def hook(module: Any, inputs: Any, output: Any) -> Any:
        if not waiting:  # only the first look-up is the input's: a decoder makes another
            return output
        rows = output.transpose(0, 1) if is_time_major else output
        # Longformer and BigBird pad the ids further by themselves.
        rows = torch.cat([waiting.pop()(rows[:, : shape[1]]), rows[:, shape[1] :]], dim=1)
        return rows.transpose(0, 1).contiguous() if is_time_major else rows

    with ExitStack() as hooks:
        for module in network.modules():
            if isinstance(module, torch.nn.Embedding) and _table(module) is table:
                hooks.enter_context(module.register_forward_hook(hook))
        yield


def _table(embedding: Any) -> Any:
    """The parameter that tied embeddings share. In a float32 view, `weight` is a new tensor each time."""
    return next(embedding.parameters())


def _token_norms(model: HuggingFaceModel, batch: dict[str, Any], labels: list[int | None]) -> list[Floats]:
    import torch

    leaves = []

    def detach(embeddings: Any) -> Any:
        leaves.append(embeddings.detach().requires_grad_())
        return leaves[0]

    with torch.enable_grad(), embeddings_changed(model.network, batch["input_ids"].shape, detach):
        logits = model.network(**batch).logits.float()
        if logits.shape[1] == 1:
            logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
        highest, count = logits.argmax(dim=1).tolist(), logits.shape[1]
        chosen = [
            guess if label is None else label % count for guess, label in zip(highest, labels, strict=True)
        ]
        own = torch.nn.functional.one_hot(torch.tensor(chosen, device=logits.device), count).bool()
        rivals = 0 if model.multi_label else logits.masked_fill(own, -torch.inf).logsumexp(dim=1)
        (gradient,) = torch.autograd.grad((logits[own] - rivals).sum(), leaves[0])
    norms = gradient.cpu().double().norm(dim=-1).numpy()  # MPS has no float64
    real = batch.get("attention_mask", torch.ones_like(batch["input_ids"])).bool().cpu().numpy()
    return [row[kept] for row, kept in zip(norms, real, strict=True)]


def _by_word(encoding: Any, norms: Floats, words: Sequence[Word]) -> Floats:
    owner = {(word.field, at): i for i, word in enumerate(words) for at in range(word.start, word.end)}
    totals = np.zeros(len(words))
    for field, (start, end), norm in zip(encoding.sequence_ids, encoding.offsets, norms, strict=True):
        if start < end and (field, end - 1) in owner:
            totals[owner[field, end - 1]] += norm
    return totals
