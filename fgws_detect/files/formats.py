"""Which format a file name stands for."""

from pathlib import PurePosixPath

from fgws_detect.errors import InputError

from .compression import compression_of
from .stores import without_query

FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx", "txt")
_EXTENSIONS = {f".{name}": name for name in FORMATS} | {
    ".tab": "tsv",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".pq": "parquet",
    ".xlsm": "xlsx",
}


def is_gzipped(name: str) -> bool:
    return compression_of(name) is not None


def format_by_extension(name: str) -> str | None:
    name = without_query(name)
    return _EXTENSIONS.get(PurePosixPath(name.lower().removesuffix(compression_of(name) or "")).suffix)


def has_known_format(name: str) -> bool:
    """A zip file's format is that of the file in it."""
    return format_by_extension(name) is not None or compression_of(name) == ".zip"


def require_format(name: str, *, option: str) -> str:
    """The format that the extension stands for, or an error that names ``option`` as the remedy."""
    found = format_by_extension(name)
    if found is None:
        known = ", ".join(f".{name}" for name in FORMATS)
        raise InputError(f"cannot tell the format of {name}: use one of {known}, or pass {option}")
    return found
