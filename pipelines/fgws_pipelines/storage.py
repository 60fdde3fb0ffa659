"""Files on any Beam file system.

Local paths go to the operating system instead: Beam would read the brackets in a folder's name as a pattern,
and does not wait for a file to reach the disk. S3 gets one client for all requests, with Beam's settings.
"""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import lru_cache
from typing import IO, Any

from apache_beam.io.aws.clients.s3 import boto3_client
from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems

from fgws_detect.errors import InputError
from fgws_detect.files import stores
from fgws_detect.files.s3 import S3Store
from fgws_detect.files.stores import reaching


class BeamStore(stores.RemoteStore):
    """Beam's own file systems, which take their settings from the pipeline's options."""

    def is_file(self, path: str) -> bool:
        if path == stores.bucket_of(path):
            return False
        with reaching(path):
            return bool(FileSystems.exists(path))

    def walk(self, folder: str) -> dict[str, int]:
        with reaching(folder):  # Beam lists only by pattern, and has no way to escape a wildcard.
            (result,) = FileSystems.match([re.sub(r"[*[]", "?", folder) + "/**"])
        sizes = sorted((found.path, found.size_in_bytes) for found in result.metadata_list)
        return {
            path: size for path, size in sizes if path.startswith(folder + "/") and not path.endswith("/")
        }

    @contextmanager
    def read(self, path: str) -> Iterator[IO[bytes]]:
        with reaching(path):
            stream = FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)
        with closing(stream):
            yield stream

    def send(self, file: str, path: str) -> None:
        with (
            open(file, "rb") as whole,
            reaching(path, "write"),
            closing(FileSystems.create(path, compression_type=CompressionTypes.UNCOMPRESSED)) as upload,
        ):
            shutil.copyfileobj(whole, upload, stores.BLOCK)

    def copy(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        if not sources:
            return
        with reaching(targets[0]):
            FileSystems.copy(list(sources), list(targets))
        folder = targets[0].rpartition("/")[0]
        if lost := set(targets) - set(self.walk(folder)):  # Not every file system raises.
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
    if stores.is_local(path):
        return stores.LocalStore()
    if stores.query_of(path):
        raise InputError(
            f"Beam takes no settings from a URL, as in {path}: use options such as --s3_region_name"
        )
    if not path.startswith("s3://"):
        return BeamStore()
    with reaching(path):
        return _s3_store(_Same(FileSystems.get_filesystem(path)._options))


class _Same:
    """A key for a cache that is equal only for the very same object, which need not be hashable."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value


@lru_cache(maxsize=1)
def _s3_store(options: _Same) -> S3Store:
    return S3Store(boto3_client.Client(options.value or {}).client)


def create(path: str) -> AbstractContextManager[IO[bytes]]:
    return stores.atomic_file(path, store_of=store_of)
