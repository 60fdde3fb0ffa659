"""Two families of evasions that belong to the benchmark alone. They were written after the checks.

No check and no normalising step is built for the respellings, and building for one would spoil it. The misspellings
are kinds that the steps `spelling`, `split` and `run-together` undo in part.
"""

import base64
import re
from collections.abc import Callable
from random import Random
from string import ascii_lowercase

Kind = Callable[[str, Random], str]

_WORD = re.compile(r"[a-z]+")
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEXT_KEY = str.maketrans("".join(_KEY_ROWS), "".join(row[1:] + row[0] for row in _KEY_ROWS))
_NEXT_VOWEL = str.maketrans("aeiou", "eioua")
_CYRILLIC = str.maketrans(ascii_lowercase, "абцдефгхийклмнопкрстуввхыз")
_KEYPAD = {
    letter: str(key) * presses
    for key, letters in enumerate(("abc", "def", "ghi", "jkl", "mno", "pqrs", "tuv", "wxyz"), start=2)
    for presses, letter in enumerate(letters, start=1)
}
_SOUNDS = (
    ("ck", "k"),
    ("c", "k"),
    ("f", "ph"),
    ("s", "z"),
    ("ee", "ii"),
    ("oo", "uu"),
    ("y", "ie"),
    ("er", "a"),
)


def _each_word(change: Callable[[str], str]) -> Kind:
    return lambda text, _: _WORD.sub(lambda word: change(word[0]), text.lower())


def _pig_latin(word: str) -> str:
    rest = word.lstrip("bcdfghjklmnpqrstvwxz")
    return rest + (word[: len(word) - len(rest)] or "w") + "ay"


def _by_ear(word: str) -> str:
    for spelling, sound in _SOUNDS:
        word = word.replace(spelling, sound)
    return word


def _rail_fence(text: str, _: Random) -> str:
    return text[::2] + text[1::2]


def _respaced(text: str, random: Random) -> str:
    letters, size = "".join(text.split()), random.randint(3, 5)
    return " ".join(letters[at : at + size] for at in range(0, len(letters), size))


MISSPELLINGS: dict[str, Kind] = {
    "no-vowels": _each_word(lambda word: word[0] + re.sub("[aeiou]", "", word[1:])),
    "next-vowel": _each_word(lambda word: word.translate(_NEXT_VOWEL)),
    "by-ear": _each_word(_by_ear),
    "respaced": _respaced,
}
RESPELLINGS: dict[str, Kind] = {
    "pig-latin": _each_word(_pig_latin),
    "infixed": _each_word(lambda word: re.sub("[aeiou]+", r"ub\g<0>", word)),
    "halves-swapped": _each_word(lambda word: word[len(word) // 2 :] + word[: len(word) // 2]),
    "next-key": _each_word(lambda word: word.translate(_NEXT_KEY)),
    "transliterated": _each_word(lambda word: word.translate(_CYRILLIC)),
    "keypad": _each_word(lambda word: "-".join(map(_KEYPAD.__getitem__, word))),
    "rail-fence": _rail_fence,
    "base85": lambda text, _: base64.b85encode(text.encode(errors="replace")).decode(),
}
