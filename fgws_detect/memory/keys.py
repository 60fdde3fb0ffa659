"""The secret with which a memory's fingerprints are made, and the record of it that is stored with them."""

import os
import secrets
from hashlib import sha256
from typing import Any

from fgws_detect.errors import InputError
from fgws_detect.lexicons.hashing import digests

FORMAT = 1
KEY_VARIABLE = "FGWS_MEMORY_KEY"


def new_key() -> bytes:
    """That of the environment, if it has one."""
    return _given_key() or secrets.token_bytes(32)


def record_of(key: bytes) -> dict[str, Any]:
    """The environment's key is never stored."""
    return {
        "format": FORMAT,
        "key": None if key == _given_key() else key.hex(),
        "key_check": _check_value(key),
    }


def key_in(record: dict[str, Any], of: str) -> bytes:
    if record["format"] > FORMAT:
        raise InputError(f"{of} has format {record['format']}: upgrade fgws-detect")
    key = bytes.fromhex(record["key"]) if record["key"] else _given_key()
    if key is None or _check_value(key) != record["key_check"]:
        raise InputError(f"{of} needs the {KEY_VARIABLE} that it was made with")
    return key


def _given_key() -> bytes | None:
    return sha256(os.fsencode(given)).digest() if (given := os.environ.get(KEY_VARIABLE)) else None


def _check_value(key: bytes) -> str:
    return digests([""], key, b"check").tobytes().hex()
