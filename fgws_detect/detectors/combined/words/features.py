"""The named features of each content word of a batch, computed on whole arrays."""

import numpy as np

from fgws_detect.models.answers import Floats, Indices

from .pmi import KEY, PMI
from .table import RARITY, SWAP, WordTable
from .tokens import Tokens

OPENING_WORDS = 3

_POOREST_GUESS, _NO_GUESS = -3.0, -8.0


def word_features(
    table: WordTable, tokens: Tokens, content: Indices, outcomes: Indices
) -> tuple[dict[str, Floats], Indices]:
    """For the tokens at `content`: their features, and the position of each one's best guess, or -1."""
    owners = tokens.owners[content]
    words = map(tokens.words.__getitem__, content.tolist())
    profiles = table.profiles(list(zip(words, outcomes[owners].tolist(), strict=True)))
    # With an empty key before and after each text.
    keys = np.zeros(len(tokens.words) + len(tokens.starts), KEY)
    keys[np.arange(len(tokens.words)) + tokens.owners + 1] = tokens.entries["key"]
    at = content + owners + 1
    in_domain, at_large = table.pmi.between(keys[:-1], keys[1:])
    pmi = {
        "left_domain_pmi": in_domain[at - 1],
        "left_general_pmi": at_large[at - 1],
        "right_domain_pmi": in_domain[at],
        "right_general_pmi": at_large[at],
    }
    guesses, weight, guess_pmi = _best_guesses(table.pmi, profiles, keys[at - 1], keys[at + 1])
    return {
        **{name: profiles[name] for name in (*RARITY, *SWAP)},
        **pmi,
        "guess": weight,
        "guess_pmi_gain": guess_pmi - sum(pmi.values()) / 2,
        "text_length": np.log(tokens.sizes[owners]),
        "opening": (content - tokens.starts[owners] < OPENING_WORDS).astype(float),
    }, guesses


def _best_guesses(
    pmi: PMI, profiles: np.ndarray, left: np.ndarray, right: np.ndarray
) -> tuple[Indices, Floats, Floats]:
    """The original that is likeliest between these neighbours, its weight, and its PMI with them."""
    alone = profiles["guess_weights"]
    rows, slots = np.nonzero(alone > _POOREST_GUESS)
    keys = profiles["guess_keys"][rows, slots]
    in_context, weights = np.zeros(alone.shape), np.full(alone.shape, _NO_GUESS)
    in_context[rows, slots] = sum([*pmi.between(left[rows], keys), *pmi.between(keys, right[rows])]) / 2
    weights[rows, slots] = alone[rows, slots] + in_context[rows, slots]
    best = np.arange(len(alone)), weights.argmax(axis=1)
    positions = np.where(weights[best] > _NO_GUESS, profiles["guess_positions"][best], -1)
    return positions, weights[best], in_context[best]
