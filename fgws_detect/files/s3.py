"""S3, through boto3. pyarrow's client cannot abort an upload."""

import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any
from urllib.parse import parse_qsl, unquote, urlsplit

import boto3
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import ClientError

from fgws_detect.errors import InputError

from . import stores
from .stores import reaching

_MOST_DELETED_AT_ONCE = 1000
_FORBIDDEN, _NOT_FOUND = 403, 404


def connect(bucket: str) -> Any:
    """A client with the environment's settings, and those that pyarrow would take from the URL."""
    url = urlsplit(bucket)
    settings = dict(parse_qsl(url.query))
    scheme, endpoint = settings.pop("scheme", "https"), settings.pop("endpoint_override", None)
    arguments = {
        "region_name": settings.pop("region", None),
        "endpoint_url": f"{scheme}://{endpoint}" if endpoint and "://" not in endpoint else endpoint,
        "verify": settings.pop("tls_ca_file_path", None),
    }
    if settings:
        raise InputError(
            f"an S3 URL has no setting {min(settings)}: use region, endpoint_override, scheme or tls_ca_file_path"
        )
    session = boto3.Session(*(part and unquote(part) for part in (url.username, url.password)))
    config = Config(
        signature_version=None if session.get_credentials() else UNSIGNED,  # for public buckets
        request_checksum_calculation="when_required",  # Many S3-compatible servers refuse newer checksums.
    )
    return session.client("s3", config=config, **arguments)


class S3Store(stores.RemoteStore):
    """It needs no rights beyond those to the prefixes that it is asked about."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def is_file(self, path: str) -> bool:
        bucket, key = location(path).values()
        if not key or key.endswith("/"):
            return False
        with reaching(path):
            if (status := _status(self._client.head_object, Bucket=bucket, Key=key)) != _FORBIDDEN:
                return status != _NOT_FOUND
            # Under a policy for one prefix, that is also the answer for a missing key, and for the prefix itself.
            listing = partial(self._client.list_objects_v2, Bucket=bucket, MaxKeys=1)
            is_prefix = _status(listing, Prefix=key) == _FORBIDDEN
            found = listing(Prefix=key + "/" if is_prefix else key).get("Contents", ())
            return any(one["Key"] == key for one in found)

    def walk(self, folder: str) -> dict[str, int]:
        place, bucket = location(stores.join(stores.absolute(folder), "")), stores.bucket_of(folder)
        pages = self._client.get_paginator("list_objects_v2").paginate(
            Bucket=place["Bucket"], Prefix=place["Key"]
        )
        with reaching(folder):
            sizes = {one["Key"]: one["Size"] for page in pages for one in page.get("Contents", ())}
        return {stores.join(bucket, key): sizes[key] for key in sorted(sizes) if not key.endswith("/")}

    def read(self, path: str) -> IO[bytes]:
        return io.BufferedReader(_Download(self._client, path), stores.BLOCK)

    def check_bucket(self, path: str) -> None:
        """A refusal is no error here, since a policy may allow writing and forbid this question."""
        bucket = location(path)["Bucket"]
        with reaching(path), suppress(ClientError):
            if _status(self._client.head_bucket, Bucket=bucket) == _NOT_FOUND:
                raise InputError(f"cannot write {path}: there is no bucket s3://{bucket}")

    def send(self, file: str, path: str) -> None:
        """A multipart upload that fails, or is interrupted, is aborted."""
        with reaching(path, "write"):
            self._client.upload_file(file, **location(path))

    def delete(self, paths: Sequence[str]) -> None:
        for start in range(0, len(paths), _MOST_DELETED_AT_ONCE):
            places = [location(path) for path in paths[start : start + _MOST_DELETED_AT_ONCE]]
            keys = {"Objects": [{"Key": place["Key"]} for place in places], "Quiet": True}
            with reaching(paths[start], "delete"):
                answer = self._client.delete_objects(Bucket=places[0]["Bucket"], Delete=keys)
            for refused in answer.get("Errors", ()):
                path = stores.join(stores.bucket_of(paths[start]), refused["Key"])
                raise InputError(f"cannot delete {path}: {refused['Code']}")


class _Download(io.RawIOBase):
    """Reads one version of an object, a range at a time: S3 would close one long request of a slow reader."""

    def __init__(self, client: Any, path: str) -> None:
        with reaching(path, "read"):
            head = client.head_object(**location(path))
        self._client, self._path, self._version = client, path, head["ETag"]
        self._size: int = head["ContentLength"]
        self._at = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def readall(self) -> bytes:
        return self._next(self._size)

    def readinto(self, buffer: Any) -> int:
        data = self._next(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _next(self, most: int) -> bytes:
        end = min(self._at + most, self._size)
        if end <= self._at:
            return b""
        wanted = {"Range": f"bytes={self._at}-{end - 1}", "IfMatch": self._version}
        with reaching(self._path, "read"):
            data: bytes = self._client.get_object(**location(self._path), **wanted)["Body"].read()
        self._at += len(data)
        return data


def location(url: str) -> dict[str, str]:
    """An object's bucket and key, as boto3 takes them."""
    bucket, _, key = stores.without_query(url).partition("://")[2].partition("/")
    return {"Bucket": bucket.rpartition("@")[2], "Key": key}


def _status(request: Callable[..., Any], **arguments: str) -> int | None:
    """The status of a request that is forbidden or finds nothing. Any other error is raised."""
    try:
        request(**arguments)
    except ClientError as error:
        if (status := error.response["ResponseMetadata"]["HTTPStatusCode"]) in (_FORBIDDEN, _NOT_FOUND):
            return int(status)
        raise
    return None
