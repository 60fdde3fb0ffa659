"""How strongly a Hugging Face classifier's answer depends on each word."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fgws_detect.text import Text, Word

from .base import Floats
from .huggingface import HuggingFaceModel


class GradientRequest(NamedTuple):
    text: Text
    words: Sequence[Word]
    label: int | None = None
    """The class whose log-odds are differentiated; by default, the predicted one."""


def word_gradients(model: HuggingFaceModel, requests: Sequence[GradientRequest]) -> list[Floats]:
    """For each word, the L2 norm of the gradient at its tokens' embeddings, summed. 0 beyond the window."""
    answers = [np.zeros(len(request.words)) for request in requests]
    for kind in (str, tuple):
        if rows := [i for i, request in enumerate(requests) if isinstance(request.text, kind)]:
            for row, norms in zip(rows, _of_one_kind(model, [requests[i] for i in rows]), strict=True):
                answers[row] = norms
    return answers


def _of_one_kind(model: HuggingFaceModel, requests: list[GradientRequest]) -> list[Floats]:
    encoded = model.encode([request.text for request in requests])
    inputs = dict(encoded)
    batches = model.batcher.run(
        [len(ids) for ids in inputs["input_ids"]],
        lambda rows: _token_norms(
            model.network, model.batcher.pad(inputs, rows, model.tokenizer), [requests[i].label for i in rows]
        ),
    )
    norms = {row: tokens for rows, batch in batches for row, tokens in zip(rows, batch, strict=True)}
    return [_by_word(encoded.encodings[i], norms[i], request.words) for i, request in enumerate(requests)]


def _token_norms(network: Any, batch: dict[str, Any], labels: list[int | None]) -> list[Floats]:
    import torch

    leaves = []

    # A hook, since some architectures treat `inputs_embeds` differently from token ids.
    def detach(module: Any, inputs: Any, output: Any) -> Any:
        leaves.append(output.detach().requires_grad_())
        return leaves[-1].clone()

    with torch.enable_grad(), network.get_input_embeddings().register_forward_hook(detach):
        logits = network(**batch).logits.float()
        if logits.shape[1] == 1:
            logits = torch.cat([torch.zeros_like(logits), logits], dim=1)
        predicted = logits.argmax(dim=1).tolist()
        chosen = [guess if label is None else label for guess, label in zip(predicted, labels, strict=True)]
        own = torch.nn.functional.one_hot(torch.tensor(chosen, device=logits.device), logits.shape[1]).bool()
        log_odds = logits[own] - logits.masked_fill(own, -torch.inf).logsumexp(dim=1)
        (gradient,) = torch.autograd.grad(log_odds.sum(), leaves[0])
    norms = gradient.double().norm(dim=-1).cpu().numpy()
    real = batch.get("attention_mask", torch.ones_like(batch["input_ids"])).bool().cpu().numpy()
    return [row[kept] for row, kept in zip(norms, real, strict=True)]


def _by_word(encoding: Any, norms: Floats, words: Sequence[Word]) -> Floats:
    owner = {(word.field, at): i for i, word in enumerate(words) for at in range(word.start, word.end)}
    totals = np.zeros(len(words))
    for field, (start, end), norm in zip(encoding.sequence_ids, encoding.offsets, norms, strict=True):
        if start < end and (field, end - 1) in owner:
            totals[owner[field, end - 1]] += norm
    return totals
