"""A half-precision copy of a BERT-like classifier that gives the same answers with less work.

This is the one module that reaches into a transformer's layers. It goes by the names in transformers 5, and leaves
any network in which it does not find them to autocast.
"""

from typing import Any, NamedTuple

from .devices import private_copy


class _Layout(NamedTuple):
    after_last_attention: str
    output: str


_LAYOUTS = {
    "DistilBertForSequenceClassification": _Layout(
        "distilbert.transformer.layer.{}.sa_layer_norm", "classifier"
    ),
    "BertForSequenceClassification": _Layout(
        "bert.encoder.layer.{}.attention.output.LayerNorm", "classifier"
    ),
    "RobertaForSequenceClassification": _Layout(
        "roberta.encoder.layer.{}.attention.output.LayerNorm", "classifier.out_proj"
    ),
}


def is_plain_encoder(network: Any) -> bool:
    """Whether it is known to read a masked batch from the left, and to classify by its first token."""
    kind = type(network)
    return (
        kind.__name__ in _LAYOUTS
        and kind.__module__.startswith("transformers.")
        and not getattr(network.config, "is_decoder", False)
    )


def half_precision_copy(full: Any, precision: str) -> Any | None:
    """None for a network whose layout is not known."""
    if not is_plain_encoder(full) or full.config.chunk_size_feed_forward:
        return None
    layout, half = _LAYOUTS[type(full).__name__], private_copy(full, precision=precision)
    try:
        norm = half.get_submodule(layout.after_last_attention.format(full.config.num_hidden_layers - 1))
        output, exact_output = half.get_submodule(layout.output), full.get_submodule(layout.output)
    except AttributeError:
        return None
    # The head reads the first token only, so the last feed-forward block can drop the others.
    norm.register_forward_hook(lambda _, __, states: states[:, :1])
    # bfloat16 has only eight bits, so logits near 4 would come in steps of 0.03 and tie all the time.
    output.register_forward_hook(lambda _, inputs, __: exact_output(inputs[0].float()))
    if getattr(full.config, "_attn_implementation", None) == "sdpa":
        half.register_forward_pre_hook(_ready_mask, with_kwargs=True)
    return half


def _ready_mask(network: Any, args: Any, inputs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Given a flat mask, transformers looks whether it has any zeros, which makes the host wait for a GPU."""
    mask = inputs.get("attention_mask")
    return args, inputs if mask is None else {**inputs, "attention_mask": mask[:, None, None, :].bool()}
