"""From a combined detector's state in format 2 to that in format 3."""

from typing import Any

import numpy as np

_RENAMED = {"motive": "swap_weight", "words.motive": "words.swap_weight"}


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """The version of its word features becomes the options in which the two versions differ. One feature is renamed.

    It reads no markup, and takes no account of a text's length.
    """
    domain = dict(state["domain"])
    is_first = domain.pop("version") == 1
    domain["flattens"], domain["reads_markup"] = not is_first, False
    domain["sensitive"] = None
    domain["originals"] = {"ascii_typos": is_first, "offensive_synonyms": is_first}
    domain["guarded"] = np.isin(np.arange(len(domain["surrogate"]["bias"])), domain["guarded"])
    if words := state["word_model"]:
        words = words | {"inputs": list(map(renamed, words["inputs"]))}
    score = [check | {"longest": None} for check in state["score"]]
    return state | {"domain": domain, "word_model": words, "score": score}


def renamed(feature: str) -> str:
    return _RENAMED.get(feature, feature)
