"""One text as the steps read it: its tokens, which may hold digits and signs, and what stands around them."""

import re
from functools import cached_property
from itertools import filterfalse
from typing import Any

from fgws_detect.text import protected_spans

from .lexicon.base import ASCII_TOKEN, TOKEN, Lexicon, is_spelt
from .lexicon.foreign import is_foreign
from .lexicon.segmentation import cuts, loose_places
from .untouched import Spans

# Wider than `protected_spans`, since missing a typo here costs nothing.
_CODE = re.compile(
    r"""
      [`=\\{}^%] | :: | -> | <\| | \w_\w | \w[(\[]      # source code
    | ^\W?[-~.]{0,2}[-/]\w | /[^/]{1,100}/ | ^[ru]/     # an option or a path
    | \w\.[a-z][a-z0-9]{0,3}\b                          # a file name
    | \w-\d | \d-[A-Z]                                  # a part number
    """,
    re.VERBOSE,
)
# What ordinary ASCII prose lacks. One class of characters opens it, as the search skips to those quickly.
_SIGN = re.compile(
    r"""[^A-Za-z ")\t\r\n] (?:
        (?<![-0-9.,;:!?'(])                                     # a sign other than punctuation
      | (?<=[-.,;:?]) (?:
            (?<=\.)[A-Za-z] | (?<=--)[a-z]                      # an address, a file name or an option
          | (?<=\w:)[a-z_]{3,30}:\w                             # the name of an emoji
          | \ [-.]{1,6}\ [-./]                                  # Morse code
        )
      | (?<=!)[!']{0,3}\w | (?<=')'{4} | (?<=\w\()              # within a word, or a call in code
      | (?<=[0-9])(?:[0-9A-Fa-fx]|,\ |[ :,;-](?=\w)){7}         # the codes of characters
    )""",
    re.VERBOSE | re.DOTALL,
)
_SENTENCE_END = re.compile(r"[.!?:\n]|<br")
_FARTHEST_IN_CHUNK = 100
# How many words before and after a token may show that it is in another language.
_SENTENCE = 12
_WINDOWS = ((_SENTENCE, _SENTENCE), (4, 4), (2, 0), (0, 2))


def has_signs(text: str) -> bool:
    """Whether a text has more than plain words and punctuation. If not, its tokens are the detector's words."""
    return not text.isascii() or _SIGN.search(text) is not None


class Scan:
    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.text, self.lexicon, self.tokens = text, lexicon, lexicon.tokens(text)
        self.unknown = [t for t in filterfalse(lexicon.words.__contains__, self.tokens) if not t.isdigit()]
        self.has_signs = has_signs(text)
        self.is_ordinary = not (self.has_signs and lexicon.unusual_characters(text))

    def __str__(self) -> str:
        return self.text

    @cached_property
    def matches(self) -> list[Any]:
        """Where each token lies, and how it is written."""
        return list((ASCII_TOKEN if self.text.isascii() else TOKEN).finditer(self.text))

    @cached_property
    def folded(self) -> list[str]:
        """One token for each of `matches`, even where folding the whole text would move their edges."""
        if self.text.isascii() or len(self.lexicon.fold(self.text)) == len(self.text):
            return self.tokens
        return [self.lexicon.fold(match[0]) for match in self.matches]

    @cached_property
    def cuts(self) -> list[range]:
        return list(cuts(self.folded, loose_places(self.folded, self.lexicon), self.lexicon))

    @cached_property
    def protected(self) -> Spans:
        return Spans(protected_spans(self.text))

    def is_protected(self, start: int, end: int) -> bool:
        """Whether a stretch is part of an address, a file name or the like. "@wful" and "fr_ee" only look like one."""
        if not self.has_signs:
            return False
        touch, written = self.protected.touch, self.text[start:end]
        if not (touch(start, start + 1) and touch(end - 1, end)):
            return self.text[start - 1 : start] in ("#", "@")
        return touch(start - 1, start) or touch(end, end + 1) or not (written[0] == "@" or "_" in written)

    def is_in_code(self, start: int, end: int) -> bool:
        """By what stands between a stretch and the spaces around it."""
        before = self.text[max(start - _FARTHEST_IN_CHUNK, 0) : start + 1].rsplit(None, 1)[-1]
        return bool(_CODE.search(before + self.text[end - 1 : end + _FARTHEST_IN_CHUNK].split(None, 1)[0]))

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

    def follows_title(self, index: int) -> bool:
        return index > 0 and self.folded[index - 1] in self.lexicon.titles

    def opens_sentence(self, index: int) -> bool:
        return bool(_SENTENCE_END.search(self.gap_before(index))) and not self.follows_title(index)

    def adjoins_name(self, index: int) -> bool:
        """Whether a capitalised word stands next to this one, as in a full name."""
        if self.after(index) and self.matches[index + 1][0].istitle() and len(self.folded[index + 1]) > 1:
            return True
        is_after_capital = len(self.before(index)) > 1 and self.matches[index - 1][0].istitle()
        return is_after_capital and (self.gap_before(index) == "-" or not self.opens_sentence(index - 1))

    def is_foreign(self, index: int) -> bool:
        """Whether the sentence around a token, or the phrase that ends or starts with it, is in another language."""
        lexicon = self.lexicon
        nearby = self.folded[max(index - 4, 0) : index + 5]
        # The common words of other languages have all been seen in ours.
        if not any(w not in lexicon.words and is_spelt(w) and lexicon.is_attested(w) for w in nearby):
            return False
        at = min(index, _SENTENCE)
        parts = [slice(max(at - before, 0), at + after + 1) for before, after in _WINDOWS]
        return is_foreign(self.folded[index - at : index + _SENTENCE + 1], lexicon, parts)
