"""How many tokens a transformer reads, and how many it could, from its configuration."""

from collections.abc import Mapping
from typing import Any

NO_WINDOW = 10**9

_MOST_TOKENS = 8192
_POSITIONS_AFTER_PADDING = ("roberta", "xlm-roberta", "camembert", "mpnet", "longformer")
_WITHOUT_POSITION_TABLE = ("t5", "mt5", "umt5", "jamba", "zamba")
_ROTARY_KEYS = ("rope_parameters", "rope_theta", "global_rope_theta", "rotary_emb_base")
"""As transformers 5 writes it, and as the files of earlier versions have it."""


def stated_positions(config: Mapping[str, Any], offset: int | None = None) -> int:
    """The length that the network was built for, or `NO_WINDOW`.

    RoBERTa and its kin number positions from after the padding index. `offset` is that number, where it is known.
    """
    names = ("max_position_embeddings", "n_positions", "max_seq_len")
    positions = next((config[name] for name in names if config.get(name)), -1)
    if positions < 0:  # XLNet says -1; Bloom and state-space models say nothing
        return NO_WINDOW
    if offset is None:
        offset = 2 if config.get("model_type") in _POSITIONS_AFTER_PADDING else 0
    return int(positions - offset)


def position_limit(config: Mapping[str, Any], offset: int | None = None) -> int:
    """The most tokens that the network can take. Relative and rotary positions need no table, and so set no limit."""
    is_unlimited = (
        (
            any(config.get(key) for key in _ROTARY_KEYS) and config.get("model_type") != "esm"
        )  # ESM has either kind
        or config.get("position_embedding_type") in ("rotary", "rope", "alibi")
        or config.get("alibi")
        or config.get("position_biased_input") is False  # DeBERTa
        or config.get("model_type") in _WITHOUT_POSITION_TABLE
    )
    return NO_WINDOW if is_unlimited else stated_positions(config, offset)


def default_window(
    config: Mapping[str, Any], tokenizer_limit: float | None, offset: int | None = None
) -> int:
    """Where the tokenizer cuts a text. If its limit was left at the huge default, the network's length holds."""
    if tokenizer_limit and 0 < tokenizer_limit < NO_WINDOW:
        return min(int(tokenizer_limit), position_limit(config, offset))
    return stated_positions(config, offset)


def most_uncut_tokens(config: Mapping[str, Any]) -> int:
    """The longest text that is run where none is cut, since memory grows with the square of its length."""
    stated = stated_positions(config)
    return _MOST_TOKENS if stated == NO_WINDOW else max(_MOST_TOKENS, stated)


def network_config(network: Any) -> dict[str, Any]:
    """That of a torch network's text model. Its class knows which setting is its length: T5's `n_positions` is not."""
    config = network.config.get_text_config()
    length = getattr(config, "max_position_embeddings", None)
    return {**config.to_dict(), "max_position_embeddings": length, "n_positions": None}


def token_window(network: Any, tokenizer: Any) -> int:
    """`default_window` for a torch network."""
    return default_window(network_config(network), tokenizer.model_max_length, _offset(network))


def token_limit(network: Any) -> int:
    """`position_limit` for a torch network."""
    return position_limit(network_config(network), _offset(network))


def _offset(network: Any) -> int:
    tables = (
        module for name, module in network.named_modules() if name.endswith("embeddings.position_embeddings")
    )
    padding = getattr(next(tables, None), "padding_idx", None)
    return 0 if padding is None else int(padding) + 1
