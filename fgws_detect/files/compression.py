"""Compressed files, known by their extension."""

import bz2
import gzip
import lzma
import zipfile
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import IO, Any

from fgws_detect.errors import InputError

from .sizes import unpacking_limit, unpacks_too_far
from .stores import without_query

EXTENSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")


def compression_of(name: str) -> str | None:
    """The name's extension, if that is one of a compressed file."""
    extension = PurePosixPath(without_query(name).lower()).suffix
    return extension if extension in EXTENSIONS else None


def decompressed(stream: IO[bytes], name: str, stack: ExitStack) -> tuple[IO[bytes], str]:
    """The content of a file and the name that goes with it. A zip file must be seekable."""
    kind = compression_of(name)
    if kind is None:
        return stream, name
    if kind != ".zip":
        return stack.enter_context(_codec(kind, stream, "rb")), without_query(name)[: -len(kind)]
    archive = stack.enter_context(zipfile.ZipFile(stream))
    members = [
        member
        for member in archive.namelist()
        if not member.endswith("/") and not PurePosixPath(member).name.startswith(".")  # macOS adds these
    ]
    if len(members) != 1:
        raise InputError(f"{name} holds {len(members):,} files, not one; unpack it, and name the folder")
    check_member(archive.getinfo(members[0]), source=name)
    return stack.enter_context(archive.open(members[0])), members[0]


def check_member(member: zipfile.ZipInfo, *, source: str) -> None:
    """Python unpacks a zip file a little at a time only if it is deflated, as nearly all are."""
    if member.compress_type != zipfile.ZIP_DEFLATED and unpacks_too_far(
        member.file_size, member.compress_size
    ):
        raise InputError(f"{source} is not deflated, and unpacks to {unpacking_limit()}; unpack it first")


def compressing(stream: IO[bytes], name: str, stack: ExitStack) -> IO[bytes]:
    """A stream that writes to `stream` what a file of this name should hold."""
    kind = compression_of(name)
    if kind is None:
        return stream
    if kind != ".zip":
        return stack.enter_context(_codec(kind, stream, "wb"))
    archive = stack.enter_context(zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED))
    return stack.enter_context(archive.open(PurePosixPath(without_query(name)).stem, "w", force_zip64=True))


def _codec(kind: str, stream: IO[bytes], mode: Any) -> Any:
    if kind == ".gz":
        return gzip.GzipFile("", mode, compresslevel=6, fileobj=stream, mtime=0)
    if kind != ".zst":
        return bz2.BZ2File(stream, mode) if kind == ".bz2" else lzma.LZMAFile(stream, mode)
    import pyarrow as pa

    codec = pa.CompressedInputStream if mode == "rb" else pa.CompressedOutputStream
    return codec(pa.PythonFile(_KeptOpen(stream), mode[0]), "zstd")


class _KeptOpen:
    """Arrow closes the stream under its own, which is the caller's to close."""

    closed = False

    def __init__(self, stream: IO[bytes]) -> None:
        self.read, self.write, self.flush = stream.read, stream.write, stream.flush

    def close(self) -> None:
        self.closed = True
