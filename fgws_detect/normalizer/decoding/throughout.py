"""One change that was made to word after word. The words that prove it vouch for short ones, names and numbers."""

import re
from collections.abc import Sequence
from statistics import mode

from fgws_detect.normalizer.lexicon.base import ONE_BILLION, is_spelt
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text import match_case
from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.patterns import lazy_regex

# In Indic scripts a joiner after a virama is spelling.
_LETTERS = r"\p{L}(?:[\p{L}\p{M}--[\ufe0f\u20e3]]++|(?<=\p{ccc=9})\u200d)*+"
_PIECE = lazy_regex(rf"(?V1){_LETTERS}")
_BROKEN = lazy_regex(rf"(?V1)(?<!\w){_LETTERS}(?:[^\p{{L}}\p{{N}}\s<>@$€!]{{1,12}}+{_LETTERS})++(?!\p{{N}})")
_INSIDE = re.compile(r"[^\w\s](?<=\w.)\S|_")
_FEWEST_PROVEN, _LEAST_SHARE = 3, 0.2
_MOST_PIECES = 12
_LEAST_GAIN = 3.0  # of a word over its pieces, to prove anything


def _is_proven(proofs: Sequence[bool], words: int) -> bool:
    return sum(proofs) >= max(_FEWEST_PROVEN, _LEAST_SHARE * words, len(proofs) / 3)


def find_inserted(scan: Scan) -> list[Correction]:
    """Close up "yo🔥u ha🔥ve w🔥on" and "fr'ee ca'sh pr'ize". Signs between two words stay."""
    text, lexicon, found, proofs = scan.text, scan.lexicon, [], []
    size = text.count(" ") + 1
    if len(_INSIDE.findall(text)) < max(_FEWEST_PROVEN, _LEAST_SHARE * size):
        return []
    for match in _BROKEN.finditer(text):
        pieces, folded = _PIECE.findall(match[0]), lexicon.fold(match[0])
        word = lexicon.fold(joined := "".join(pieces))
        are_words = all(lexicon.fold(piece) in lexicon.everyday for piece in pieces)
        if (
            folded in lexicon.words
            or scan.is_protected(*match.span())
            or (are_words and word not in lexicon.everyday)
        ):
            continue
        is_usual = are_words or lexicon.is_honest(folded) or lexicon.fold(pieces[0]) in lexicon.affixes
        is_initialism = max(map(len, pieces)) == 1
        proofs.append(lexicon.is_plain_word(word, least=3.0) and not (is_usual or is_initialism))
        if word in lexicon.words or not match[0].isascii():
            found.append(fix(match.span(), joined, "inserted"))
    return found if _is_proven(proofs, size) else []


def find_signs(scan: Scan) -> list[Correction]:
    """Read "m3", "plan3" and "70" as words too, where the words around them have signs for letters."""
    lexicon, found = scan.lexicon, []
    if len(odd := [token for token in scan.unknown if not is_spelt(token)]) < _FEWEST_PROVEN:
        return []
    proofs = [
        len(t) > 3 and not lexicon.is_honest(t) and lexicon.is_plain_word(lexicon.reading(t)) for t in odd
    ]
    if not _is_proven(proofs, len(scan.tokens)):
        return []
    # A letter that is never written plainly shows that a program replaced it, even in words of digits alone.
    plain = set(
        "".join(
            t for t, m in zip(scan.folded, scan.matches, strict=False) if not scan.is_protected(*m.span())
        )
    )
    for index, (token, match) in enumerate(zip(scan.folded, scan.matches, strict=False)):
        if (
            is_spelt(token)
            or token in lexicon.allowed
            or token[0] in "£€"
            or scan.is_protected(*match.span())
        ):
            continue
        word, letters = lexicon.reading(token), sum(map(str.isalpha, token))
        is_systematic = bool(word) and plain.isdisjoint(
            new for old, new in zip(token, word, strict=False) if old != new
        )
        if not letters:
            stands_alone = scan.gap_before(index)[-1:].isspace() and scan.gap_before(index + 1) not in tuple(
                ".,:/-%"
            )
            is_word = is_systematic and stands_alone and lexicon.is_plain_word(word, least=4.5)
        elif token[0] == "@":
            is_word = lexicon.is_plain_word(word) and not lexicon.is_plain_word(token[1:])
        else:
            is_word = lexicon.is_plain_word(word) or (is_systematic and 2 * letters >= len(token) > 3)
        if is_word:
            found.append(fix(match.span(), match_case(word, match[0]), "signs"))
    return found


def find_cut_words(scan: Scan) -> list[Correction]:
    """Join "yo ur mo bi le" and "fr - ee ca - sh" in the likeliest way, as if a space inside a word cost nothing."""
    lexicon, tokens = scan.lexicon, scan.folded
    if len(scan.cuts) < _FEWEST_PROVEN:
        return []
    usual_gap = mode(scan.gap_before(cut[1]) for cut in scan.cuts)
    # For the tokens before each place: the total gain, the last word's start, and its gain.
    best = [(0.0, 0, 0.0)]
    for end in range(1, len(tokens) + 1):
        choices, word, apart = [(best[-1][0], end - 1, 0.0)], tokens[end - 1], lexicon.zipf(tokens[end - 1])
        for start in range(end - 2, max(end - _MOST_PIECES, 0) - 1, -1):
            gap = scan.gap_before(start + 1)
            is_cut = gap.isspace() or (gap == usual_gap and any(map(str.isspace, gap)))
            if not (is_cut and is_spelt(word := tokens[start] + word)):
                break
            apart += lexicon.zipf(tokens[start]) - ONE_BILLION
            pieces = tokens[start:end]
            if (word in lexicon.words or (len(pieces) == 2 and lexicon.is_attested(word))) and not (
                lexicon.allowed.intersection(pieces)
                # "the pen is"
                or (lexicon.everyday.issuperset(pieces) and lexicon.language.is_offensive(word))
            ):
                choices.append((best[start][0] + (gain := lexicon.zipf(word) - apart), start, gain))
        best.append(max(choices))
    found, proofs, end, size = [], [], len(tokens), 0
    while end:
        _, start, gain = best[end]
        pieces, span = scan.matches[start:end], (scan.matches[start].start(), scan.matches[end - 1].end())
        if len(pieces) > 1 and not scan.protected.touch(*span):
            word = "".join(piece[0] for piece in pieces)
            found.append(fix(span, word, "split"))
            is_word = len(word) > len(pieces) and lexicon.is_plain_word(lexicon.fold(word), least=3.0)
            proofs.append(is_word and gain > _LEAST_GAIN)
        end, size = start, size + 1
    return found[::-1] if _is_proven(proofs, size) else []
