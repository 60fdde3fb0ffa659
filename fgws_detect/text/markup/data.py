"""Hashes, keys, addresses and dumps: strings that a machine made, and that hold no text."""

import base64
import re
from collections.abc import Iterator

from fgws_detect.text.patterns import lazy_re

from .encodings import MOST_VOWELS, PRINTABLE, as_text, from_base64

_DATA = lazy_re(
    r"""(?<![^\W_])(?:
        [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12} | 0x[0-9a-f]{1,64}+              # a UUID, an address in memory
      | (?:[0-9a-f]{4,16}+:?\ ++(?=(?:[0-9a-f]{2,4}+\ ++){6}))?                      # a dump's offset
        (?P<bytes>(?:[0-9a-f]{2}){1,2}+(?:[ :-]{1,2}+(?:[0-9a-f]{2}){1,2}+(?![^\W_])){5,63}+)  # or a network address
        (?:\ \ ++\|?(?P<shown>.{6,32}?)\|?(?![^\r\n]))?                              # the same bytes as characters
      | (?=[0-9a-f]{0,127}?\d)(?=[0-9a-f]{0,127}?[a-f])(?:[0-9a-f]{7,64}+|[0-9a-f]{128}|[0-9a-f]{96})  # a hash
      | (?:\d{1,3}\.){3}\d{1,3} | (?<![._-])eyJ[\w-]++\.[\w-]++\.[\w-]++             # IPv4, a web token
      | (?P<key>(?a:                              # 64, 32 or 16 bytes in the Base64 of URLs, or plain Base64
            (?=[\w-]{0,42}?\d)(?=(?:[\w-]{0,20}?(?-i:[a-z][A-Z])){2})(?:[\w-]{86}|[\w-]{43}|[\w-]{22})(?![\w-])
          | (?<![+/])(?=[a-z+/]{0,99}+\d)(?=[a-z\d+/]{0,99}?(?-i:[a-z][A-Z]))[a-z\d+/]{20,99}+={0,2} ))
      | (?P<id>(?a:(?=(?:[a-z]{0,99}+\d){3})(?=(?:\d{0,99}+[a-z]){8})[a-z\d]{24,99}+))  # in one letter case
    )(?![^\W_])""",
    re.IGNORECASE | re.VERBOSE,
)
_FOR_URLS = str.maketrans("-_", "+/")


def data_in(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """A match has the group `shown` if it is a line of a dump with its bytes again as characters."""
    return filter(_is_data, _DATA.finditer(text, start, end))


def without_data(text: str) -> str:
    return _DATA.sub(lambda found: " " if _is_data(found) else found[0], text)


def _is_data(found: re.Match[str]) -> bool:
    if found["bytes"]:
        return _is_binary(re.sub("[ :-]", "", found["bytes"]), found["shown"] or "")
    if found["id"]:
        return _is_random_id(found["id"].upper())
    return not found["key"] or _is_random_key(found["key"])


def _is_binary(digits: str, shown: str) -> bool:
    """Numbers alone may be a code for letters. A dump shows a dot for each byte that is no character."""
    data, letters = bytes.fromhex(digits), sum(map(str.isalpha, digits))
    characters = len(data) - len(data.translate(None, PRINTABLE))
    has_letters = 8 * letters >= len(digits.replace("0", ""))
    return has_letters and len(shown.replace(".", "")) <= characters and not as_text(data)


def _is_random_id(capitals: str) -> bool:
    """Words that are run together have more vowels, if only as digits."""
    is_base32 = set(capitals).isdisjoint("0189")
    is_text = is_base32 and as_text(base64.b32decode(capitals[: len(capitals) // 8 * 8]))
    return sum(map(capitals.count, "AEIOU0134")) < MOST_VOWELS * len(capitals) and not is_text


def _is_random_key(key: str) -> bool:
    capitals, small = sum(map(str.isupper, key)), sum(map(str.islower, key))
    return 3 * min(capitals, small) > max(capitals, small) and not from_base64(key.translate(_FOR_URLS))
