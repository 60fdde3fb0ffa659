"""Opening a Hugging Face name or folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fgws_detect.errors import InputError, require, summarize


def load_pretrained(name: str, auto_class: str, *, trained: bool = True, **options: Any) -> tuple[Any, Any]:
    """The float32 network and its tokenizer. With `trained`, a head that would start at random is an error."""
    torch = require("torch", "torch")
    transformers = require("transformers", "torch")
    try:
        with quiet_transformers():
            network, report = getattr(transformers, auto_class).from_pretrained(
                name, dtype=torch.float32, output_loading_info=True, trust_remote_code=False, **options
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # the hub, safetensors and tokenizers each raise kinds of their own
        raise InputError(f"cannot load the Hugging Face model {name!r} ({summarize(error)})") from error
    if trained and (missing := sorted(key for key in report["missing_keys"] if "pooler" not in key)):
        raise InputError(f"{name!r} was not trained for this task: it has no weights for {missing[0]}")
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


def token_window(network: Any, tokenizer: Any) -> int:
    """The most tokens that the network takes. Many tokenizers leave their own limit at a huge default."""
    positions = getattr(network.config, "max_position_embeddings", None) or 512
    # RoBERTa and its kin number positions from the padding index on.
    padding = getattr(getattr(network.base_model, "embeddings", None), "padding_idx", None)
    return int(min(tokenizer.model_max_length, positions - (0 if padding is None else padding + 1)))
