"""A rewrite rule, such as `What NOUN → Which NOUN`, and the files that hold rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fgws_detect.errors import InputError
from fgws_detect.languages import get_language
from fgws_detect.lexicons.thesaurus import PARTS_OF_SPEECH
from fgws_detect.text import Edit, Edits, Text, Word, fields, match_case, protected_spans

from ..transformations.paraphrases import TOKEN, differences

_FINE_TAGS = "DT IN JJ JJR JJS MD NN NNP NNS PRP RB RBR RBS VB VBD VBG VBN VBP VBZ"
TAGS = frozenset([*PARTS_OF_SPEECH, *_FINE_TAGS.split()])
_CLOSING = frozenset(".,;:!?)")


class Token(NamedTuple):
    word: Word
    names: tuple[str, ...]
    """What matches it in a rule: its lower-case text, and then its tags."""


def tokenize(text: Text) -> list[Token]:
    """Words and punctuation. Nothing matches inside an address or markup."""
    english = get_language("en")
    tokens = []
    for field, side in enumerate(fields(text)):
        words = [Word(*found.span(), found[0], field) for found in TOKEN.finditer(side)]
        protected = {at for start, end in protected_spans(side) for at in range(start, end)}
        for word, tag in zip(words, english.tags(side, words), strict=True):
            tags = (name for name in (english.part_of_speech(tag), tag) if name in TAGS)
            tokens.append(Token(word, () if word.start in protected else (normal(word.text), *tags)))
    return tokens


def normal(token: str) -> str:
    return token.lower().replace("’", "'")


@dataclass(frozen=True, order=True)
class Rule:
    """A tag on the right copies the word that the same tag matched on the left, in order."""

    left: tuple[str, ...]
    right: tuple[str, ...]

    def __str__(self) -> str:
        return f"{' '.join(self.left)} → {' '.join(self.right)}".rstrip()

    @classmethod
    def parse(cls, line: str) -> "Rule":
        sides = line.replace("->", "→").split("→")
        if len(sides) != 2:
            raise ValueError("a rule has one arrow, as in 'movie -> film'")
        left, right = (tuple(t if t in TAGS else normal(t) for t in TOKEN.findall(side)) for side in sides)
        if not left:
            raise ValueError("there is nothing before the arrow")
        if extra := [tag for tag in right if tag in TAGS and right.count(tag) > left.count(tag)]:
            raise ValueError(f"{extra[0]} after the arrow has no {extra[0]} before it to copy")
        return cls(left, right)

    def edits(self, text: Text, tokens: list[Token]) -> Edits:
        """What the rule does at its first match; nothing if it has none."""
        for start in self._matches(tokens):
            matched = [token.word for token in tokens[start : start + len(self.left)]]
            return self._rewrite(fields(text)[matched[0].field], matched)
        return ()

    def _matches(self, tokens: list[Token]) -> Iterator[int]:
        for start in range(len(tokens) - len(self.left) + 1):
            if (
                all(name in tokens[start + i].names for i, name in enumerate(self.left))
                and tokens[start].word.field == tokens[start + len(self.left) - 1].word.field
            ):
                yield start

    def _rewrite(self, side: str, matched: list[Word]) -> Edits:
        unused = list(zip(self.left, matched, strict=True))
        written = ""
        for name in self.right:
            source = next((pair for pair in unused if pair[0] == name), None)
            if source:
                unused.remove(source)
            word = source[1].text if source else "I" if name == "i" else name
            written += word if not written or word in _CLOSING else " " + word
        start, end, field = matched[0].start, matched[-1].end, matched[0].field
        if not written:  # a deletion takes one of its two spaces along
            before = start > 0 and side[start - 1] == " "
            return (Edit(start - before, end + (not before and side[end : end + 1] == " "), "", field),)
        if matched[0].text != "I" or start == 0:
            written = match_case(written, matched[0].text[:1])
        if matched[0].text in _CLOSING and written[0] not in _CLOSING and side[start - 1 : start].strip():
            written = " " + written
        changes = differences(side[start:end], written)
        return tuple(Edit(e.start + start, e.end + start, e.replacement, field) for e in changes)


def read_rules(path: str) -> list[Rule]:
    """One rule a line. `#` starts a comment."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    rules = []
    for number, line in enumerate(lines, start=1):
        if rule := line.partition("#")[0].strip():
            try:
                rules.append(Rule.parse(rule))
            except ValueError as error:
                raise InputError(f"line {number} of {path}: {error}") from None
    if not rules:
        raise InputError(f"{path} has no rules")
    return list(dict.fromkeys(rules))
