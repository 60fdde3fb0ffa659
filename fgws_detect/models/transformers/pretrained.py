"""From a Hugging Face name, folder, pipeline or object to a network and its tokenizer."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fgws_detect.errors import InputError, require, summarize

from .positions import NO_WINDOW, network_config, position_limit, token_window

_OTHER_HEADS = ("ForTokenClassification", "ForQuestionAnswering", "ForMaskedLM", "ForMultipleChoice")


def load_pretrained(
    name: str, auto_class: str, *, trained: bool = True, precision: str = "float32", **options: Any
) -> tuple[Any, Any]:
    """The network and its tokenizer. With `trained`, a head that would start at random is an error.

    A `precision` of "auto" is that of the checkpoint.
    """
    require("torch", "torch")
    transformers = require("transformers", "torch")
    try:
        with quiet_transformers():
            network, report = getattr(transformers, auto_class).from_pretrained(
                name, dtype=precision, output_loading_info=True, trust_remote_code=False, **options
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # the hub, safetensors and tokenizers each raise kinds of their own
        raise InputError(f"cannot load the Hugging Face model {name!r} ({summarize(error)})") from error
    if trained and (missing := sorted(key for key in report["missing_keys"] if "pooler" not in key)):
        raise InputError(f"{name!r} was not trained for this task: it has no weights for {missing[0]}")
    is_tagger = any(kind.endswith("ForTokenClassification") for kind in network.config.architectures or ())
    if trained and is_tagger and auto_class.endswith("ForSequenceClassification"):  # the two heads look alike
        raise InputError(f"{name!r} classifies tokens, and not whole texts")
    return network.eval(), tokenizer


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide the library's reports and bars on reading and writing weights. Download bars still show."""
    logging = require("transformers", "torch").utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **{**kwargs, "disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def unpack(model: Any) -> tuple[Any, Any, dict[str, Any]] | None:
    """The network, its tokenizer, and the options of `as_model` that a pipeline implies. None for other objects."""
    transformers = sys.modules["transformers"]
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
    is_pretrained = isinstance(candidate, sys.modules["transformers"].PreTrainedModel)
    return candidate if is_peft or is_pretrained else None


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
    """The tokens that a pipeline reads, by its tokenizer's rules. None where that is the usual window."""
    length, truncation = given.get("max_length"), given.get("truncation")
    if truncation is None:
        truncation = length is not None and given.get("padding", False) is False
    if truncation in (False, "do_not_truncate"):
        length = NO_WINDOW
    elif length is not None:
        return int(length)
    else:
        length = int(min(pipeline.tokenizer.model_max_length, NO_WINDOW))
    read = min(length, position_limit(network_config(pipeline.model)))
    return None if read == token_window(pipeline.model, pipeline.tokenizer) else length
