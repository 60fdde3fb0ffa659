"""Passages with digits or signs for letters in every word."""

from collections import Counter
from collections.abc import Sequence

from fgws_detect.normalizer.lexicon.base import LETTER, is_spelt
from fgws_detect.normalizer.scan import Scan
from fgws_detect.text import match_case
from fgws_detect.text.corrections import fix

from .candidates import DELIBERATE, LONGEST_MISSPELT, decodings
from .intent import Proposal

_REACH = 6
_LEAST_SHARE = 0.2


def repair_throughout(scan: Scan, repairs: Sequence[Proposal]) -> list[Proposal]:
    """Read "m3", "plan3" and "70" as words too, where the words around them show what the signs stand for."""
    sure = {
        repair.tokens.start: scan.lexicon.fold(repair.correction.replacement)
        for repair in repairs
        if repair.suspicion > DELIBERATE / 2 and repair.correction.step == "signs"
    }
    uses = Counter(
        (sign, letter)
        for index, word in sure.items()
        for sign, letter in zip(scan.folded[index], word, strict=False)
        if sign != letter and sign not in "*#" and letter in scan.lexicon.letters_for(sign)
    )
    if len(sure) < 2 or not uses:
        return []
    key = dict(pair for pair, _ in reversed(uses.most_common()))
    places = {
        near
        for index in sure
        for near in range(max(index - _REACH, 0), min(index + _REACH + 1, len(scan.folded)))
    }
    if len(sure) < _LEAST_SHARE * len(places):
        return []
    places = {index for index in places if not scan.is_protected(index)}
    # A letter that is never written plainly shows that a program replaced it, even in words of digits alone.
    plain = set("".join(scan.folded[index] for index in places))
    taken = {index for repair in repairs for index in repair.tokens}
    found = []
    for index in sorted(places - taken):
        if word := _read(scan, index, key, plain):
            match = scan.matches[index]
            correction = fix(match.span(), match_case(word, match[0]), "signs")
            found.append(Proposal(correction, range(index, index + 1), DELIBERATE))
    return found


def _read(scan: Scan, index: int, key: dict[str, str], plain: set[str]) -> str | None:
    token, lexicon = scan.folded[index], scan.lexicon
    if is_spelt(token) or token in lexicon.words or len(token) > LONGEST_MISSPELT or token[0] in "£€":
        return None
    words = [
        (lexicon.zipf(word) - cost, word) for word, cost in decodings(token, lexicon) if word in lexicon.words
    ]
    word = max(words)[1] if words else "".join(key.get(char, char) for char in token)
    replaced = {letter for letter, char in zip(word, token, strict=True) if letter != char}
    is_systematic = plain.isdisjoint(replaced)
    if not LETTER.search(token):
        stands_alone = scan.gap_before(index)[-1:].isspace() and scan.gap_before(index + 1) not in tuple(
            ".,:/-%"
        )
        is_word = (
            is_systematic and stands_alone and lexicon.is_plain_word(word, least=4.5) and "z" not in word
        )
    elif token[0] == "@":
        is_word = lexicon.is_plain_word(word) and not lexicon.is_plain_word(token[1:])
    else:
        is_mostly_letters = 2 * len(LETTER.findall(token)) >= len(token) > 3
        is_word = lexicon.is_plain_word(word) or (
            is_systematic and is_spelt(word) and (is_mostly_letters or lexicon.zipf(word) > 4.5)
        )
    return word if is_word else None
