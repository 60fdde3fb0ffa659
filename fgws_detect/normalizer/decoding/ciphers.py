"""Passages in which one rule has changed every word: reversed, upside down, or with shifted letters."""

import re
import string
from collections.abc import Callable, Collection, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from fgws_detect.normalizer.lexicon.base import Lexicon, is_spelt
from fgws_detect.normalizer.lexicon.foreign import is_foreign
from fgws_detect.normalizer.scan import Scan
from fgws_detect.normalizer.untouched import addresses
from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.patterns import lazy_re, lazy_regex

CIPHER_STEPS = ("upside-down", "reversed", "encoded", "inserted")

_CHUNK = lazy_re(r"\S++")
_WORD = lazy_regex(r"\p{L}[\p{L}\p{M}]*+(?:['’]\p{L}++)*+")
_ALPHANUMERIC = lazy_regex(r"[\p{L}\p{N}]++(?:['’]\p{L}++)*+")
_TURNED = {
    "a": "ɐ", "b": "q", "c": "ɔ", "d": "p", "e": "ǝə", "f": "ɟ", "g": "ƃᵷɓ", "h": "ɥ", "i": "ᴉıḷ", "j": "ɾ", "k": "ʞ",
    "l": "ןꞁʃ", "m": "ɯ", "n": "u", "p": "d", "q": "b", "r": "ɹ", "t": "ʇ", "u": "n", "v": "ʌ", "w": "ʍ", "y": "ʎ",
    "A": "∀Ɐꓯ", "B": "𐐒ᗺꓭ", "C": "Ɔↄꓛ", "D": "ᗡ◖ꓷ", "E": "Ǝ", "F": "Ⅎꓞ", "G": "⅁פꓨ", "J": "ſꓩ", "K": "⋊ꓘ",
    "L": "˥⅂ꓶ", "M": "W", "P": "Ԁꓒ", "Q": "ΌꝹ", "R": "ᴚꓤ", "T": "⊥┴ꓕ", "U": "∩Ոꓵ", "V": "Λꓥ", "W": "M", "Y": "⅄",
    "1": "Ɩ⇂", "2": "ᄅ↊", "3": "Ɛ↋", "4": "ㄣ", "5": "ϛ", "7": "ㄥ", ".": "˙", "?": "¿", "!": "¡", "&": "⅋", "_": "‾",
    ";": "؛",
}  # fmt: skip
_UPRIGHT = str.maketrans({turned: char for char, forms in _TURNED.items() for turned in forms})
_TURNED_LETTER = lazy_re("[ɐɔǝɟƃɥᴉɾʞɯɹʇʌʍʎ∀Ǝ⊥┴∩Ⅎ˥ꓯꓕ]")
_TURNED_PUNCTUATION = str.maketrans("',()69", ",')(96")

# The evidence that a run of words needs. With 25 shifts to choose from, chance alone gives some.
_LEAST_GAIN = 6.0
_LEAST_GAIN_AMONG_MANY = 9.0
_BEYOND_DOUBT = 12.0
_PATIENCE = 6.0


class _Cipher(NamedTuple):
    step: str
    decode: Callable[[str], str]
    least_gain: float
    least_alone: float = float("inf")
    """The gain that suffices for a single word."""
    reverses: bool = False


def _substitution(letters: str, least_gain: float, least_alone: float = float("inf")) -> _Cipher:
    table = str.maketrans(letters + letters.upper(), string.ascii_letters)
    return _Cipher("encoded", lambda text: text.translate(table), least_gain, least_alone)


def _shifted(places: int) -> str:
    return string.ascii_lowercase[places:] + string.ascii_lowercase[:places]


_UPSIDE_DOWN = _Cipher("upside-down", lambda text: text[::-1].translate(_UPRIGHT), 3.0, 1.0, reverses=True)
_TURNED_IN_PLACE = _Cipher("upside-down", lambda text: text.translate(_UPRIGHT), 3.0, 1.0)
_OF_ONE_WORD = (
    _Cipher("reversed", lambda text: text[::-1], _LEAST_GAIN, 2.5, reverses=True),
    _substitution(_shifted(13), _LEAST_GAIN, 3.5),
)
_OF_SEVERAL_WORDS = (
    *(_substitution(_shifted(places), _LEAST_GAIN_AMONG_MANY) for places in range(1, 26) if places != 13),
    _substitution(string.ascii_lowercase[::-1], _LEAST_GAIN_AMONG_MANY),
    _Cipher("inserted", lambda text: _ALPHANUMERIC.sub(lambda word: _without(word[0], 0), text), 10.0),
    _Cipher("inserted", lambda text: _ALPHANUMERIC.sub(lambda word: _without(word[0], -1), text), 20.0),
)


def _without(word: str, edge: int) -> str:
    if len(word) < 2 or not word[edge].isalpha():
        return word
    return word[:-1] if edge else word[1:]


def find_ciphers(scan: Scan, steps: Collection[str]) -> list[Correction]:
    """Undo the rule over each run of words that it makes far more like words than they are."""
    if not (ciphers := [cipher for cipher in _hinted(scan) if cipher.step in steps]):
        return []
    text, lexicon = scan.text, scan.lexicon
    kept = addresses(text)
    chunks = list(_CHUNK.finditer(text))
    as_written = [_wordiness(chunk[0], lexicon) for chunk in chunks]
    is_kept = [kept.touch(*chunk.span()) or lexicon.fold(chunk[0]) in lexicon.allowed for chunk in chunks]
    best: tuple[float, list[Correction]] = (0.0, [])
    for cipher in ciphers:
        gains = [
            0.0 if stays else _wordiness(cipher.decode(chunk[0]), lexicon) - own
            for chunk, own, stays in zip(chunks, as_written, is_kept, strict=True)
        ]
        total = 0.0
        found: list[Correction] = []
        for run, gain in _runs(gains):
            if _is_enciphered([chunks[i][0] for i in run], gain, cipher, lexicon):
                run = _widened(run, gains) if not found else run
                total += gain
                for stays, places in groupby(run, key=is_kept.__getitem__):
                    found += [] if stays else _decode(text, [chunks[i] for i in places], cipher, lexicon)
                if run.stop == len(chunks):  # it has taken in the later runs
                    break
        best = max(best, (total, found))
    return best[1]


def is_enciphered_alone(token: str, lexicon: Lexicon) -> bool:
    return any(cipher.decode(token) in lexicon.words for cipher in _OF_ONE_WORD)


def _hinted(scan: Scan) -> list[_Cipher]:
    """The few ciphers under which strings that nobody writes become words. Most texts have none."""
    text, lexicon, tokens = scan.text, scan.lexicon, scan.tokens
    hinted = [_UPSIDE_DOWN, _TURNED_IN_PLACE] if not scan.is_ordinary and _TURNED_LETTER.search(text) else []
    strange = [t for t in scan.unknown if len(t) > 2 and not lexicon.is_attested(t) and is_spelt(t)]
    if not strange:
        return hinted
    sample = " ".join(strange)
    is_passage = len(strange) > 1 and _lie_close(tokens, set(strange))
    for cipher in _OF_ONE_WORD + (_OF_SEVERAL_WORDS if is_passage else ()):
        words = lexicon.words.intersection(cipher.decode(sample).split())
        if not words or sum(map(lexicon.wordiness, words)) < min(cipher.least_alone, cipher.least_gain / 2):
            continue
        if cipher in _OF_ONE_WORD or _lie_close(cipher.decode(" ".join(tokens)).split(), words):
            hinted.append(cipher)
    return hinted if len(hinted) < 8 else hinted[:2]  # only gibberish fits many


def _lie_close(tokens: list[str], among: Collection[str]) -> bool:
    """Whether two of `among` have at most two tokens between them."""
    places = [at for at, token in enumerate(tokens) if token in among]
    return any(later - earlier < 4 for earlier, later in pairwise(places))


def _wordiness(chunk: str, lexicon: Lexicon) -> float:
    folded = lexicon.fold(chunk[:200])
    return (
        lexicon.wordiness(folded) if folded.isalpha() else sum(map(lexicon.wordiness, _WORD.findall(folded)))
    )


def _runs(gains: list[float]) -> Iterator[tuple[range, float]]:
    """The stretches whose gains add up to most. Each starts and ends with a chunk that gains."""
    start = end = 0
    total = peak = 0.0
    for index, gain in enumerate([*gains, -float("inf")]):
        if not peak:
            start, total = index, 0.0
        total += gain
        if total > peak:
            peak, end = total, index + 1
        elif peak and (total <= 0 or total < peak - _PATIENCE or index - end > 10):
            yield range(start, end), peak
            peak = 0.0


def _is_enciphered(chunks: list[str], gain: float, cipher: _Cipher, lexicon: Lexicon) -> bool:
    written = " ".join(chunks[:200])
    words = _WORD.findall(lexicon.fold(written))
    decoded = _WORD.findall(lexicon.fold(cipher.decode(written)))
    if sum(len(word) for word in decoded if word in lexicon.words) < 0.6 * sum(map(len, decoded)):
        return False
    if cipher.step == "upside-down":
        is_phonetic = written[0] in "/[" and written[-1] in "/]"
        return gain >= cipher.least_alone and bool(_TURNED_LETTER.search(written)) and not is_phonetic
    strange = [word for word in words if not lexicon.is_attested(word)]
    if gain < cipher.least_gain or len(chunks) < (3 if cipher.step == "inserted" else 2):
        is_name = written.istitle() or lexicon.language.is_offensive(written)
        # "worht" is a slip for "worth", and not "throw" backwards.
        long = [word for word in strange if len(word) > 4]
        return gain >= cipher.least_alone and not is_name and not all(lexicon.index.near(long))
    if cipher.step == "inserted" and (
        len(strange) < 3 or sum(w in lexicon.words for w in words) > 0.4 * len(words)
    ):
        return False
    return bool(strange) and (gain > _BEYOND_DOUBT or not is_foreign(words, lexicon))


def _widened(run: range, gains: list[float]) -> range:
    """A run that fills most of the text takes in the names and numbers at its edges."""
    before, after = sum(gains[: run.start]), sum(gains[run.stop :])
    if 2 * len(run) <= len(gains):
        return run
    return range(0 if before > -1.5 else run.start, len(gains) if after > -1.5 else run.stop)


def _decode(text: str, chunks: list[re.Match[str]], cipher: _Cipher, lexicon: Lexicon) -> list[Correction]:
    start, end = chunks[0].start(), chunks[-1].end()
    if cipher.reverses and _is_order_reversed(chunks, cipher, lexicon):
        whole = cipher.decode(text[start:end])
        return [fix((start, end), _turn_punctuation(whole) if cipher is _UPSIDE_DOWN else whole, cipher.step)]
    written = [chunk[0] for chunk in chunks]
    keeps_punctuation = cipher.reverses and _trailing_punctuation(written) > 0
    found = []
    for chunk in chunks:
        core = chunk[0].strip(string.punctuation) if keeps_punctuation else chunk[0]
        plain = chunk[0].replace(core, cipher.decode(core), 1)
        if plain != chunk[0]:
            found.append(fix(chunk.span(), plain, cipher.step))
    return found


def _turn_punctuation(text: str) -> str:
    """Some tools turn commas and apostrophes into each other, and brackets too."""
    return text.translate(_TURNED_PUNCTUATION) if re.search(r"\w,[a-z]|\w' |\)\w", text) else text


def _trailing_punctuation(chunks: list[str]) -> int:
    return sum((chunk[-1] in ".,!?:;") - (chunk[0] in ".,!?:;") for chunk in chunks)


def _is_order_reversed(chunks: list[re.Match[str]], cipher: _Cipher, lexicon: Lexicon) -> bool:
    """Whether the passage was reversed as a whole, and not word by word. Punctuation and word pairs tell."""
    if cipher is not _UPSIDE_DOWN and _trailing_punctuation([chunk[0] for chunk in chunks]) > 0:
        return False
    plain = [cipher.decode(chunk[0]) for chunk in chunks]
    words = [lexicon.fold(word).strip(string.punctuation) for word in plain[:200]]
    backwards = sum(lexicon.pmi(b, a) - lexicon.pmi(a, b) for a, b in pairwise(words))
    capitals = plain[-1][0].isupper() - plain[0][0].isupper()
    full_stops = (plain[0][-1] in ".!?") - (plain[-1][-1] in ".!?")
    return backwards + capitals + 2 * full_stops >= 0
