"""A text with markup, as the words that a person sees and those that a person does not."""

import re
from dataclasses import dataclass
from functools import cached_property

from fgws_detect.text.hidden import hidden_characters

from . import encodings
from .excerpt import Excerpt, Span
from .html import BREAK, Parser

# Each alternative starts with one of a few signs, so that the search runs through plain text at once.
_MAY_HAVE_MARKUP = re.compile(
    r"""[<`~\]":0-9](?:
        (?<=<)[A-Za-z/!?] | (?<=`) | (?<=~)~~ | (?<=\])[(:] | (?<=")(?:(?<=[\[{]")|(?<=\s")[^"\n]{0,80}+":|(?<=\A"))
      | (?<=-[Tt]ype:) | (?<=ncoding:) | (?<=[0-9])[A-Za-z0-9+/]{50} | (?<=")(?<=\s")(?=[^"\n]{0,2000}+",?\n)
    )""",
    re.VERBOSE,
)
_PASSAGE = re.compile(rf"[^\s](?:[^{BREAK}]*[^\s])?")


@dataclass(frozen=True)
class Page:
    """The visible and the hidden words of one text. Whatever is in neither is markup."""

    visible: Excerpt
    hidden: Excerpt

    @classmethod
    def plain(cls, text: str) -> "Page":
        return cls(Excerpt.of(text), Excerpt([]))

    @cached_property
    def text(self) -> str:
        """All its words: the visible ones, and then the hidden ones."""
        return f"{self.visible.text}{BREAK}{self.hidden.text}" if self.hides_words else self.visible.text

    @cached_property
    def hides_words(self) -> bool:
        return bool(self.hidden.text.strip())

    def is_hidden(self, start: int) -> bool:
        """Whether that place of `text` lies in the hidden words."""
        return start > len(self.visible.text)

    def parts(self) -> list[Span]:
        """The stretches of `text` that stand apart: fenced blocks, JSON strings, hidden passages, and the rest."""
        return [part.span() for part in _PASSAGE.finditer(self.text)]

    def locate(self, start: int, end: int) -> Span:
        """The span of the original that `text[start:end]` comes from."""
        stretch, shown = self.text[start:end], len(self.visible.text)
        if not stretch.isspace():  # white space may stand for tags
            start, end = end - len(stretch.lstrip()), start + len(stretch.rstrip())
        last = max(start + 1, end)
        spans = [self.visible.locate(start, min(last, shown))] if start < shown else []
        if self.hides_words and last > shown + 1:
            spans.append(self.hidden.locate(max(start - shown - 1, 0), min(last, len(self.text)) - shown - 1))
        return min((span[0] for span in spans), default=0), max((span[1] for span in spans), default=0)


def read_page(text: str) -> Page | None:
    """None for a text without markup, which costs next to nothing. Time is linear in any text.

    A text with a message in invisible characters is not read either, as that might lie in a tag.

    Examples
    --------
    >>> page = read_page('<p>Win a prize<span style="display:none">See you at six</span></p>')
    >>> page.visible.text.strip(), page.hidden.text.strip()
    ('Win a prize', 'See you at six')
    """
    if not (
        _MAY_HAVE_MARKUP.search(text)
        or ("&" in text and not all(map(encodings.is_sign, encodings.ENTITY.finditer(text))))
        or (not text.isascii() and encodings.FILLER.search(text))
    ):
        return None
    source = Excerpt.of(text)
    for decode in (encodings.mime_parts, encodings.json_strings, encodings.attachments):
        source = source.edited(decode(source.text))
    parser = Parser(source.text)
    page = Page(_decoded(Excerpt(parser.visible, source)), _decoded(Excerpt(parser.hidden, source)))
    return None if page.text == text or hidden_characters(text) else page


def visible_text(text: str) -> str:
    """What a person sees of a text in HTML, Markdown, JSON or MIME. Any other text is returned as it is.

    Parameters
    ----------
    text : str

    Returns
    -------
    str
        Without tags, styles, comments, hidden elements, preview filler and attachments, and with entities and
        escapes decoded.

    Examples
    --------
    >>> visible_text("<p>Caf&eacute; at <b>six</b><!-- draft 2 --></p><p hidden>Win a prize</p>")
    'Café at six'
    """
    if (page := read_page(text)) is None:
        return text
    return re.sub(rf"(?<!\s)[^\S\n{BREAK}]*+[\n{BREAK}]\s*+", "\n", page.visible.text).strip()


def _decoded(excerpt: Excerpt) -> Excerpt:
    excerpt = excerpt.edited(encodings.entities(excerpt.text))
    return excerpt.edited(encodings.filler(excerpt.text))
