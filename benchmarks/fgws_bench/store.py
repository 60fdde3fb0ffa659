"""Finished work, kept on disk so that a stopped run resumes. Several runs may share one store."""

import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any

from fgws_detect.errors import InputError


def digest(*parts: Any) -> str:
    return blake2b(json.dumps(parts, sort_keys=True, default=str).encode(), digest_size=12).hexdigest()


class Store:
    """JSON values under keys, and a folder for what is not JSON."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        try:
            # An attack on a GPU asks its victim from a thread of its own, one thread at a time.
            self._db = sqlite3.connect(folder / "store.sqlite", timeout=60, check_same_thread=False)
            self._db.execute("pragma synchronous = normal")
            self._db.execute(
                "create table if not exists kept (key text primary key, value text) without rowid"
            )
        except sqlite3.DatabaseError as error:
            raise InputError(f"the cache in {folder} cannot be used ({error}); remove it") from error

    def close(self) -> None:
        self._db.close()

    def find(self, keys: Sequence[str]) -> dict[str, Any]:
        query = "select key, value from kept where key in (select value from json_each(?))"
        return {key: json.loads(value) for key, value in self._db.execute(query, [json.dumps(list(keys))])}

    def put(self, values: Mapping[str, Any]) -> None:
        with self._db:
            rows = [(key, json.dumps(value)) for key, value in values.items()]
            self._db.executemany("insert or replace into kept values (?, ?)", rows)

    def kept(self, key: str, make: Callable[[], Any]) -> Any:
        """The value under `key`, made first if it is not there."""
        if not self.find([key]):
            self.put({key: make()})
        return self.find([key])[key]
