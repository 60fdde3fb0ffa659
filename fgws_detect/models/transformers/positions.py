"""How many tokens a transformer reads, and how many it could, from its configuration."""

from collections.abc import Mapping
from typing import Any

NO_WINDOW = 10**9
USUAL_WINDOW = 512

_FIRST_POSITION = "first_position"
"""RoBERTa and its kin number positions from after the padding index."""
_POSITIONS_AFTER_PADDING = ("roberta", "xlm-roberta", "camembert", "mpnet", "longformer")
_WITHOUT_POSITION_TABLE = ("t5", "mt5", "umt5", "jamba", "zamba")
_ROTARY_KEYS = ("rope_parameters", "rope_theta", "global_rope_theta", "rotary_emb_base")
"""As transformers 5 writes it, and as the files of earlier versions have it."""


def network_config(network: Any) -> dict[str, Any]:
    """A torch network's settings, as the functions below read those of a `config.json`."""
    config = network.config.get_text_config()
    tables = (
        part for name, part in network.named_modules() if name.endswith("embeddings.position_embeddings")
    )
    padding = getattr(next(tables, None), "padding_idx", None)
    return config.to_dict() | {
        # The class knows which setting is its length: T5's `n_positions` is not.
        "max_position_embeddings": getattr(config, "max_position_embeddings", None),
        "n_positions": None,
        "problem_type": getattr(network.config, "problem_type", None),
        _FIRST_POSITION: 0 if padding is None else int(padding) + 1,
    }


def stated_positions(config: Mapping[str, Any]) -> int:
    """The length that the network was built for, or `NO_WINDOW`."""
    names = ("max_position_embeddings", "n_positions", "max_seq_len")
    positions = next((config[name] for name in names if config.get(name)), -1)
    if positions < 0:  # XLNet says -1; Bloom and state-space models say nothing
        return NO_WINDOW
    usual = 2 if config.get("model_type") in _POSITIONS_AFTER_PADDING else 0
    return int(positions - config.get(_FIRST_POSITION, usual))


def position_limit(config: Mapping[str, Any]) -> int:
    """The most tokens that the network can take. Relative and rotary positions need no table, and so set no limit."""
    is_unlimited = (
        (any(map(config.get, _ROTARY_KEYS)) and config.get("model_type") != "esm")  # ESM has either kind
        or config.get("position_embedding_type") in ("rotary", "rope", "alibi")
        or config.get("alibi")
        or config.get("position_biased_input") is False  # DeBERTa
        or config.get("model_type") in _WITHOUT_POSITION_TABLE
    )
    return NO_WINDOW if is_unlimited else stated_positions(config)


def default_window(config: Mapping[str, Any], tokenizer_limit: float | None) -> int:
    """Where the tokenizer cuts a text. If its limit was left at the huge default, the network's length holds."""
    if tokenizer_limit and 0 < tokenizer_limit < NO_WINDOW:
        return min(int(tokenizer_limit), position_limit(config))
    return stated_positions(config)


def token_window(network: Any, tokenizer: Any) -> int:
    """`default_window` for a torch network."""
    return default_window(network_config(network), tokenizer.model_max_length)
