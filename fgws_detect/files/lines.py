"""Lines of text, and the format of one text a line."""

import codecs
import io
from collections.abc import Iterable, Iterator
from typing import IO

from fgws_detect.errors import InputError

from . import limits
from .records import Parsed, ReadOptions


class LongLine(str):
    """The start of a line that is over a limit. The rest of it is not parsed."""

    __slots__ = ()

    def __new__(cls, line: str) -> "LongLine":
        return super().__new__(cls, line[: limits.KEPT_OF_LONG_CELL])


def too_long(number: int) -> str:
    return (
        f"line {number} is longer than {limits.MAX_ROW_CHARACTERS:,} characters, "
        f"{limits.MAX_LINE_BYTES // 10**6} MB of memory or {limits.MAX_ROW_VALUES:,} values; "
        f"only its first {limits.KEPT_OF_LONG_CELL:,} characters are kept"
    )


def decode_lines(stream: IO[bytes], *, source: str, encoding: str) -> Iterator[str]:
    """The lines of ``stream`` with their ends, without a byte-order mark, in bounded memory."""
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        text = io.TextIOWrapper(stream, encoding=codec, newline="")
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not a known text encoding") from None
    number = 1
    try:
        while line := text.readline(limits.MAX_ROW_CHARACTERS):
            if len(line) == limits.MAX_ROW_CHARACTERS and line[-1] not in "\r\n":
                line = LongLine(line)
                while (rest := text.readline(1 << 20)) and rest[-1] not in "\r\n":
                    pass
            elif line.__sizeof__() > limits.MAX_LINE_BYTES:
                line = LongLine(line)
            yield line
            number += 1
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object.count(b"\n", 0, error.start)
        raise InputError(
            f"{source} is not {encoding} text (line {number}); name its encoding, such as cp1252 or gb18030, "
            "with --encoding. For Excel's Unicode text, pass --encoding utf-16"
        ) from None
    finally:
        if not stream.closed:
            text.detach()  # The stream is the caller's to close.


def parse_text(lines: Iterable[str], options: ReadOptions) -> Parsed:
    column = options.text_column
    records = (
        ({column: line.rstrip("\r\n")}, too_long(number) if type(line) is LongLine else None)
        for number, line in enumerate(lines, 1)
        if not line.isspace()
    )
    return Parsed([column], records)
