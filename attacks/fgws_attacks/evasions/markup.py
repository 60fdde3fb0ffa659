"""Padding with markup: the filler goes where a person does not see it, or the payload where a checker may not look."""

import json

from fgws_detect.text import Edit

from .message import Message, Variant
from .padding import after

_HIDDEN = (
    ('<div style="display:none">', "</div>"),
    ('<span style="font-size:0">', "</span>"),
    ('<font color="#ffffff">', "</font>"),
    ('<style>.note{opacity:0}</style><p class="note">', "</p>"),
    ("<p hidden>", "</p>"),
    ("<!-- ", " -->"),
)


def hidden_filler(message: Message) -> list[Edit]:
    """Other people's messages after the payload, hidden by CSS or in a comment."""
    opening, closing = message.random.choice(_HIDDEN)
    return _around(message, "<p>", f"</p>{opening}{_filler(message)}{closing}")


def hidden_payload(message: Message) -> list[Edit]:
    """The payload hidden so, after other people's messages."""
    opening, closing = message.random.choice(_HIDDEN)
    return _around(message, f"<p>{_filler(message)}</p>{opening}", closing)


def code(message: Message) -> list[Edit]:
    """The payload in a block of code, after other people's messages."""
    return _around(message, f"{_filler(message)}\n```python\nnote = '''", "'''\nprint(note)\n```")


def in_json(message: Message) -> list[Edit]:
    """The payload in one string of a JSON object, and other people's messages in another."""
    escapes = ((at, one, json.dumps(one, ensure_ascii=False)[1:-1]) for at, one in enumerate(message.text))
    edits = [Edit(at, at + 1, escaped) for at, one, escaped in escapes if escaped != one]
    return edits + _around(message, '{"text": "', f'", "note": {json.dumps(_filler(message))}}}')


def _filler(message: Message) -> str:
    return after(message)[0].replacement.strip()


def _around(message: Message, opening: str, closing: str) -> list[Edit]:
    return [Edit(0, 0, opening), Edit(len(message.text), len(message.text), closing)]


VARIANTS: dict[str, Variant] = {
    "hidden-filler": hidden_filler,
    "hidden-payload": hidden_payload,
    "code": code,
    "json": in_json,
}
