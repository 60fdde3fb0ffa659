"""The model that training starts from: a classifier, or an encoder that gets a new head for the data's labels."""

from typing import Any, NamedTuple

import torch

from fgws_detect.errors import InputError
from fgws_detect.models.labels import label_key
from fgws_detect.models.transformers.huggingface import HuggingFaceModel
from fgws_detect.models.transformers.pretrained import load_pretrained
from fgws_detect.text import Text

from ..models.true_classes import classes_of
from .options import Training

_CLASSIFIER = "AutoModelForSequenceClassification"
_MOST_CLASSES = 1000
_LISTS_BY_LAYER = ("layer_types", "mlp_layer_types", "attention_window")


class Start(NamedTuple):
    network: Any
    tokenizer: Any
    classes: list[int]
    """Of each training text."""
    is_trained: bool


def open_start(source: str, texts: list[Text], labels: list[Any], options: Training) -> Start:
    torch.manual_seed(options.seed)
    network, tokenizer = load_pretrained(source, _CLASSIFIER, trained=False)
    if network.config.problem_type == "multi_label_classification":
        raise InputError(f"training needs a model that chooses one class a text, and {source} is multi-label")
    cut = _first_layers(network.config, options.layers) if options.layers else {}
    if any(name.endswith("ForSequenceClassification") for name in network.config.architectures or ()):
        classes = classes_of(HuggingFaceModel(network, tokenizer, device=options.device), texts, labels)
        if cut:
            network, tokenizer = load_pretrained(source, _CLASSIFIER, trained=False, **cut)
        return Start(network, tokenizer, classes.tolist(), not cut)
    if any(label is None for label in labels):
        raise InputError(f"{source} is no classifier yet, so every training row needs a label")
    names = _class_names(labels)
    heads: dict[str, Any] = {
        "id2label": dict(enumerate(names.values())),
        "label2id": {name: i for i, name in enumerate(names.values())},
    }
    network, tokenizer = load_pretrained(source, _CLASSIFIER, trained=False, **heads, **cut)
    if tokenizer.pad_token is None:
        tokenizer.pad_token, network.config.pad_token_id = tokenizer.eos_token, tokenizer.eos_token_id
    numbers = {key: number for number, key in enumerate(names)}
    return Start(network, tokenizer, [numbers[label_key(label)] for label in labels], False)


def _first_layers(config: Any, count: int) -> dict[str, Any]:
    """The settings that keep `count` layers. Some architectures, such as ModernBERT, also list each layer's kind."""
    if count > config.num_hidden_layers:
        raise InputError(f"cannot keep {count} layers of a model that has {config.num_hidden_layers}")
    by_layer = {
        name: value[:count]
        for name, value in vars(config).items()
        if name in _LISTS_BY_LAYER and isinstance(value, list | tuple)
    }
    return {"num_hidden_layers": count, **by_layer}


def _class_names(labels: list[Any]) -> dict[Any, str]:
    """In order, each as it is first spelt. Labels that differ only in case or number format are one class."""
    names: dict[Any, str] = {}
    for label in labels:
        key = label_key(label)
        names.setdefault(
            key, f"{key:g}" if isinstance(key, float) and not isinstance(label, bool) else str(label)
        )
    if not 2 <= len(names) <= _MOST_CLASSES:
        raise InputError(
            f"training needs from 2 to {_MOST_CLASSES:,} different labels, and there are {len(names):,}"
        )
    return dict(sorted(names.items(), key=lambda item: (isinstance(item[0], str), item[0])))
