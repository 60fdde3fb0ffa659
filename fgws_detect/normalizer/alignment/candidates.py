"""The words that are near enough to an odd string to be worth aligning with it."""

import math
import re
from itertools import product

from fgws_detect.lexicons.spelling import squeeze
from fgws_detect.normalizer.lexicon.base import TRIPLE, Lexicon, unaccented
from fgws_detect.normalizer.lexicon.segmentation import segment

from .edits import kind_of

LONGEST = 48
_MOST_CANDIDATES = 6
_MOST_GUESSES = 2
_SHAPES = {"rn": "m", "vv": "w", "i": "l"}
# Laughter, and one letter over and over.
_NOISE = re.compile(r"(..)\1\1|(.)\2++$")
_EDGES = re.compile(r"^[^a-z]+|[^a-z]+$")


def of_letters(token: str, near: list[str], lexicon: Lexicon) -> list[str]:
    """For a string of plain letters. `near` has the words that are one slip away."""
    if len(token) < 3 or _NOISE.match(token):
        return []
    index, found, is_new = lexicon.index, list(near), not lexicon.is_attested(token)
    is_stretched = bool(TRIPLE.search(token))
    if is_stretched or len(token) > 6 or (is_new and squeeze(token) != token):
        found += index.alike_but_for_repeats(token)
    if is_new and len(token) > 4:
        found += index.alike_but_for_order(token)
    if is_new and len(token) > 8 and not found:
        found += index.two_slips_away(token)
    found += _of_same_shape(token) if is_new and len(token) > 3 else ()
    if (consonants := lexicon.consonants(token)) == token or is_new:
        found += [
            word for word in lexicon.by_consonants.get(squeeze(consonants), ()) if set(token) <= set(word)
        ]
    if not (found or is_new):
        return []
    if any(
        _bare(word) == _bare(token)
        for word in near
        if not ((word + token).isalpha() and (word + token).isascii())
    ):
        return []  # people leave those out, and that hides nothing
    # A slip is far rarer than its word.
    least = 0.0 if is_new or is_stretched else lexicon.zipf(token) + (2.0 if len(token) > 6 else 2.7)
    words = _likeliest(
        [w for w in found if w != token and (w in lexicon.sensitivities or lexicon.zipf(w) > least)], lexicon
    )
    if len(token) > 4 and token.isalpha() and is_new:
        reading = segment(token, lexicon, least=3.0 if len(token) < 12 else 2.5, cut=0.5)
        if reading and 1 < len(reading.words) <= (len(token) + 1) / 2.5:
            words.append(" ".join(reading.words))
    return words


def _of_same_shape(token: str) -> list[str]:
    if not 0 < sum(map(token.count, _SHAPES)) < 6:
        return []
    return list(
        map("".join, product(*({part, _SHAPES.get(part, part)} for part in re.findall("rn|vv|i|.", token))))
    )


def _bare(word: str) -> str:
    return unaccented(word).replace("'", "")


def of_signs(written: str, lexicon: Lexicon) -> list[str]:
    """Walks through the vocabulary: a sign is left out, or read as a letter that it looks like, or guessed at."""
    kinds = [kind_of(char, lexicon) for char in written]
    letters = kinds.count("letter")
    # Nothing is guessed for the signs around a word.
    most: float = (
        -1
        if lexicon.is_plain_word(_EDGES.sub("", written)) and letters > 1
        else min(letters // 2, _MOST_GUESSES)
    )
    prefixes = {"": 0.0}  # with the fewest guesses that lead to each
    for at, (char, kind) in enumerate(zip(written, kinds, strict=True)):
        alike = lexicon.letters_for(char)
        longer: dict[str, float] = {}
        price = {"letter": math.inf, "accent": math.inf, "blank": 0.6}.get(kind, 1)
        is_wasted = bool(alike) and 0 < at < len(written) - 1 and char != written[at - 1] and kind != "letter"
        for prefix, guesses in prefixes.items():
            following = lexicon.following(prefix)
            steps = [(prefix + letter, guesses) for letter in alike if letter in following]
            steps += (
                [(prefix + letter, guesses + price) for letter in following]
                if guesses + price <= most + 0.5
                else ()
            )
            steps += (
                [(prefix, guesses + 0.1 * is_wasted)]
                if kind not in ("letter", "accent") or prefix.endswith(char)
                else ()
            )
            for new, spent in steps:
                longer[new] = min(spent, longer.get(new, spent))
        if not (prefixes := longer):
            break
    words = [word for word in prefixes if len(word) > 2 and word != written and word in lexicon.words]
    # A sign that only looks like itself may as well hide a letter as be left out.
    most = min(map(prefixes.__getitem__, words), default=0) + (not lexicon.reading(written))
    found = _likeliest([word for word in words if prefixes[word] <= most], lexicon)
    spelt = lexicon.reading(written) if not found and 2 * letters >= len(written) and "digit" in kinds else ""
    return [spelt] if spelt != written and lexicon.is_rare_word(spelt) else found


def _likeliest(words: list[str], lexicon: Lexicon) -> list[str]:
    plain = sorted(word for word in set(words) if lexicon.is_plain_word(word, least=1.5))
    if len(plain) > _MOST_CANDIDATES:
        plain.sort(key=lambda word: -lexicon.zipf(word) - 2 * lexicon.sensitivity(word))
    return plain[:_MOST_CANDIDATES]
