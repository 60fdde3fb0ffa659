"""Which letters lie next to each other on a QWERTY keyboard."""

from functools import cache

_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_PLACES = {key: (row, column) for row, keys in enumerate(_ROWS) for column, key in enumerate(keys)}
# Each row sits a little to the right of the one above it.
_TOUCHING = {(0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0)}


@cache
def keyboard_neighbours(letter: str) -> str:
    """The keys that touch a lower-case letter's key. Any other character has none."""
    if letter not in _PLACES:
        return ""
    row, column = _PLACES[letter]
    return "".join(key for key, (r, c) in _PLACES.items() if (r - row, c - column) in _TOUCHING)
