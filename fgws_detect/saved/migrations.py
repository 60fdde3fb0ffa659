"""The chain of migrations. What a detector has learned passes through it on its way out of a folder or a pickle."""

from typing import Any

import numpy as np

from fgws_detect.errors import InputError

FORMAT = 3
"""The layout that is written. Whether a detector holds rare terms of the user's text is recorded apart from it."""

_FIRST_WORD_FEATURES = """
    zipf count seen rate in_dictionary length letters originals odds class_score ratio class_score_gain ratio_gain
    motive left_domain_pmi left_general_pmi right_domain_pmi right_general_pmi guess guess_pmi_gain capital corrected
    text_length opening spotted
"""
_RENAMED = {"motive": "swap_weight", "words.motive": "words.swap_weight"}


def check_format(format: int, of: str) -> None:
    if format > FORMAT:
        raise InputError(f"{of} has format {format}: upgrade fgws-detect")


def upgraded_probes(features: dict[str, Any]) -> dict[str, Any]:
    """The stored features of a detector's probe texts, under today's names."""
    return {_RENAMED.get(name, name): values for name, values in features.items()}


def upgraded(learned: dict[str, Any], kind: str, format: int) -> dict[str, Any]:
    """What `_state` gave in that `format`, laid out as `_restore` takes it today."""
    if kind == "combined" and format < 2:
        learned = _from_format_1(learned)
    if kind == "combined" and format < 3:
        learned = _from_format_2(learned)
    return learned


def _from_format_1(learned: dict[str, Any]) -> dict[str, Any]:
    old, corpus = learned["knowledge"], learned["knowledge"]["corpus"]
    # A folder lists the signals' names. A pickle has a version, or the user's own object, for each name.
    signals = learned["signals"]
    versions = signals if isinstance(signals, dict) else dict.fromkeys(signals, 1)
    check = {
        "name": "learned",
        "version": 1,
        "learned": {"signals": versions, **learned["combiner"]},
        "tails": {},
        "mean_tail": None,
        "weight": 0.0,
    }
    return {
        "domain": {
            **old,
            "counts": corpus["counts"],
            "pair_counts": corpus["pairs"],
            "surrogate": corpus["opinion"],
            "class_scores": old["leanings"],
            "guarded": [],
            "version": 1,
        },
        "word_model": learned["word_model"]
        and {**learned["word_model"], "inputs": _FIRST_WORD_FEATURES.split()},
        "score": [check],
    }


def _from_format_2(learned: dict[str, Any]) -> dict[str, Any]:
    """Such a detector reads no markup, and takes no account of a text's length."""
    domain = dict(learned["domain"])
    is_first = domain.pop("version") == 1  # of the word features, whose differences are now options
    domain["flattens"], domain["reads_markup"] = not is_first, False
    domain["sensitive"] = None
    domain["originals"] = {"ascii_typos": is_first, "offensive_synonyms": is_first}
    domain["guarded"] = np.isin(np.arange(len(domain["surrogate"]["bias"])), domain["guarded"])
    if words := learned["word_model"]:
        words = words | {"inputs": [_RENAMED.get(name, name) for name in words["inputs"]]}
    score = [check | {"longest": None} for check in learned["score"]]
    return learned | {"domain": domain, "word_model": words, "score": score}
