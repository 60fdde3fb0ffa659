"""Combined detectors that were saved in format 1, or pickled by the release that wrote it."""

from dataclasses import replace
from typing import Any

from .checks import Learned
from .domain import Domain
from .score import ScaledCheck, Score
from .words.model import WordModel

_WORD_FEATURES = (
    *(
        "zipf",
        "count",
        "seen",
        "rate",
        "in_dictionary",
        "length",
        "letters",
        "originals",
        "odds",
        "class_score",
    ),
    *("ratio", "class_score_gain", "ratio_gain", "motive", "left_domain_pmi", "left_general_pmi"),
    *(
        "right_domain_pmi",
        "right_general_pmi",
        "guess",
        "guess_pmi_gain",
        "capital",
        "corrected",
        "text_length",
    ),
    *("opening", "spotted"),
)


def upgraded_state(state: dict[str, Any]) -> dict[str, Any]:
    """What a saved detector has learned, in today's layout."""
    if "knowledge" not in state:
        return state
    old, corpus = state["knowledge"], state["knowledge"]["corpus"]
    learned = {"signals": dict.fromkeys(state["signals"], 1), **state["combiner"]}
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
        "word_model": state["word_model"] and {**state["word_model"], "inputs": list(_WORD_FEATURES)},
        "score": [
            {
                "name": "learned",
                "version": 1,
                "learned": learned,
                "tails": {},
                "mean_tail": None,
                "weight": 0.0,
            }
        ],
    }


def upgraded_attributes(attributes: dict[str, Any]) -> dict[str, Any]:
    """The same for a pickled detector. The classes that are gone come as plain namespaces."""
    if "knowledge_" not in attributes:
        return attributes
    kept = dict(attributes)
    old, mlp, combiner, signals = map(kept.pop, ("knowledge_", "word_model_", "combiner_", "signals_"))
    learned, corpus = Learned(signals), old.corpus
    learned.first, learned.second, learned.gate = combiner.first, combiner.second, combiner.gate
    return kept | {
        "domain_": Domain(
            corpus.counts,
            corpus.pairs,
            corpus.opinion,
            old.normalizer,
            old.leanings,
            old.substitutes,
            old.delta,
            old.spotter,
            version=1,
        ),
        "word_model_": WordModel(mlp and replace(mlp, inputs=list(_WORD_FEATURES))),
        "score_": Score([ScaledCheck(learned, {}, None)]),
    }
