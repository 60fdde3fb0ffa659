"""From a float32 network to half precision, and back."""

from typing import Any

from .devices import private_copy

_PLAIN_ENCODERS = (
    "BertForSequenceClassification",
    "DistilBertForSequenceClassification",
    "RobertaForSequenceClassification",
)


def is_plain_encoder(network: Any) -> bool:
    """Whether it is known to take padding on the right, and to have no module that needs float32."""
    kind = type(network)
    return (
        kind.__name__ in _PLAIN_ENCODERS
        and kind.__module__.startswith("transformers.")
        and not getattr(network.config, "is_decoder", False)
    )


def half_precision_copy(full: Any, precision: str) -> Any:
    """A plain encoder in half precision, with its head in float32. Faster than autocast, which other networks get."""
    half = private_copy(full, precision=precision)
    # bfloat16 has only eight bits, so logits near 4 would come in steps of 0.03 and tie all the time.
    half.classifier = private_copy(full.classifier)
    half.classifier.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
    if getattr(full.config, "_attn_implementation", None) == "sdpa":
        half.register_forward_pre_hook(_ready_mask, with_kwargs=True)
    return half


def weight_precision(network: Any) -> str | None:
    """Such as "bfloat16"; None if its weights differ in more than what transformers itself keeps in float32."""
    kept = [
        *(getattr(network, "_keep_in_fp32_modules", None) or ()),
        *(getattr(network, "_keep_in_fp32_modules_strict", None) or ()),
    ]
    kinds = {
        str(weight.dtype).removeprefix("torch.")
        for name, weight in network.named_parameters()
        if not any(f".{part}." in f".{name}." for part in kept)
    }
    return kinds.pop() if len(kinds) == 1 else None


def float32_view(network: Any) -> Any:
    """A network that computes in float32 over the weights of `network`, each of which is cast only while in use."""
    import torch
    from torch.nn.utils.parametrize import register_parametrization
    from transformers import PreTrainedModel

    class Widened(torch.nn.Module):
        def forward(self, weight: Any) -> Any:
            return weight.float()

    view, halves = private_copy(network), (torch.bfloat16, torch.float16)
    with torch.inference_mode(False):
        for module in list(view.modules()):
            if isinstance(module, PreTrainedModel):  # some make their masks in `self.dtype`
                kind = type(module)
                module.__class__ = type(
                    kind.__name__, (kind,), {"__module__": kind.__module__, "dtype": torch.float32}
                )
            for name, buffer in list(module.named_buffers(recurse=False)):
                if buffer.dtype in halves:
                    setattr(module, name, buffer.float())
            for name, weight in list(module.named_parameters(recurse=False, remove_duplicate=False)):
                if weight.dtype in halves:
                    register_parametrization(module, name, Widened(), unsafe=True)
    return without_flash_attention(view.eval())


def without_flash_attention(private: Any) -> Any:
    """Those kernels take neither float32 nor a CPU's tensors. The network is changed, so it must be a private copy."""
    if "flash" in (private.config._attn_implementation or ""):
        private.set_attn_implementation("sdpa" if private._supports_sdpa else "eager")
    return private


def _ready_mask(network: Any, args: Any, inputs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Given a flat mask, transformers looks whether it has any zeros, which makes the host wait for a GPU."""
    mask = inputs.get("attention_mask")
    return args, inputs if mask is None else {**inputs, "attention_mask": mask[:, None, None, :].bool()}
