"""What a file's name says: its format, and how it is compressed."""

import bz2
import gzip
import lzma
import zipfile
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import IO, Any

from fgws_detect.errors import InputError

from .limits import check_unpacking
from .stores import without_query

FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx", "txt")
_ALIASES = {".tab": "tsv", ".ndjson": "jsonl", ".json": "jsonl", ".pq": "parquet", ".xlsm": "xlsx"}
_EXTENSIONS = {f".{name}": name for name in FORMATS} | _ALIASES


def _zstd(stream: IO[bytes], mode: str) -> Any:
    import pyarrow as pa

    if mode == "rb":
        return pa.CompressedInputStream(stream, "zstd")
    # Arrow closes the stream that it is given, and the caller still needs this one.
    return pa.CompressedOutputStream(open(stream.fileno(), mode, closefd=False), "zstd")


_CODECS: dict[str, Any] = {
    ".gz": lambda stream, mode: gzip.GzipFile("", mode, compresslevel=6, fileobj=stream, mtime=0),
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
    ".zst": _zstd,
}


def compression_of(name: str) -> str:
    """The name's extension, if that is one of a compressed file, or else the empty string."""
    extension = PurePosixPath(without_query(name).lower()).suffix
    return extension if extension in (*_CODECS, ".zip") else ""


def format_by_extension(name: str) -> str | None:
    unpacked = without_query(name).lower().removesuffix(compression_of(name))
    return _EXTENSIONS.get(PurePosixPath(unpacked).suffix)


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


def decompressed(stream: IO[bytes], name: str, stack: ExitStack) -> tuple[IO[bytes], str]:
    """The content of a file and the name that goes with it. A zip file must be seekable."""
    if (kind := compression_of(name)) != ".zip":
        return stack.enter_context(_CODECS[kind](stream, "rb")) if kind else stream, name
    archive = stack.enter_context(zipfile.ZipFile(stream))
    files = (one for one in archive.infolist() if not one.is_dir())
    # macOS adds files whose names start with a dot.
    members = [one for one in files if not PurePosixPath(one.filename).name.startswith(".")]
    if len(members) != 1:
        raise InputError(f"{name} holds {len(members):,} files, not one; unpack it, and name the folder")
    check_member(members[0], source=name)
    return stack.enter_context(archive.open(members[0])), members[0].filename


def check_member(member: zipfile.ZipInfo, *, source: str) -> None:
    """Python unpacks a zip file a little at a time only if it is deflated, as nearly all are."""
    if member.compress_type != zipfile.ZIP_DEFLATED:
        what = f"the contents of {source} are not deflated, and"
        check_unpacking(member.file_size, member.compress_size, what=what, remedy="unpack it first")


def compressing(stream: IO[bytes], name: str, stack: ExitStack) -> IO[bytes]:
    """A stream that writes to `stream` what a file of this name should hold."""
    if (kind := compression_of(name)) != ".zip":
        return stack.enter_context(_CODECS[kind](stream, "wb")) if kind else stream
    archive = stack.enter_context(zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED))
    return stack.enter_context(archive.open(PurePosixPath(without_query(name)).stem, "w", force_zip64=True))
