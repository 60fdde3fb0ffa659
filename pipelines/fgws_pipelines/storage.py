"""Files on any Beam file system.

Local paths go to the operating system instead: Beam would read the brackets in a folder's name as a pattern,
and does not wait for a file to reach the disk.
"""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import IO

from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems

from fgws_detect.errors import InputError
from fgws_detect.files import stores
from fgws_detect.files.stores import reaching

_UPLOAD_BLOCK = 8 << 20


class BeamStore(stores.Store):
    """Beam's own file systems, which take their settings from the pipeline's options."""

    def is_file(self, path: str) -> bool:
        if path == stores.bucket_of(path):  # Asked about a bucket, Beam's S3 client retries for minutes.
            return False
        with reaching(path):
            return bool(FileSystems.exists(path))

    def size(self, path: str) -> int:
        with reaching(path):
            return int(FileSystems.get_filesystem(path).size(path))

    def walk(self, folder: str) -> list[str]:
        with reaching(folder):  # Beam lists only by pattern, and has no way to escape a wildcard.
            (result,) = FileSystems.match([re.sub(r"[*[]", "?", folder) + "/**"])
        paths = (found.path for found in result.metadata_list)
        return sorted(path for path in paths if path.startswith(folder + "/") and not path.endswith("/"))

    @contextmanager
    def read(self, path: str) -> Iterator[IO[bytes]]:
        with reaching(path):
            stream = FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)
        with closing(stream):
            yield stream

    @contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        """Closing an upload commits it, also after an error. So nothing is sent until the file is whole."""
        with tempfile.TemporaryFile() as whole:
            yield whole
            whole.seek(0)
            with (
                reaching(path),
                closing(FileSystems.create(path, compression_type=CompressionTypes.UNCOMPRESSED)) as upload,
            ):
                shutil.copyfileobj(whole, upload, _UPLOAD_BLOCK)

    def copy(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        if not sources:
            return
        with reaching(targets[0]):
            FileSystems.copy(list(sources), list(targets))
        folder = targets[0].rpartition("/")[0]
        if lost := set(targets) - set(self.walk(folder)):  # On S3, a copy that fails does not raise.
            raise InputError(f"cannot write {min(lost)}")

    def move(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        if sources:
            with reaching(targets[0]):
                FileSystems.rename(list(sources), list(targets))

    def delete(self, paths: Sequence[str]) -> None:
        if paths:
            with reaching(paths[0]):
                FileSystems.delete(list(paths))


def store_of(path: str) -> stores.Store:
    return stores.LocalStore() if stores.is_local(path) else BeamStore()


def create(path: str) -> AbstractContextManager[IO[bytes]]:
    return store_of(path).create(path.removeprefix("file://"))
