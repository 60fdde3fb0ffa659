"""S3, through boto3. pyarrow's client cannot abort an upload, and Beam's overlooks a copy that is refused."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
        request_checksum_calculation="when_required",  # Many servers other than Amazon's know no others.
    )
    return session.client("s3", config=config, **arguments)


class S3Store(stores.RemoteStore):
    """It needs no rights beyond those to the prefixes that it is asked about."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def is_file(self, path: str) -> bool:
        place = _place(path)
        if not place["Key"] or place["Key"].endswith("/"):
            return False
        with reaching(path):
            try:
                return bool(self._client.head_object(**place))
            except ClientError as error:
                if _status(error) == _NOT_FOUND:
                    return False
                if _status(error) != _FORBIDDEN:
                    raise
            # Under a policy for one prefix, that is also the answer for a missing key, and for the prefix itself.
            try:
                return self._first_key(place["Bucket"], place["Key"]) == place["Key"]
            except ClientError as error:
                if _status(error) != _FORBIDDEN:
                    raise
            self._first_key(place["Bucket"], place["Key"] + "/")  # which raises unless it is that prefix
            return False

    def _first_key(self, bucket: str, prefix: str) -> str | None:
        found = self._client.list_objects_v2(Bucket=bucket, Prefix=prefix, MaxKeys=1).get("Contents")
        return found[0]["Key"] if found else None

    def walk(self, folder: str) -> dict[str, int]:
        place, bucket = _place(stores.join(stores.absolute(folder), "")), stores.bucket_of(folder)
        pages = self._client.get_paginator("list_objects_v2").paginate(
            Bucket=place["Bucket"], Prefix=place["Key"]
        )
        with reaching(folder):
            sizes = {one["Key"]: one["Size"] for page in pages for one in page.get("Contents", ())}
        return {stores.join(bucket, key): sizes[key] for key in sorted(sizes) if not key.endswith("/")}

    @contextmanager
    def read(self, path: str) -> Iterator[IO[bytes]]:
        with io.BufferedReader(_Download(self._client, path), stores.BLOCK) as stream:
            yield stream

    def check_bucket(self, path: str) -> None:
        with reaching(path):
            try:
                self._client.head_bucket(Bucket=(bucket := _place(path)["Bucket"]))
            except ClientError as error:  # One may well write to a bucket that one may not ask about.
                if _status(error) == _NOT_FOUND:
                    raise InputError(f"cannot write {path}: there is no bucket s3://{bucket}") from None

    def send(self, file: str, path: str) -> None:
        """A multipart upload that fails, or is interrupted, is aborted."""
        with reaching(path, "write"):
            self._client.upload_file(file, **_place(path))

    def copy(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        for source, target in zip(sources, targets, strict=True):
            with reaching(target, "write"):
                self._client.copy(_place(source), **_place(target))

    def delete(self, paths: Sequence[str]) -> None:
        for start in range(0, len(paths), _MOST_DELETED_AT_ONCE):
            places = [_place(path) for path in paths[start : start + _MOST_DELETED_AT_ONCE]]
            keys = {"Objects": [{"Key": place["Key"]} for place in places], "Quiet": True}
            with reaching(paths[start], "delete"):
                answer = self._client.delete_objects(Bucket=places[0]["Bucket"], Delete=keys)
            for refused in answer.get("Errors", ()):
                path = stores.join(stores.bucket_of(paths[start]), refused["Key"])
                raise InputError(f"cannot delete {path}: {refused['Code']}")


class _Download(io.RawIOBase):
    """One version of an object, a range at a time, as a slow reader's connection would be closed."""

    def __init__(self, client: Any, path: str) -> None:
        with reaching(path, "read"):
            head = client.head_object(**_place(path))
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
            data: bytes = self._client.get_object(**_place(self._path), **wanted)["Body"].read()
        self._at += len(data)
        return data


def _place(url: str) -> dict[str, str]:
    bucket, _, key = stores.without_query(url).partition("://")[2].partition("/")
    return {"Bucket": bucket.rpartition("@")[2], "Key": key}


def _status(error: ClientError) -> int:
    return int(error.response["ResponseMetadata"]["HTTPStatusCode"])
