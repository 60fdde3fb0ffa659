"""Opening a Hugging Face name or folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fgws_detect.errors import InputError, require, summarize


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
                name,
                dtype=precision,
                output_loading_info=True,
                trust_remote_code=False,
                **options,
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
