"""What recipes need beside the victim. Each thing is loaded once, however many recipes use it."""

import operator
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, TypeVar

from fgws_detect.errors import InputError
from fgws_detect.lexicons.hownet import find_hownet
from fgws_detect.lexicons.neighbors import EncoderNeighbors, Neighbors, load_neighbors
from fgws_detect.models.transformers.auxiliary import AuxiliaryModel
from fgws_detect.models.transformers.causal_lm import DEFAULT_CAUSAL_LM, CausalLM
from fgws_detect.models.transformers.encoder import SentenceEncoder, default_encoder

from .settings import Settings

Loaded = TypeVar("Loaded", bound=AuxiliaryModel)


@dataclass(frozen=True)
class Resource:
    name: str
    missing: Callable[[Settings], str | None]
    """What stands between the user and this resource; None if it is at hand."""
    optional: bool = False


def load(kind: type[Loaded], name: str, settings: Settings) -> Loaded:
    loaded: Loaded = _load(kind, name, device=settings.device, precision=settings.precision)
    return loaded


_load: Callable[..., Any] = lru_cache(maxsize=6)(operator.call)


def encoder(settings: Settings) -> SentenceEncoder:
    return load(SentenceEncoder, _encoder_name(settings), settings)


def causal_lm(settings: Settings, default: str = DEFAULT_CAUSAL_LM) -> CausalLM:
    return load(CausalLM, settings.causal_lm or default, settings)


def word_space(settings: Settings) -> EncoderNeighbors:
    return _word_space(encoder(settings), settings.language)


_word_space = lru_cache(maxsize=2)(EncoderNeighbors)


def neighbors(settings: Settings) -> Neighbors:
    if settings.neighbors is None:
        return word_space(settings)
    return load_neighbors(settings.neighbors, language=settings.language, device=settings.device)


def require_language(settings: Settings, codes: Collection[str], what: str) -> None:
    """Refuse `what`, which has the models or lexicons of some languages only. No codes stand for any language."""
    if codes and settings.language not in codes:
        raise InputError(f"{what} is for the language {' or '.join(codes)} only")


def _encoder_name(settings: Settings) -> str:
    return settings.encoder or default_encoder(settings.language)


def pretrained(name: str, model: Callable[[Settings], str]) -> Resource:
    """A Hugging Face model, whose name may depend on the settings."""

    def missing(settings: Settings) -> str | None:
        if not (find_spec("torch") and find_spec("transformers")):
            return "install the torch extra"
        return None if _is_downloaded(model(settings)) else f"will download {model(settings)}"

    return Resource(name, missing)


def _is_downloaded(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    try:
        return os.path.isdir(name) or isinstance(try_to_load_from_cache(name, "config.json"), str)
    except ValueError:  # not a name that the hub allows
        return False


def _missing_hownet(settings: Settings) -> str | None:
    if not find_spec("OpenHowNet"):
        return "install the hownet extra"
    return None if find_hownet(settings.hownet) else "no HowNet data; see --hownet"


ENCODER = pretrained("encoder", _encoder_name)
CAUSAL_LM = pretrained("causal LM", lambda settings: settings.causal_lm or DEFAULT_CAUSAL_LM)
HOWNET = Resource("HowNet", _missing_hownet)
OPTIONAL_HOWNET = Resource("HowNet", _missing_hownet, optional=True)
