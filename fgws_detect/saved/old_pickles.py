"""Pickles of the releases that wrote formats 1 and 2, which held an estimator's inner objects.

Those objects are read as bags of attributes, and turned into the state that the same release saved in a folder.
"""

import json
import re
from typing import Any

from fgws_detect.errors import InputError

# A check or a built-in signal is saved under its class's name in snake case, except these.
_NAMES = {
    "FGWSRewrite": "fgws",
    "Frequent": "fgws",
    "Opinions": "second_opinion",
    "SurrogateAgreement": "second_opinion",
    "SuspectWords": "suspects",
}
_FIRST_GUARD_DEFAULTS = {"fpr": 0.05, "review_below": 0.6}


def as_state(attributes: dict[str, Any], kind: str) -> dict[str, Any]:
    """What `__getstate__` would have given, had the release pickled through the saved state."""
    old = {
        name: value for name, value in attributes.items() if name not in ("spotter", "calibration_precision_")
    }
    format, saved = 1 if "knowledge_" in old else 2, {}
    if (learned := _take_learned(old, kind)) is not None:
        saved["learned"] = learned
    if threshold := old.pop("calibration_", None):
        saved |= {name: vars(threshold).get(name) for name in ("scores", "predicted", "languages")}
    elif "pairs_" in old:  # a detector whose fit failed half-way
        saved = {}
    if kind == "combined" and old["signals"]:
        old["signals"] = [_built_in_name(signal) or signal for signal in old["signals"]]
    if kind == "guard":
        old = _guard_attributes(old)
    return old | {"_format": format, "_saved": saved, "_has_rare_terms": True}


def _take_learned(old: dict[str, Any], kind: str) -> Any:
    """Removes the attributes that hold what was learned, and gives that as a state. None if there are none."""
    match kind:
        case "combined" if "combiner_" in old:
            return _combined_1(*map(old.pop, ("knowledge_", "word_model_", "combiner_", "signals_")))
        case "combined" if "score_" in old:
            return _combined_2(*map(old.pop, ("domain_", "word_model_", "score_")))
        case "fgws" if "substitutes_" in old and "delta_" in old:
            return {"substitutes": old.pop("substitutes_").state(), "delta": old.pop("delta_")}
        case "wdr":
            return _bag(old.pop("trees_", None))
        case "gradmask" if "tokens_" in old:
            return {"tokens": old.pop("tokens_")}
        case "rde":
            return old.pop("arrays_", None)
        case "guard" if old.pop("normalizer_", None):
            return {}
    return None


def _combined_1(knowledge: Any, word_model: Any, combiner: Any, signals: list[Any]) -> dict[str, Any]:
    known, corpus = vars(knowledge), vars(vars(knowledge)["corpus"])
    return {
        "knowledge": _resources(known)
        | {"corpus": corpus | {"opinion": _bag(corpus["opinion"])}, "leanings": _bag(known["leanings"])},
        "word_model": _bag(word_model),
        "combiner": _stages(vars(combiner)),
        "signals": _signals(signals),
    }


def _combined_2(domain: Any, word_model: Any, score: Any) -> dict[str, Any]:
    known = vars(domain)
    return {
        "domain": _resources(known)
        | {name: known[name] for name in ("counts", "pair_counts", "guarded", "version")}
        | {name: _bag(known[name]) for name in ("surrogate", "class_scores")},
        "word_model": _bag(vars(word_model)["mlp"]),
        "score": [_check(vars(one)) for one in vars(score)["scaled"]],
    }


def _resources(known: dict[str, Any]) -> dict[str, Any]:
    return {
        "vocabulary": vars(known["normalizer"])["vocabulary_"],
        "substitutes": known["substitutes"].state(),  # it was pickled as a call of `from_state`
        "delta": known["delta"],
        "spotter": known["spotter"] and _spotter(vars(known["spotter"])),
    }


def _spotter(spotter: dict[str, Any]) -> dict[str, Any]:
    network, tokenizer = spotter["network"], spotter["tokenizer"]
    return {
        "config": json.loads(network.config.to_json_string(use_diff=False)),
        "tokenizer": tokenizer.backend_tokenizer.to_str(),
        "pad_token": tokenizer.pad_token,
        "weights": {name: value.half().cpu().numpy() for name, value in network.state_dict().items()},
    }


def _check(scaled: dict[str, Any]) -> dict[str, Any]:
    own = vars(scaled["check"])
    return {
        "name": _built_in_name(scaled["check"]),
        "version": 1,
        "learned": own and {"signals": _signals(own["signals"]), **_stages(own)},
        "tails": {name: _bag(tail) for name, tail in scaled["features"].items()},
        "mean_tail": _bag(scaled["mean"]),
        "weight": scaled["weight"],
    }


def _stages(cascade: dict[str, Any]) -> dict[str, Any]:
    return {"first": _bag(cascade["first"]), "second": _bag(cascade["second"]), "gate": cascade["gate"]}


def _signals(signals: list[Any]) -> dict[str, Any]:
    """By name: the version of a built-in signal, or the user's own object."""
    return dict((name, 1) if (name := _built_in_name(one)) else (one.name, one) for one in signals)


def _built_in_name(part: Any) -> str | None:
    """That of one of our checks or signals. None for an object of the user's."""
    if not (kind := type(part)).__module__.startswith("fgws_detect."):
        return None
    return _NAMES.get(kind.__name__) or re.sub(r"\B(?=[A-Z])", "_", kind.__name__).lower()


def _bag(inner: Any) -> Any:
    """Its attributes, less the index of its words, which no state has."""
    return None if inner is None else {name: value for name, value in vars(inner).items() if name != "index"}


def _guard_attributes(old: dict[str, Any]) -> dict[str, Any]:
    if "repair" not in old:  # the first release, whose defaults were numbers
        old |= {name: None for name, value in _FIRST_GUARD_DEFAULTS.items() if old[name] == value}
    if old["fpr"] is not None and hasattr(old["detector"], "threshold_"):
        try:
            old["detector"]._at_rate(old["fpr"])
        except InputError:  # these releases ignored a rate that the detector could not keep
            old["fpr"] = None
    return {"repair": None, "on_review": None} | old
