"""The named features of each content word of a batch, computed on whole arrays."""

import numpy as np

from fgws_detect.arrays import Floats, Indices
from fgws_detect.lexicons.hashing import Hashes
from fgws_detect.text.batch import Batch
from fgws_detect.vocabulary.pmi import PMI, RATED
from fgws_detect.vocabulary.vocabulary import RARITY, SWAP, Vocabulary

OPENING_WORDS = 3

_NO_GUESS = -8.0


def word_features(
    vocabulary: Vocabulary, batch: Batch, entries: np.ndarray, content: Indices, outcomes: Indices
) -> tuple[dict[str, Floats], Hashes]:
    """For the tokens at `content`: their features, and the hash of each one's likeliest original, or 0.

    `entries` are the vocabulary's for `batch.words`, and `outcomes` are the predicted ones for each text.
    """
    owners = batch.owners[content]
    profiles, places = _profiles(vocabulary, batch, entries, batch.ids[content], outcomes[owners])
    # With an empty word before and after each text.
    spaced = np.zeros(len(batch.ids) + len(batch.texts) + 1, RATED)
    spaced.put(np.arange(1, len(batch.ids) + 1) + batch.owners, entries["rated"].take(batch.ids))
    at = content + owners + 1
    in_domain, at_large = vocabulary.pmi.between(spaced[:-1], spaced[1:])
    pmi = {
        "left_domain_pmi": in_domain[at - 1],
        "left_general_pmi": at_large[at - 1],
        "right_domain_pmi": in_domain[at],
        "right_general_pmi": at_large[at],
    }
    guesses, weight, guess_pmi = _best_guesses(vocabulary.pmi, profiles, places, spaced, at)
    return {
        **dict(zip(RARITY + SWAP, profiles["features"].T.take(places, axis=1), strict=True)),
        **pmi,
        "guess": weight,
        "guess_pmi_gain": guess_pmi - sum(pmi.values()) / 2,
        "text_length": np.log(batch.sizes[owners]),
        "opening": (content - batch.starts[owners] < OPENING_WORDS).astype(float),
    }, guesses


def _profiles(
    vocabulary: Vocabulary, batch: Batch, entries: np.ndarray, ids: Indices, outcomes: Indices
) -> tuple[np.ndarray, Indices]:
    """The profiles of the distinct pairs of a word and an outcome, and each token's place among them."""
    keys = outcomes * len(batch.words) + ids
    is_used = np.bincount(keys) > 0
    used_outcomes, used_ids = np.divmod(is_used.nonzero()[0], len(batch.words) or 1)
    return vocabulary.profiles(batch.words, entries, used_ids, used_outcomes), is_used.cumsum()[keys] - 1


def _best_guesses(
    pmi: PMI, profiles: np.ndarray, places: Indices, spaced: np.ndarray, at: Indices
) -> tuple[Hashes, Floats, Floats]:
    """The original that is likeliest between the neighbours of each word `at`, its weight, and its PMI with them."""
    weights = profiles["guess_weights"].take(places, axis=0)
    words, slots = np.isfinite(weights).nonzero()
    guesses, count = profiles["guesses"][places[words], slots], len(words)
    left, right = spaced.take(at[words] - 1), spaced.take(at[words] + 1)
    both = np.add(*pmi.between(_joined(left, guesses), _joined(guesses, right)))
    in_context, hashes = np.zeros(weights.shape), np.zeros(weights.shape, np.uint64)
    in_context[words, slots], hashes[words, slots] = (both[:count] + both[count:]) / 2, guesses["hash"]
    weights = np.where(hashes > 0, weights + in_context, _NO_GUESS)
    best = np.arange(len(weights)), weights.argmax(axis=1)
    return hashes[best] * (weights[best] > _NO_GUESS), weights[best], in_context[best]


def _joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`np.concatenate` takes ten times as long over records."""
    return np.frombuffer(first.tobytes() + second.tobytes(), first.dtype)
