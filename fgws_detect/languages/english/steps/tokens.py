"""Words as a disguise leaves them, with digits and signs inside, and what stands around them."""

import re
from functools import cached_property

from fgws_detect.languages.steps.spans import Spans
from fgws_detect.text import protected_spans

from .foreign import is_foreign
from .lexicon import Lexicon, fold

_BODY = r"(?:[^\W_]++|[@$€£¢¡\u0300-\u036f]++)"
TOKEN = re.compile(rf"(?!¡){_BODY}(?:{_BODY}|[*!|+×'’]{{1,4}}+(?={_BODY}))*+")
_ASCII_TOKEN = re.compile(r"[a-z0-9@$]++(?:[*!|+']{1,4}+[a-z0-9@$]++)*+")

_CHUNK = re.compile(r"`[^`\n]{1,200}`|\S++")
_CODE = re.compile(
    r"""
      [`=\\{}^%] | :: | -> | <\| | \w_\w | \w[(\[]            # source code
    | ^\W?[-~.]{0,2}[-/]\w | /[^/]{1,100}/              # an option or a path
    | \w\.[a-z][a-z0-9]{0,3}\b                          # a file name
    | \w-\d | \d-[A-Z]                                  # a part number
    """,
    re.VERBOSE,
)
_SENTENCE_END = re.compile(r"[.!?:\n]|<br")
_TITLES = frozenset({"mr", "mrs", "ms", "dr", "st", "prof", "sen", "rep", "gov", "gen", "mt"})


def folded_tokens(text: str) -> list[str]:
    """The tokens without their places, which is all that most clean texts need."""
    return (_ASCII_TOKEN if text.isascii() else TOKEN).findall(fold(text))


class Tokens:
    """The tokens of one text."""

    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.text = text
        self._lexicon = lexicon
        self.matches = list(TOKEN.finditer(text))
        self.folded = [fold(match[0]) for match in self.matches]

    @cached_property
    def protected(self) -> Spans:
        return Spans(protected_spans(self.text))

    @cached_property
    def code(self) -> Spans:
        return Spans([chunk.span() for chunk in _CHUNK.finditer(self.text) if _CODE.search(chunk[0])])

    def gap_before(self, index: int) -> str:
        """What separates a token from the one before it, or "\\n" at either end of the text."""
        if not 0 < index < len(self.matches):
            return "\n"
        return self.text[self.matches[index - 1].end() : self.matches[index].start()]

    def before(self, index: int) -> str:
        """The token that leads up to this one, or "" if punctuation or the start of the text does."""
        return self.folded[index - 1] if self.gap_before(index) in (" ", "-") else ""

    def after(self, index: int) -> str:
        return self.folded[index + 1] if self.gap_before(index + 1) in (" ", "-") else ""

    def opens_sentence(self, index: int) -> bool:
        return bool(_SENTENCE_END.search(self.gap_before(index))) and not (
            index and self.folded[index - 1] in _TITLES
        )

    def adjoins_name(self, index: int) -> bool:
        """Whether a capitalised word stands next to this one, as in a full name or after a hyphen in one."""
        if self.after(index) and self.matches[index + 1][0].istitle() and self.folded[index + 1] != "i":
            return True
        if not self.before(index) or not self.matches[index - 1][0].istitle():
            return False
        return self.gap_before(index) == "-" or not self.opens_sentence(index - 1)

    def is_foreign(self, index: int) -> bool:
        """Whether the sentence around a token, or just the phrase that ends or starts with it, is not English."""
        windows = ((index - 4, index + 5), (index - 2, index + 1), (index, index + 3))
        return any(is_foreign(self.folded[max(start, 0) : end], self._lexicon) for start, end in windows)
