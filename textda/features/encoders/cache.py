"""The disk cache of encoded texts. It holds hashes and vectors, never a text, and only its owner can read it."""

import os
import shutil
import sqlite3
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from textda.errors import TextdaError
from textda.locations import cache_folder

DEFAULT_MEGABYTES = 500
SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB);
"""
USED_BYTES = """
SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
DROP_OLDEST = "DELETE FROM vectors WHERE rowid IN (SELECT rowid FROM vectors ORDER BY rowid LIMIT 100)"


def vector_folder() -> Path:
    """Return the folder of cached vectors."""
    return cache_folder() / "encodings"


def size_limit() -> int:
    """Return the most bytes that the cache may take. Zero switches it off."""
    setting = os.environ.get("TEXTDA_VECTOR_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not setting.strip().isdecimal():
        raise TextdaError(f"TEXTDA_VECTOR_CACHE_MB is {setting!r}. Give a whole number, or 0 to cache nothing.")
    return int(setting) * 10**6


def clear_vectors() -> None:
    """Delete every cached vector."""
    if vector_folder().exists():
        shutil.rmtree(vector_folder())


class VectorCache:
    """Vectors by key. A cache that is off, full, read-only or damaged costs time and nothing else."""

    def __init__(self) -> None:
        self._limit, self._database = size_limit(), None
        if self._limit:
            with suppress(OSError, sqlite3.Error):
                self._database = _connect(vector_folder() / "vectors.sqlite")

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        """Return the vectors of those keys that the cache has, unless their checksums show damage."""
        found: dict[bytes, bytes] = {}
        if self._database:
            with suppress(sqlite3.Error):
                for key in keys:
                    for (value,) in self._database.execute("SELECT vector FROM vectors WHERE key = ?", (key,)):
                        found[key] = value
        whole = ((key, value) for key, value in found.items() if isinstance(value, bytes))
        return {key: value[4:] for key, value in whole if value[:4] == _checksum(key, value[4:])}

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        """Store vectors, and drop the oldest while the cache is over its limit."""
        if not (database := self._database):
            return
        with suppress(sqlite3.Error), database:
            rows = ((key, _checksum(key, vector) + vector) for key, vector in vectors.items())
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            while database.execute(USED_BYTES).fetchone()[0] > self._limit and database.execute(DROP_OLDEST).rowcount:
                pass

    def close(self) -> None:
        if self._database:
            self._database.close()


def _checksum(key: bytes, vector: bytes) -> bytes:
    """It covers the key too, since a damaged index can lead to another text's row."""
    return zlib.crc32(vector, zlib.crc32(key)).to_bytes(4)


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.parent.chmod(0o700)
    path.touch(0o600)
    database = sqlite3.connect(path, timeout=60)
    try:
        database.executescript(SCHEMA)
    except sqlite3.DatabaseError as error:
        database.close()
        if not isinstance(error, sqlite3.OperationalError):  # damaged, rather than busy: the next run starts anew
            path.unlink()
        raise
    return database
