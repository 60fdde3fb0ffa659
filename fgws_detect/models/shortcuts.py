"""A copy of a classifier that gives the same answers with less work."""

import copy
from typing import Any

from .devices import placed

_AFTER_LAST_ATTENTION = {
    "DistilBertForSequenceClassification": "transformer.layer.{}.sa_layer_norm",
    "BertForSequenceClassification": "encoder.layer.{}.attention.output.LayerNorm",
    "RobertaForSequenceClassification": "encoder.layer.{}.attention.output.LayerNorm",
}


def fast_network(full: Any, device: str, precision: str) -> Any:
    """`full` itself gets no hooks, as it may be the user's own. In float32 the two share their weights."""
    network = placed(full, device, precision)
    is_known = type(full).__name__ in _AFTER_LAST_ATTENTION and not getattr(full.config, "is_decoder", False)
    if network is not full:
        _keep_output_layer_exact(network, full)
    elif is_known:
        network = copy.deepcopy(full, {id(weight): weight for weight in full.parameters()})
    if is_known and not full.config.chunk_size_feed_forward:
        _skip_unread_tokens(network)
    if is_known and full.config._attn_implementation == "sdpa":
        network.register_forward_pre_hook(_ready_mask, with_kwargs=True)
    return network


def _keep_output_layer_exact(half: Any, full: Any) -> None:
    """bfloat16 has only eight bits, so logits near 4 would come in steps of 0.03 and tie all the time."""
    import torch

    name, layer = [item for item in full.named_modules() if isinstance(item[1], torch.nn.Linear)][-1]
    if layer.out_features == full.config.num_labels:
        half.get_submodule(name).register_forward_hook(lambda _, inputs, __: layer(inputs[0].float()))


def _skip_unread_tokens(network: Any) -> None:
    """These heads read the first token only, so the last feed-forward block can drop the others: a tenth less work."""
    path = _AFTER_LAST_ATTENTION[type(network).__name__].format(network.config.num_hidden_layers - 1)
    network.base_model.get_submodule(path).register_forward_hook(lambda _, __, states: states[:, :1])


def _ready_mask(network: Any, args: Any, inputs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Given a flat mask, transformers looks whether it has any zeros, which makes the host wait for a GPU."""
    mask = inputs.get("attention_mask")
    return args, inputs if mask is None else {**inputs, "attention_mask": mask[:, None, None, :].bool()}
