"""Words that were broken into a few pieces."""

import re
from itertools import pairwise

from fgws_detect.text.corrections import Correction, fix

from .foreign import is_foreign
from .lexicon import ONE_BILLION, Lexicon
from .tokens import Tokens, folded_tokens

_GAP = re.compile(r"[ ._~^/,-]")
# How much likelier one word must be than its pieces. Honest writers also put hyphens inside words.
_SPLIT_COST = 2.3
_HYPHEN_COST = 2.5
_PROPER_PIECES_COST = 2.5
_AFFIXES = frozenset(
    "anti bi co de dis e ex ful ish inter less like mid mis multi non post pre pro re semi sub un x".split()  # noqa: SIM905
)
_INFORMAL = frozenset({"im", "ur", "ya", "yo", "ha", "ex"})
_MOST_PIECES = 4


def find_split(text: str, *, lexicon: Lexicon) -> list[Correction]:
    """Join "wonder ful" and "ter.rible". Words that also go together apart, as "a long" and "web site" do, stay."""
    folded = folded_tokens(text)
    counts = _piece_counts(folded, lexicon)
    if not counts:
        return []
    tokens = Tokens(text, lexicon)
    if tokens.folded != folded:
        counts = _piece_counts(tokens.folded, lexicon)
    gains = [(_gain(tokens, first, first + count, lexicon), first, first + count) for first, count in counts]
    found = []
    taken: set[int] = set()
    for gain, first, end in sorted(gains, reverse=True):
        if gain > 0 and taken.isdisjoint(range(first, end)):
            taken.update(range(first, end))
            pieces = tokens.matches[first:end]
            found.append(fix((pieces[0].start(), pieces[-1].end()), "".join(p[0] for p in pieces), "split"))
    return sorted(found)


def _piece_counts(folded: list[str], lexicon: Lexicon) -> list[tuple[int, int]]:
    """Where neighbouring tokens spell a word that may be likelier than they are: the first, and how many."""
    words = lexicon.words
    found = []
    joined = folded
    for count in range(2, _MOST_PIECES + 1):
        joined = list(map(str.__add__, joined, folded[count - 1 :]))
        if not words.isdisjoint(joined):
            found += [
                (first, count)
                for first, word in enumerate(joined)
                if word in words and _bare_gain(folded[first : first + count], lexicon) > -1
            ]
    return found


def _bare_gain(pieces: list[str], lexicon: Lexicon) -> float:
    """How much likelier the word is than its pieces, out of context."""
    apart = sum(map(lexicon.zipf, pieces)) - ONE_BILLION * (len(pieces) - 1)
    cost = _SPLIT_COST * (len(pieces) - 1)
    if not any(_is_fragment(piece, lexicon) for piece in pieces):
        cost += _PROPER_PIECES_COST
    return lexicon.zipf("".join(pieces)) - apart - cost


def _is_fragment(piece: str, lexicon: Lexicon) -> bool:
    if piece in _INFORMAL:
        return False
    return not lexicon.is_plain_word(piece, least=3.0 if len(piece) < 6 else 0) or (
        len(piece) == 3 and lexicon.zipf(piece) < 4
    )


def _gain(tokens: Tokens, first: int, end: int, lexicon: Lexicon) -> float:
    pieces = tokens.folded[first:end]
    word = "".join(pieces)
    if (
        len(word) < 3
        or not lexicon.allowed.isdisjoint(pieces)
        or not lexicon.is_plain_word(word)
        or not _may_join(tokens, first, end)
    ):
        return 0.0
    before, after = tokens.before(first), tokens.after(end - 1)
    gain = _bare_gain(pieces, lexicon) + lexicon.fit(before, word, after)
    gain -= sum(max(lexicon.affinity(a, b), 0) for a, b in pairwise(pieces))
    gain -= max(lexicon.fit(before, " ".join(pieces), after), 0)
    if [tokens.gap_before(index) for index in range(first + 1, end)] == ["-"]:
        gain -= _HYPHEN_COST
    nearby = [*tokens.folded[max(first - 3, 0) : first], word, *tokens.folded[end : end + 3]]
    return gain if gain > 0 and not is_foreign(nearby, lexicon) else 0.0


def _may_join(tokens: Tokens, first: int, end: int) -> bool:
    written = [match[0] for match in tokens.matches[first:end]]
    gaps = [tokens.gap_before(index) for index in range(first + 1, end)]
    word = "".join(written)
    if not all(map(_GAP.fullmatch, gaps)) or len(set(written)) == 1 or max(map(len, written)) == 1:
        return False
    if tokens.folded[end - 1] == "n't" or word.lower() in ("gonna", "wanna", "gotta"):  # a tokeniser's work
        return False
    if gaps == ["-"] and not _AFFIXES.isdisjoint(tokens.folded[first:end]):
        return False
    if word.isupper():
        is_one_word = len(word) > 5
    else:
        is_one_word = word.islower() or (word[1:].islower() and tokens.opens_sentence(first))
    # A piece that is tied to something else, as the s of "film(s) have" or the t of "t-shirt", is not loose.
    is_tied = tokens.gap_before(first) in tuple("-.&/(") or tokens.gap_before(end) in tuple("-&/")
    span = tokens.matches[first].start(), tokens.matches[end - 1].end()
    return is_one_word and not (is_tied and gaps == [" "]) and not tokens.protected.touch(*span)
