"""The rows of a batch that have markup. The checks read their words alone, so that no tag or style is evidence."""

from dataclasses import dataclass

import numpy as np

from fgws_detect.models import Answers, Model
from fgws_detect.text import Edit, Edits, Text
from fgws_detect.text.markup import Page, read_page
from fgws_detect.text.samples import with_text


@dataclass(frozen=True)
class Pages:
    originals: list[Text]
    answers: Answers
    """The model's answers to `originals`."""
    by_row: dict[int, tuple[Page, ...]]
    """A page for each side of the rows that have markup."""

    def words_alone(self, model: Model) -> tuple[list[Text], Answers]:
        """The texts that the checks read, and the model's answers to those."""
        if not self.by_row:
            return self.originals, self.answers
        texts, rows, places = list(self.originals), list(self.by_row), np.arange(len(self.originals))
        for row, pages in self.by_row.items():
            texts[row] = text_of(texts[row], pages)
        places[rows] = len(texts) + np.arange(len(rows))
        return texts, Answers.join([self.answers, model.decide([texts[row] for row in rows])])[places]

    def without_hidden_words(self, row: int) -> Edits:
        """The edits to a row's words that leave the visible ones."""
        pages = enumerate(self.by_row[row])
        return tuple(
            Edit(len(one.visible.text), len(one.text), "", at) for at, one in pages if one.hides_words
        )


def pages_of(text: Text) -> tuple[Page, ...]:
    """One for each side, or none if no side has markup."""
    if isinstance(text, str):
        return (page,) if (page := read_page(text)) else ()
    pages = list(map(read_page, text))
    if not any(pages):
        return ()
    return tuple(page or Page.plain(side) for page, side in zip(pages, text, strict=True))


def text_of(original: Text, pages: tuple[Page, ...]) -> Text:
    if not pages:
        return original
    return with_text(original, pages[0].text) if isinstance(original, str) else (pages[0].text, pages[1].text)
