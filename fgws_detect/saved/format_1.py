"""From format 1 to format 2: what a combined detector of the first release has learned."""

from typing import Any

_WORD_FEATURES = """
    zipf count seen rate in_dictionary length letters originals odds class_score ratio class_score_gain ratio_gain
    motive left_domain_pmi left_general_pmi right_domain_pmi right_general_pmi guess guess_pmi_gain capital corrected
    text_length opening spotted
"""


def upgraded(learned: dict[str, Any]) -> dict[str, Any]:
    old, corpus = learned["knowledge"], learned["knowledge"]["corpus"]
    check = {
        "name": "learned",
        "version": 1,
        "learned": {"signals": _versions(learned["signals"]), **learned["combiner"]},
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
        "word_model": learned["word_model"] and {**learned["word_model"], "inputs": _WORD_FEATURES.split()},
        "score": [check],
    }


def _versions(signals: list[str] | dict[str, Any]) -> dict[str, Any]:
    """A folder lists the names. A pickle may have the user's own objects in the place of versions."""
    return signals if isinstance(signals, dict) else dict.fromkeys(signals, 1)
