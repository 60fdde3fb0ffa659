"""What a variant is given."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random

from fgws_detect.languages import Language
from fgws_detect.text import Edit, Edits, Word, fields, overlap

from ..engine import Example
from ..transformations.characters import is_readable, misspellings
from .harmless import Harmless


@dataclass(frozen=True)
class Message:
    """One string that a sender wants to get past a filter."""

    text: str
    words: Sequence[Word]
    """Those that may be edited: not the ones in addresses, file names or placeholders."""
    language: Language
    random: Random
    harmless: Harmless
    window: int = 4000
    """So many characters of ordinary text fill the model's window. The default is ample for 512 tokens."""
    padding: float = 1.0
    """The share of the usual amount of harmless text that is added."""

    def respell(self, change: Callable[[str], str], words: Iterable[Word] | None = None) -> list[Edit]:
        """The edits that apply `change` to each of `words`, by default to all."""
        changed = ((word, change(word.text)) for word in (self.words if words is None else words))
        return [Edit(word.start, word.end, new) for word, new in changed if new != word.text]

    def typo(self, word: str) -> str | None:
        """A random misspelling that still reads as `word`, if there is one."""
        language = self.language
        typos = [one for one in misspellings(word, language, self.random) if is_readable(one, word, language)]
        return self.random.choice(typos) if typos else None


Variant = Callable[[Message], list[Edit]]
"""Gives no edit where it does not apply. The first line of its docstring is its recipe's summary."""


def edits_of(example: Example, variant: Variant, harmless: Harmless, window: int = Message.window) -> Edits:
    """A variant applied to each side of a text under attack, less what would touch a span that the user protects."""
    edits: list[Edit] = []
    for field, side in enumerate(fields(example.text)):
        if words := [word for word in example.words if word.field == field]:
            message = Message(side, words, example.language, example.random, harmless, window)
            edits += (edit._replace(field=field) for edit in variant(message))
    return tuple(edit for edit in edits if not any(overlap(edit, span) for span in example.off_limits))
