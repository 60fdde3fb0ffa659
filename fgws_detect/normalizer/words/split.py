"""Words that were broken into a few pieces."""

import re
from itertools import compress, pairwise, repeat
from operator import add

from fgws_detect.caching import bounded_cache
from fgws_detect.normalizer.lexicon.base import ONE_BILLION, Lexicon
from fgws_detect.normalizer.lexicon.foreign import is_foreign
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text import match_case
from fgws_detect.text.corrections import fix

from .candidates import DELIBERATE
from .intent import Proposal, suspicion

_GAP = re.compile(r"[ .,/-]")
# Spaces so narrow that the word still looks whole.
_THIN_GAP = re.compile("[\u2004-\u2006\u2008-\u200a\u202f\u205f\u2800]")
# How much likelier one word must be than its pieces. Honest writers also put hyphens inside words.
SPLIT_COST = 2.3
_HYPHEN_COST = 2.5
PROPER_PIECES_COST = 2.5
_LOST_LETTER_COST = 1.5
MOST_PIECES = 4
LEAST_GAIN = -1.0
"""Of a word over its pieces, for context to be asked."""
RARE_PIECE = 4.5
"""Only between pieces that are at most this common may a letter have been lost."""
# With so many of its tokens plainly pieces, a text may be cut up throughout.
_LEAST_SHARE = 0.2


class SplitWords:
    """Join "wonder ful", "ter.rible" and "beaut ful". Words that also go together apart, as "a long" do, stay."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._word_of = bounded_cache(self._find_word)
        self._is_fragment = bounded_cache(self._check_fragment)
        self._may_lack_letter = bounded_cache(
            lambda piece: 1 < len(piece) < 14 and piece.isalpha() and lexicon.zipf(piece) <= RARE_PIECE
        )

    def candidates(self, scan: Scan) -> list[range]:
        """Where neighbouring tokens spell a word that, out of context, may be likelier than they are."""
        places = {
            range(cut.start + first, cut.start + end)
            for cut in scan.cuts
            for first, end in self._places(scan.tokens[cut.start : cut.stop])
        }
        return [at for at in places if self._word_of(*scan.tokens[at.start : at.stop])]

    def _places(self, folded: list[str]) -> list[tuple[int, int]]:
        words = self._lexicon.words
        joined = list(map(add, folded, folded[1:]))
        places = [] if words.isdisjoint(joined) else [(i, i + 2) for i, w in enumerate(joined) if w in words]
        fragments = list(compress(range(len(folded)), map(self._is_fragment, folded)))
        for at in fragments:
            if self._may_lack_letter(folded[at]):
                places += [
                    (min(at, other), max(at, other) + 1)
                    for other in (at - 1, at + 1)
                    if 0 <= other < len(folded) and self._may_lack_letter(folded[other])
                ]
        for one, other in pairwise(fragments):  # three pieces or more are seldom words but for one
            if other - one < 3:
                places += [
                    (first, end)
                    for first in range(max(other - MOST_PIECES + 1, 0), one + 1)
                    for end in range(max(other + 1, first + 3), min(first + MOST_PIECES, len(folded)) + 1)
                    if "".join(folded[first:end]) in words
                ]
        return places

    def repairs(self, scan: Scan, candidates: list[range]) -> list[Proposal]:
        gains = [(self._gain(scan, at), at.start, at.stop) for at in candidates]
        found = []
        taken: set[int] = set()
        for gain, first, end in sorted(gains, reverse=True):
            if gain > 0 and taken.isdisjoint(range(first, end)):
                taken.update(range(first, end))
                found.append(self._repair(scan, first, end))
        if len(found) > 1 and len(taken) >= _LEAST_SHARE * len(scan.folded):
            return self._throughout(scan) or found
        return found

    def _throughout(self, scan: Scan) -> list[Proposal]:
        """Where word after word is cut in two, "t o" and "Her oes" are too. The likeliest pairing decides."""
        lexicon, folded = self._lexicon, scan.folded
        best = [0.0, 0.0]  # the gain of the best pairing of the tokens before each place
        for end in range(2, len(folded) + 1):
            first, second = folded[end - 2 : end]
            gain = 0.0
            if scan.gap_before(end - 1) == " " and lexicon.is_attested(word := first + second):
                gain = lexicon.zipf(word) - lexicon.zipf(first) - lexicon.zipf(second) + ONE_BILLION
                is_number = first.isdigit() or second.isdigit()
                is_insult = lexicon.language.is_offensive(word) and not any(
                    map(self._is_fragment, (first, second))
                )
                if is_number or is_insult or scan.is_protected(end - 2) or scan.is_protected(end - 1):
                    gain = 0.0
            best.append(max(best[-1], best[-2] + gain))
        found, end = [], len(folded)
        while end > 1:
            if best[end] > best[end - 1] and lexicon.allowed.isdisjoint(folded[end - 2 : end]):
                head, tail = scan.matches[end - 2 : end]
                correction = fix((head.start(), tail.end()), head[0] + tail[0], "split")
                found.append(Proposal(correction, range(end - 2, end), DELIBERATE))
                end -= 1
            end -= 1
        return found if 4 * len(found) > len(folded) else []

    def _repair(self, scan: Scan, first: int, end: int) -> Proposal:
        pieces = scan.matches[first:end]
        word, _ = self._word_of(*scan.folded[first:end]) or ("", 0)
        written = "".join(piece[0] for piece in pieces)
        joined = written if self._lexicon.fold(written) == word else match_case(word, written)
        gap = scan.gap_before(first + 1)
        disguise_odds = (
            DELIBERATE if _THIN_GAP.match(gap) else 0.0 if gap == "-" else 1.5 if gap != " " else 0.7
        )
        lexicon, parts = self._lexicon, scan.folded[first:end]
        is_usual = gap == "-" or lexicon.words.issuperset(parts) or parts[0] in lexicon.language.stop_words
        novelty = 0.0 if is_usual else lexicon.novelty_weight
        correction = fix((pieces[0].start(), pieces[-1].end()), joined, "split")
        return Proposal(
            correction, range(first, end), suspicion(" ", word, disguise_odds, lexicon), novelty=novelty
        )

    def _check_fragment(self, piece: str) -> bool:
        lexicon = self._lexicon
        if (lexicon.is_informal(piece) and len(piece) > 1) or not piece.isalpha():
            return False
        return not lexicon.is_plain_word(piece, least=3.0 if len(piece) < 6 else 0) or (
            len(piece) == 3 and lexicon.zipf(piece) < 4
        )

    def _find_word(self, *pieces: str) -> tuple[str, float] | None:
        """The word that the pieces make, and how much likelier it is than they are."""
        lexicon = self._lexicon
        word, cost = "".join(pieces), SPLIT_COST * (len(pieces) - 1)
        if word not in lexicon.words:
            spellings = map(str.join, lexicon.language.alphabet, repeat(pieces))
            if not 5 < len(word) < 16 or not (filled := lexicon.words.intersection(spellings)):
                return None
            word, cost = max(sorted(filled), key=lexicon.zipf), cost + _LOST_LETTER_COST
        if len(word) < 3 or not lexicon.is_plain_word(word) or not lexicon.allowed.isdisjoint(pieces):
            return None
        offends = lexicon.language.is_offensive
        if not any(map(self._is_fragment, pieces)):
            if offends(word):  # "the pen is"
                return None
            cost += PROPER_PIECES_COST
        gain = lexicon.zipf(word) - sum(map(lexicon.zipf, pieces)) + ONE_BILLION * (len(pieces) - 1) - cost
        return (word, gain) if gain > LEAST_GAIN else None

    def _gain(self, scan: Scan, at: range) -> float:
        lexicon, first, end = self._lexicon, at.start, at.stop
        pieces = scan.folded[first:end]
        word, gain = self._word_of(*pieces) or ("", 0.0)
        gaps = [scan.gap_before(index) for index in at[1:]]
        if all(map(_THIN_GAP.fullmatch, gaps)) and not scan.is_protected(first):
            return gain + SPLIT_COST
        if not _may_join(scan, first, end, gaps) or (word != "".join(pieces) and gaps != [" "]):
            return 0.0
        before, after = scan.before(first), scan.after(end - 1)
        gain += lexicon.context_score(before, word, after) - _HYPHEN_COST * (gaps == ["-"])
        gain -= sum(max(lexicon.pmi(a, b), 0) for a, b in pairwise(pieces))
        gain -= max(lexicon.context_score(before, " ".join(pieces), after), 0)
        nearby = [*scan.folded[max(first - 3, 0) : first], word, *scan.folded[end : end + 3]]
        return gain if gain > 0 and not is_foreign(nearby, lexicon) else 0.0


def _may_join(scan: Scan, first: int, end: int, gaps: list[str]) -> bool:
    written = [match[0] for match in scan.matches[first:end]]
    word, lexicon = "".join(written), scan.lexicon
    if (
        not all(map(_GAP.fullmatch, gaps))
        or len(set(scan.folded[first:end])) == 1
        or max(map(len, written)) == 1
    ):
        return False
    if "'" in scan.folded[end - 1] or lexicon.is_informal(
        word.lower()
    ):  # a tokeniser made "do n't", "gon na"
        return False
    if gaps == ["-"] and any(piece in lexicon.affixes for piece in scan.folded[first:end]):
        return False
    if word.isupper():
        is_one_word = len(word) > 5
    else:
        is_one_word = word == word.lower() or (word[1:].islower() and scan.opens_sentence(first))
    # A piece that is tied to something else, as the s of "film(s) have" or the t of "t-shirt", is not loose.
    is_tied = scan.gap_before(first) in tuple("-.&/(") or scan.gap_before(end) in tuple("-&/")
    is_protected = any(map(scan.is_protected, range(first, end)))
    return is_one_word and not (is_tied and gaps == [" "]) and not is_protected
