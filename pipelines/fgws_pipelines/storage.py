"""Files on any Beam file system, with the copying and moving that the job needs.

Local paths go to the operating system instead: Beam would read the brackets in a folder's name as a pattern,
and does not wait for a file to reach the disk. S3 gets one client for all requests, with Beam's settings.
"""

import os
import re
import shutil
import uuid
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

from apache_beam.io.aws.clients.s3 import boto3_client
from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems

from fgws_detect.errors import InputError
from fgws_detect.files import s3, stores
from fgws_detect.files.stores import reaching


class JobStore(stores.Store):
    """A store in which a job can stage its shards and then publish them."""

    @abstractmethod
    def copy(self, sources: Sequence[str], targets: Sequence[str]) -> None: ...

    @abstractmethod
    def delete(self, paths: Sequence[str]) -> None: ...

    def move(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        self.copy(sources, targets)
        self.delete(sources)

    def delete_folder(self, folder: str) -> None:
        self.delete(list(self.walk(folder)))


class Disk(stores.LocalStore, JobStore):
    def copy(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        for source, target in zip(sources, targets, strict=True):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            try:
                os.link(source, target)  # which takes no time and no room
            except OSError:
                with self.read(source) as content, self.create(target, like=source) as stream:
                    shutil.copyfileobj(content, stream)

    def move(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        for source, target in zip(sources, targets, strict=True):
            os.replace(source, target)

    def delete(self, paths: Sequence[str]) -> None:
        for path in paths:
            Path(path).unlink(missing_ok=True)

    def delete_folder(self, folder: str) -> None:
        with suppress(FileNotFoundError):
            os.rename(folder, doomed := f"{folder}-{uuid.uuid4().hex[:6]}")  # out of any writer's reach
            shutil.rmtree(doomed, ignore_errors=True)


class S3(s3.S3Store, JobStore):
    """Beam's own client overlooks a copy that is refused."""

    def copy(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        for source, target in zip(sources, targets, strict=True):
            with reaching(target, "write"):
                self._client.copy(s3.location(source), **s3.location(target))


class BeamStore(stores.RemoteStore, JobStore):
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

    def read(self, path: str) -> IO[bytes]:
        with reaching(path):
            return FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)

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


def store_of(path: str) -> JobStore:
    if stores.is_local(path):
        return Disk()
    if stores.query_of(path):
        raise InputError(
            f"Beam takes no settings from a URL, as in {path}: use options such as --s3_region_name"
        )
    if not path.startswith("s3://"):
        return BeamStore()
    with reaching(path):
        return _s3_store(FileSystems.get_filesystem(path)._options)


_last_s3: tuple[Any, S3] | None = None


def _s3_store(options: Any) -> S3:
    """The same client for as long as Beam has the same options. They may be a dict, which `lru_cache` refuses."""
    global _last_s3
    if (last := _last_s3) is None or last[0] is not options:
        last = _last_s3 = options, S3(boto3_client.Client(options or {}).client)
    return last[1]
