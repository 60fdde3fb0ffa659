"""What a person sees of a text with markup, what is hidden from a person, and where both lie in the original.

page.py       a text -> its visible and its hidden words, with the parts below
encodings.py  MIME parts, JSON escapes, entities and preview filler
html.py       tags, comments and Markdown; `css.py` tells which elements show
excerpt.py    the way back to the original's offsets
code.py       code, logs and hashes, which a person sees and which are no prose
"""

from .page import Page, read_page, visible_text

__all__ = ["Page", "read_page", "visible_text"]
