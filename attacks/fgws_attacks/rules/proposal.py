"""From one adversary to the rules that would have made it."""

from collections.abc import Iterator
from itertools import product

from fgws_detect.text import Edits, Text, apply_edits

from .rule import TAGS, Rule, Token, normal, tokenize

_LONGEST = 4
_RESERVED = frozenset("#→")


def propose(text: Text, edits: Edits) -> set[Rule]:
    """The shortest span that differs, alone and with a neighbour on either side, with kept words as tags."""
    old, new = tokenize(text), tokenize(apply_edits(text, edits))
    before, after = ([normal(token.word.text) for token in tokens] for tokens in (old, new))
    start = _shared(before, after)
    tail = _shared(before[start:][::-1], after[start:][::-1])
    rules: set[Rule] = set()
    for left, right in product(range(min(start, 1) + 1), range(min(tail, 1) + 1)):
        matched = old[start - left : len(old) - tail + right]
        written = after[start - left : len(after) - tail + right]
        if 0 < len(matched) <= _LONGEST and len(written) <= _LONGEST and all(t.names for t in matched):
            rules.update(_generalized(matched, written))
    writable = (rule for rule in rules if _RESERVED.isdisjoint(rule.left + rule.right))
    return {rule for rule in writable if rule.left != rule.right and not TAGS.issuperset(rule.left)}


def _shared(one: list[str], other: list[str]) -> int:
    return next(
        (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )


def _generalized(matched: list[Token], written: list[str]) -> Iterator[Rule]:
    choices = (token.names if token.names[0] in written else token.names[:1] for token in matched)
    for left in product(*choices):
        right = list(written)
        for token, name in zip(matched, left, strict=True):
            if token.names[0] in right:
                right[right.index(token.names[0])] = name
        yield Rule(left, tuple(right))
