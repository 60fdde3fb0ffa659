"""The letters that flags are made of, used to write words."""

from fgws_detect.text.corrections import Correction, fix
from fgws_detect.text.patterns import lazy_re

_INDICATOR = "[\U0001f1e6-\U0001f1ff]"
_ANY = lazy_re(_INDICATOR)
_PASSAGE = lazy_re(f"{_INDICATOR}(?:[ \u200b-\u200d\u2060.,!?']{{0,4}}+{_INDICATOR})++")
_RUN = lazy_re(f"{_INDICATOR}++")
_AS_LETTERS = {0x1F1E6 + place: ord("a") + place for place in range(26)}
# For each first letter, the second letters that make a flag with it.
_FLAGS = {
    "a": "cdefgilmoqrstuwxz", "b": "abdefghijlmnoqrstvwyz", "c": "acdfghiklmnopqruvwxyz", "d": "egjkmoz",
    "e": "aceghrstu", "f": "ijkmor", "g": "abdefghilmnpqrstuwy", "h": "kmnrtu", "i": "cdelmnoqrst", "j": "emop",
    "k": "eghimnprwyz", "l": "abcikrstuvy", "m": "acdefghklmnopqrstuvwxyz", "n": "acefgilopruz", "o": "m",
    "p": "aefghklmnrstwy", "q": "a", "r": "eosuw", "s": "abcdeghijklmnorstvxyz", "t": "acdfghjklmnortvwz",
    "u": "agkmnsyz", "v": "aceginu", "w": "fs", "x": "k", "y": "et", "z": "amw",
}  # fmt: skip


def find_regional(text: str) -> list[Correction]:
    """Read a passage of regional indicators as letters, unless it is mostly flags."""
    if text.isascii() or not _ANY.search(text):
        return []
    found = []
    for passage in _PASSAGE.finditer(text):
        runs = [run.translate(_AS_LETTERS) for run in _RUN.findall(passage[0])]
        pairs = [run[at : at + 2] for run in runs for at in range(0, len(run), 2)]
        strays = sum(len(pair) == 1 or pair[1] not in _FLAGS[pair[0]] for pair in pairs)
        # A text that was cut short can end in half a flag.
        is_cut_short = strays == 1 and len(pairs[-1]) == 1 and passage.end() >= len(text) - 3
        if sum(map(len, runs)) > 2 and 4 * strays >= len(pairs) and not is_cut_short:
            found.append(fix(passage.span(), passage[0].translate(_AS_LETTERS), "styled"))
    return found
