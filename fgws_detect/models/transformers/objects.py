"""Recognising the objects of transformers, PEFT and `torch.compile`."""

import sys
from typing import Any

from fgws_detect.errors import InputError

from .positions import NO_WINDOW, token_limit, token_window

_OTHER_HEADS = ("ForTokenClassification", "ForQuestionAnswering", "ForMaskedLM", "ForMultipleChoice")


def unpack(model: Any) -> tuple[Any, Any, dict[str, Any]] | None:
    """The network, its tokenizer, and the options of `as_model` that a pipeline implies. None for other objects."""
    transformers = sys.modules.get("transformers")  # if it was never imported, this is none of its objects
    if transformers is None or hasattr(model, "classes_"):
        return None
    if isinstance(model, tuple) and len(model) == 2:
        network, tokenizer, options = _network(model[0]), model[1], {}
    elif hasattr(model, "task") and isinstance(model, transformers.Pipeline):
        network, tokenizer, options = _network(model.model), model.tokenizer, _pipeline_options(model)
    else:
        network, tokenizer, options = _network(model), None, {}
    if network is None:
        return None
    if type(network).__name__.endswith(_OTHER_HEADS):
        raise InputError(f"a {type(network).__name__} does not classify whole texts")
    try:
        if tokenizer is None:
            tokenizer = transformers.AutoTokenizer.from_pretrained(network.name_or_path)
    except (OSError, ValueError) as error:
        raise InputError("cannot find this model's tokenizer; pass (model, tokenizer)") from error
    return network, tokenizer, options


def _network(candidate: Any) -> Any:
    if type(candidate).__name__ == "OptimizedModule":  # each new shape of batch would compile it again
        candidate = next(candidate.children())
    is_peft = "peft" in sys.modules and isinstance(candidate, sys.modules["peft"].PeftModel)
    return (
        candidate if is_peft or isinstance(candidate, sys.modules["transformers"].PreTrainedModel) else None
    )


def _pipeline_options(pipeline: Any) -> dict[str, Any]:
    # A pipeline has no public way to tell what it was built with. These two are as in transformers 5.
    given = pipeline._preprocess_params | pipeline._postprocess_params
    kinds = {kind.__name__ for kind in type(pipeline).__mro__}
    if "ZeroShotClassificationPipeline" in kinds:
        options = {
            "classes": tuple(given.get("candidate_labels", ())),
            "hypothesis_template": given.get("hypothesis_template", "This example is {}."),
            "multi_label": given.get("multi_label"),
            "max_length": _max_length(pipeline, {"truncation": True}),
        }
    elif "TextClassificationPipeline" in kinds:
        is_sigmoid = getattr(given.get("function_to_apply"), "name", None) == "SIGMOID"
        options = {
            "max_length": _max_length(pipeline, given),
            "multi_label": is_sigmoid and given.get("top_k", 1) != 1,
            "outputs": "logits" if is_sigmoid else None,
        }
    else:
        raise InputError(
            f"a {pipeline.task or type(pipeline).__name__} pipeline does not classify whole texts"
        )
    return {name: value for name, value in options.items() if value}


def _max_length(pipeline: Any, given: dict[str, Any]) -> int | None:
    """The tokens that a pipeline reads, by its tokenizer's rules. None where `token_window` says as much."""
    length, truncation = given.get("max_length"), given.get("truncation")
    if truncation is None:
        truncation = length is not None and given.get("padding", False) is False
    if truncation in (False, "do_not_truncate"):
        length = NO_WINDOW
    elif length is not None:
        return int(length)
    else:
        length = int(min(pipeline.tokenizer.model_max_length, NO_WINDOW))
    is_usual = min(length, token_limit(pipeline.model)) == token_window(pipeline.model, pipeline.tokenizer)
    return None if is_usual else length
