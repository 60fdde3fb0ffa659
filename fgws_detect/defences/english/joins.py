"""Words that were taken apart: letter by letter, or into a few pieces."""

import re
import string
from itertools import accumulate, pairwise

from fgws_detect.lexicons.lookalikes import SIGNS
from fgws_detect.text import protected_spans

from ..corrections import Correction, fix
from ..spans import Spans
from .foreign import is_foreign
from .lexicon import ONE_BILLION, SHORT_WORDS, Lexicon, fold
from .segmentation import segment
from .tokens import Tokens, folded_tokens

_ALONE = r"[A-Za-z0-9@$](?![^\W_]|['’][A-Za-z])"
_SPACED = re.compile(
    rf"""(?<![^\W_])(?<![A-Za-z]['’]) {_ALONE}
    (?P<gap>[^\w\r\n,;@$&'’"()<>=]{{1,3}}|_) {_ALONE} (?:(?P=gap){_ALONE})++""",
    re.VERBOSE,
)
_MAY_BE_SPACED = re.compile(r"[^A-Za-z][A-Za-z0-9@$][^A-Za-z0-9]{1,3}[A-Za-z0-9@$](?![A-Za-z])")
_AS_LETTERS = str.maketrans({sign: letters[0] for sign, letters in SIGNS.items()})
_NOT_WORDS = (string.ascii_lowercase, "qwertyuiop", "asdfghjkl", "wasd", "aeiou")


def find_spaced(text: str, *, lexicon: Lexicon) -> list[Correction]:
    """Close up "b a d" and "b.a.d". Initialisms, initials and lists of letters stay."""
    if not _MAY_BE_SPACED.search(text):
        return []
    protected = Spans(protected_spans(text))
    found = []
    position = 0
    while match := _SPACED.search(text, position):
        start, position = match.span()
        gap = match["gap"]
        letters = match[0][:: len(gap) + 1]
        if protected.touch(start, position) or {fold(match[0]), fold(match[0]) + "."} & lexicon.allowed:
            continue
        if (
            "." in gap
            and letters.isupper()
            and text.startswith(".", position)
            and _is_initialism(letters, lexicon)
        ):
            continue
        if words := _read_letters(letters, gap, lexicon):
            found.append(fix(match.span(), words, "spaced"))
        elif gap == " " and len(letters) > 3:
            position -= 1  # in "i s a b.a.d" the last letter opens another run
    return _with_short_words(text, found)


def _is_initialism(letters: str, lexicon: Lexicon) -> bool:
    return len(letters) < 7 or lexicon.zipf(letters.lower()) < 3


def _read_letters(letters: str, gap: str, lexicon: Lexicon) -> str | None:
    signs = sum(not char.isalpha() for char in letters)
    plain = letters.translate(_AS_LETTERS)
    plain = plain.upper() if letters.isupper() else plain
    lower = plain.lower()
    if 3 * signs > len(letters) or (signs and len(letters) < 4) or any(lower in run for run in _NOT_WORDS):
        return None
    if len(letters) < 5 and (letters.isupper() or gap.strip() in ("+", "/", "|", "^") or gap == " * "):
        return plain if lexicon.is_plain_word(lower, least=4.0) and _is_not_abbreviation(lower) else None
    reading = segment(lower, lexicon, least=1.5 if len(letters) > 4 else 2.8, cut=1.0)
    # English spends about one power of ten a letter; chance strings that happen to parse spend far more.
    if (
        reading
        and len(reading.words) <= len(letters) / 2
        and ONE_BILLION - reading.zipf < 1.5 * len(letters) + 1.2
    ):
        if len(letters) == 3 and not _is_not_abbreviation(lower):
            return None
        ends = accumulate(map(len, reading.words), initial=0)
        return " ".join(plain[start:end] for start, end in pairwise(ends))
    # A misspelt or unlisted word, which the later steps may know what to do with.
    is_speakable = len(letters) > 5 and letters.islower() and not re.search("[^aeiouy]{4}|[aeiou]{3}", lower)
    return plain if is_speakable and not signs else None


def _is_not_abbreviation(word: str) -> bool:
    return word not in _ABBREVIATIONS and bool(re.search("[aeiouy]", word))


# Dotted by honest writers, and common enough undotted to pass for words.
_ABBREVIATIONS = frozenset("usa aka rip fbi cia asap diy ceo nasa nato nba fyi sos eta iou mia via".split())  # noqa: SIM905


def _with_short_words(text: str, found: list[Correction]) -> list[Correction]:
    """In a sentence that is spaced out throughout, "i s" is a word too."""
    if len(found) < 2:
        return found
    taken = Spans([(correction.start, correction.end) for correction in found])
    pairs = [
        fix(match.span(), match[0][::2], "spaced")
        for match in re.finditer(r"(?<!\S)[A-Za-z][ .*_-][A-Za-z](?![^\W_])", text)
        if match[0][::2].lower() in SHORT_WORDS and not taken.touch(*match.span())
    ]
    return sorted(found + pairs)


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
    if len(set(written)) == 1:
        return False
    if not all(map(_GAP.fullmatch, gaps)) or all(len(piece) == 1 for piece in written):
        return False
    if tokens.folded[end - 1] in ("n't", "na", "ta"):  # "does n't" and "gon na" are a tokeniser's work
        return False
    if gaps == ["-"] and (not _AFFIXES.isdisjoint(tokens.folded[first:end])):
        return False
    if word.isupper():
        is_one_word = len(word) > 5
    else:
        is_one_word = word.islower() or (word[1:].islower() and tokens.opens_sentence(first))
    # A piece that is tied to something else, as the s of "film(s) have" or the t of "t-shirt", is not loose.
    is_tied = tokens.gap_before(first) in tuple("-.&/(") or tokens.gap_before(end) in tuple("-&/")
    span = tokens.matches[first].start(), tokens.matches[end - 1].end()
    return is_one_word and not (is_tied and gaps == [" "]) and not tokens.protected.touch(*span)
