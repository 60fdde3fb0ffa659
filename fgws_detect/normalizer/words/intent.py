"""Telling a disguise from the way in which an honest person writes.

Text-speak, a stretched "sooo" and one typo in a long letter hide nothing. They are left as they are.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fgws_detect.normalizer.lexicon.base import Lexicon, is_spelt
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text.corrections import Correction

_PER_SENSITIVITY = 2.5
_FUNCTION_WORD = -1.0
_PER_ZIPF_ATTESTED = -0.4
# A repair needs more suspicion in a longer text, and in one that has other informal spellings.
_PER_TENFOLD_LONGER = 1.3
_SHORTEST_SENTENCE, _PER_WORD_SHORTER = 6, 0.45
_PER_INFORMAL_SPELLING = 1.0
_MOST_FROM_STYLE = 3.0
# The suspicions of a text's repairs are also summed, each up to a cap. The sum needed grows with the text's length.
_MOST_FROM_ONE = 2.0
_TOGETHER = 1.5
_WORDS_PER_UNIT = 25


class Proposal(NamedTuple):
    """A repair that is made only if the text as a whole bears it out."""

    correction: Correction
    tokens: range
    suspicion: float
    """How much likelier it is that the word was hidden on purpose than honestly written so."""
    looks_like_name: bool = False
    novelty: float = 0.0
    """Added to `suspicion` when the repair is judged alone, and not when a text's suspicions are summed."""


def suspicion(token: str, words: str, disguise_odds: float, lexicon: Lexicon) -> float:
    """How suspect it is to write `token` for `words`, by the change and by how sensitive the words are."""
    parts = words.split()
    worth = _PER_SENSITIVITY * max(map(lexicon.sensitivity, parts))
    if lexicon.language.stop_words.issuperset(parts):
        worth = _FUNCTION_WORD
    # Nobody swaps two letters by choice, however often others have done so too.
    is_habit = lexicon.is_attested(token) and sorted(token) != sorted(words)
    if len(token) > 3 and not is_habit and set(token).isdisjoint(lexicon.vowels):
        disguise_odds += 1.0
    return disguise_odds + worth + (_PER_ZIPF_ATTESTED * lexicon.zipf(token) if is_habit else 0.0)


def suspect_repairs(scan: Scan, repairs: Sequence[Proposal]) -> list[Proposal]:
    """All the repairs if the text looks tampered with, and otherwise those that are suspect by themselves."""
    if not repairs:
        return []
    lexicon, length = scan.lexicon, len(scan.folded)
    informal = _informal_spellings(scan, repairs)
    from_style = min(_PER_INFORMAL_SPELLING * informal, _MOST_FROM_STYLE)
    bar = lexicon.least_suspicion + from_style + _PER_TENFOLD_LONGER * math.log10(max(length / 10, 1))
    bar -= _PER_WORD_SHORTER * max(_SHORTEST_SENTENCE - length, 0)
    alone = [r for r in repairs if r.suspicion + r.novelty >= bar and not r.looks_like_name]
    together = sum(min(max(r.suspicion, 0.0), 1.0 if r.looks_like_name else _MOST_FROM_ONE) for r in repairs)
    if together >= lexicon.least_suspicion + _TOGETHER + length / _WORDS_PER_UNIT + from_style / 2:
        return list(repairs)
    if length < 8 and not informal and any(repair.suspicion >= bar for repair in alone):
        return [repair for repair in repairs if not repair.looks_like_name]
    return alone


def _informal_spellings(scan: Scan, repairs: Sequence[Proposal]) -> int:
    """How many different informal spellings a text has: slang, text-speak, rows of dots."""
    lexicon = scan.lexicon
    # In a few words there is no telling a habit from a slip.
    is_short = len(scan.folded) < _SHORTEST_SENTENCE
    repaired = {index for repair in repairs if is_short or repair.suspicion > -0.3 for index in repair.tokens}
    return (".." in scan.text) + len(
        {
            token
            for index, token in enumerate(scan.folded)
            if index not in repaired
            and (
                lexicon.is_informal(token)
                or (
                    token not in lexicon.words
                    and scan.matches[index][0] == token
                    and _is_slang(token, lexicon)
                )
            )
        }
    )


def _is_slang(token: str, lexicon: Lexicon) -> bool:
    is_written = is_spelt(token) and "'" not in token and lexicon.is_attested(token)
    return is_written and not lexicon.language.is_well_formed(token)
