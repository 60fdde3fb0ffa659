"""The cheapest edits that turn a word into what was written, by the table of costs."""

import json
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from fgws_detect.normalizer.lexicon.base import Lexicon, unaccented

TABLE = Path(__file__).with_name("data") / "costs.json"
"""`scripts/fit_normalizer_costs.py` writes it."""
MARKUP = "\x01"
"""Stands for a tag or a colour code."""
WORD_STEPS = ("inserted", "split", "signs", "stretched", "run-together", "scrambled", "spelling")

_KINDS = {" ": "space", "-": "hyphen", "'": "apostrophe", MARKUP: "markup", "*": "blank", "#": "blank"}
_KINDS |= dict.fromkeys(".,;:?/", "punctuation") | dict.fromkeys("0123456789", "digit")
_GAPS = ("space", "hyphen", "punctuation")
_SHAPES = {("rn", "m"), ("vv", "w"), ("i", "l")}
_REPEATS = {"letter doubled", "letter stretched"}


Weights = Mapping[str, Mapping[str, float]]
"""By section and by feature, in log-odds. One section has the edits, and each family of disguise has its own."""


class Table(NamedTuple):
    costs: Weights
    """Against a word being what was meant."""
    evidence: Weights
    """For a change being a disguise, and not the way in which an honest person writes."""


@cache
def shipped_table() -> Table:
    return Table(**json.loads(TABLE.read_bytes()))


def kind_of(char: str, lexicon: Lexicon) -> str:
    """It is "letter" for those of the language's script, with their marks."""
    if char in lexicon.alphabet or unicodedata.category(char)[0] == "M":
        return "letter"
    if char.isalpha():
        return "accent" if unaccented(char) in lexicon.alphabet else "foreign letter"
    return _KINDS.get(char, "sign")


def align(written: str, word: str, lexicon: Lexicon, costs: Mapping[str, float]) -> tuple[str, ...] | None:
    """The names of the edits, or None if none lead there.

    Examples
    --------
    >>> from fgws_detect.languages import get_language
    >>> align("w0r~ld", "world", Lexicon(get_language("en")), shipped_table().costs["edits"])
    ('look-alike', 'sign inserted')
    """
    start = Prefix.similarity(written, word)
    tail = Postfix.similarity(written[start:], word[start:])
    goal = (len(written) - tail, len(word) - tail)
    best: dict[tuple[int, int], tuple[float, tuple[str, ...]]] = {(start, start): (0.0, ())}
    for at in range(start, goal[0] + 1):
        for due in range(start, goal[1] + 1):
            if (at, due) in best and (at, due) != goal:
                cost, edits = best[at, due]
                for taken, given, edit in _moves(written, at, word, due, lexicon):
                    path = (cost + costs.get(edit, 1.0), (*edits, edit)) if edit else (cost, edits)
                    if (place := (at + taken, due + given)) not in best or path < best[place]:
                        best[place] = path
    return best[goal][1] if goal in best else None


def _moves(written: str, at: int, word: str, due: int, lexicon: Lexicon) -> Iterator[tuple[int, int, str]]:
    """How many characters of each string an edit takes from here, and its name."""
    typed, letter, vowels = written[at : at + 1], word[due : due + 1], lexicon.vowels
    if letter == " ":
        yield 0, 1, "space dropped"
    elif letter and letter in (word[due - 1 : due], word[due + 1 : due + 2]):
        yield 0, 1, "double letter halved"
    elif letter and written.replace("'", "").isalpha():
        yield 0, 1, "vowel dropped" if letter in vowels else "consonant dropped"
    if not typed:
        return
    if typed == letter:
        yield 1, 1, ""
    if (kind := kind_of(typed, lexicon)) != "letter":
        if letter and letter in (alike := lexicon.letters_for(typed)):
            yield (
                1,
                1,
                "accent" if kind == "accent" else "look-alike" if letter == alike[0] else "loose look-alike",
            )
        elif letter and kind != "accent":
            yield 1, 1, f"{kind} for a letter"
        if kind == "accent":
            return
        if at and kind_of(written[at - 1], lexicon) != "letter" and due < len(word):
            yield 1, 0, "one more sign"
        elif 0 < due < len(word):
            yield 1, 0, f"{kind} inserted"
        elif kind == "digit" or typed == "_":
            yield 1, 0, "sign at the edge"
        return
    keys = lexicon.language.keyboard_neighbors(typed)
    around = word[max(due - 1, 0) : due + 1]
    if typed in around and 2 * typed in written[max(at - 1, 0) : at + 2]:
        yield 1, 0, "letter stretched" if 3 * typed in written[max(at - 2, 0) : at + 3] else "letter doubled"
    else:
        is_near = typed in vowels or any(map(keys.__contains__, around))
        yield 1, 0, "near letter inserted" if is_near else "far letter inserted"
    if letter and typed != letter:
        is_vowel = typed in vowels and letter in vowels
        yield 1, 1, "other vowel" if is_vowel else "near letter" if letter in keys else "far letter"
        if written[at : at + 2] == word[due : due + 2][::-1]:
            yield 2, 2, "letters swapped"
        for shape in (typed, written[at : at + 2]):
            if (shape, letter) in _SHAPES:
                yield len(shape), 1, "same shape"


def steps_of(edits: Sequence[str]) -> tuple[str, ...]:
    """The steps under which these edits fall, the likeliest first."""
    for edit in edits:
        if edit.endswith(("look-alike", "for a letter", "accent", "shape")) and not edit.startswith("space"):
            return ("signs",)
    for edit in edits:
        if edit.startswith(_GAPS) and edit != "space dropped":
            return ("split",)
        if edit.endswith(("inserted", "edge")) and not edit.startswith(("near", "far")):
            return ("inserted",)
    if _REPEATS.issuperset(edits) and edits != ("letter doubled",):
        return ("stretched", "spelling") if len(edits) == 1 else ("stretched",)
    return (
        ("run-together",)
        if "space dropped" in edits
        else ("scrambled",)
        if "scrambled" in edits
        else ("spelling",)
    )
