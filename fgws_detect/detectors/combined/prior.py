"""Networks that were fitted beforehand on many tasks, and that a user's attacks refine and never replace.

A network trusts whatever it is given, so a few attacks alone would make a worse detector than none.
`scripts/derive_prior.py` makes the weights.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fgws_detect.arrays import Floats

from .mlp import MLP

_MOST_TRUST, _HALF_TRUSTED = 0.4, 150


def trust(attacks: int) -> float:
    """The share that what is learned from so many attacks has in the result."""
    return _MOST_TRUST * attacks / (attacks + _HALF_TRUSTED)


def prior(
    name: str,
    features: Mapping[str, Floats],
    clean: NDArray[np.bool_],
    cues: Collection[str],
    weights: Mapping[str, float] | None = None,
) -> MLP:
    """The shipped network `name`, over `features` as they vary in the user's `clean` rows.

    `cues` are features that are higher for more suspicious text. Each that the network does not know adds to the
    log-odds, from a little below its mean. If the network's own inputs are not all there, only the cues count.
    Features with `weights` add so much in any case.
    """
    network = shipped()[name]
    blank = untrained(features, clean, network["spread"])
    known = list(network["spread"]) if network["spread"].keys() <= features.keys() else []
    rows = {feature: row for row, feature in enumerate(features)}
    gains = {cue: 1.0 for cue in cues if cue not in known}
    gains |= {feature: weight for feature, weight in (weights or {}).items() if feature in rows}
    added, output = np.eye(len(rows))[:, list(map(rows.__getitem__, gains))], np.array(list(gains.values()))
    own = replace(blank, hidden=added, hidden_bias=np.full(len(gains), 0.5), output=output)
    own = replace(own, bias=-float(own.log_odds(features)[clean].sum()) / max(1, clean.sum()))
    if not known:
        return own
    hidden = np.zeros((len(rows), len(network["output"])))
    hidden[[rows[feature] for feature in known]] = network["hidden"]
    return replace(
        own,
        hidden=np.hstack([hidden, own.hidden]),
        hidden_bias=np.r_[network["hidden_bias"], own.hidden_bias],
        output=np.r_[network["output"], own.output],
        bias=network["bias"] + own.bias,
    )


def untrained(features: Mapping[str, Floats], clean: NDArray[np.bool_], spread: Mapping[str, float]) -> MLP:
    """With no hidden unit. A feature that hardly varies in clean text is scaled by its `spread` in other tasks."""
    X = np.column_stack(list(features.values()))
    own = X[clean] if clean.any() else np.zeros((1, len(features)))
    usual = np.array(
        [spread.get(name, column.std() if len(column) else 0) for name, column in features.items()]
    )
    scale = np.sqrt(0.75 * own.var(axis=0) + 0.25 * usual**2)
    nothing = np.zeros(0)
    return MLP(
        own.mean(axis=0), np.where(scale > 1e-6, scale, 1.0), X[:0].T, nothing, nothing, 0.0, list(features)
    )


@cache
def shipped() -> dict[str, Any]:
    return dict(json.loads(files(__package__).joinpath("data/prior.json").read_bytes()))
