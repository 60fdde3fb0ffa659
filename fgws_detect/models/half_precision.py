"""A half-precision copy of a BERT-like classifier. It is faster than autocast, which any other network gets."""

from typing import Any

from .devices import private_copy

_PLAIN_ENCODERS = (
    "BertForSequenceClassification",
    "DistilBertForSequenceClassification",
    "RobertaForSequenceClassification",
)


def is_plain_encoder(network: Any) -> bool:
    """Whether it is known to read a masked batch from the left, and to have no module that needs float32."""
    kind = type(network)
    return (
        kind.__name__ in _PLAIN_ENCODERS
        and kind.__module__.startswith("transformers.")
        and not getattr(network.config, "is_decoder", False)
    )


def half_precision_copy(full: Any, precision: str) -> Any:
    """Of a plain encoder. Its head stays in float32."""
    half = private_copy(full, precision=precision)
    # bfloat16 has only eight bits, so logits near 4 would come in steps of 0.03 and tie all the time.
    half.classifier = private_copy(full.classifier)
    half.classifier.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
    if getattr(full.config, "_attn_implementation", None) == "sdpa":
        half.register_forward_pre_hook(_ready_mask, with_kwargs=True)
    return half


def _ready_mask(network: Any, args: Any, inputs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Given a flat mask, transformers looks whether it has any zeros, which makes the host wait for a GPU."""
    mask = inputs.get("attention_mask")
    return args, inputs if mask is None else {**inputs, "attention_mask": mask[:, None, None, :].bool()}
