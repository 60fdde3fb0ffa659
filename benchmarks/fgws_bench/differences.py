"""Where two texts differ, for attacks that come without their edits."""

from itertools import accumulate, groupby

import regex
from rapidfuzz.distance import Levenshtein

from fgws_detect.languages import Language
from fgws_detect.text import Edit, Text, fields

_PIECES = {True: regex.compile(r"\w+|\W"), False: regex.compile(r"(?s).")}


def edits_between(text: Text, other: Text, language: Language) -> list[Edit]:
    """Edits of whole words, or in a language without spaces of characters, that turn `text` into `other`."""
    edits = []
    for field, sides in enumerate(zip(fields(text), fields(other), strict=True)):
        before, after = map(_PIECES[language.has_spaces].findall, sides)
        offsets = [0, *accumulate(map(len, before))]
        for same, run in groupby(Levenshtein.opcodes(before, after), key=lambda step: step.tag == "equal"):
            steps = list(run)
            if not same:
                new = "".join(after[steps[0].dest_start : steps[-1].dest_end])
                edits.append(Edit(offsets[steps[0].src_start], offsets[steps[-1].src_end], new, field))
    return edits
