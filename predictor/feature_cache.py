"""Features kept by photo content and backbone, so that training again is quick and a killed extraction resumes."""

import io
import logging
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from howhard.errors import HowhardError
from howhard.files.checksums import sealed, unsealed
from howhard.files.photos import DamagedPhoto
from howhard.files.private import sqlite_files
from howhard.progress import Progress
from predictor.features import Compute, Source
from predictor.learning import Photo

logger = logging.getLogger(__name__)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)  # the last is of a damaged schema


class ArrayCache:
    """An array for each content hash. Whatever changes the arrays must change `name`.

    A damaged array is forgotten, and a damaged database is begun again.
    """

    def __init__(self, name: str, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.name, self._path = name, folder / f"{name}.sqlite3"
        self._database: sqlite3.Connection | None = None

    def lacking(self, photos: Iterable[str]) -> list[str]:
        return [photo for photo in photos if self._npy(photo) is None]

    def get(self, photo: str) -> np.ndarray | None:
        return None if (npy := self._npy(photo)) is None else np.load(io.BytesIO(npy))

    def put(self, photo: str, array: np.ndarray) -> None:
        """Store a photo's array unless it has one, so that work under way never sees its features change."""
        np.save(stream := io.BytesIO(), array, allow_pickle=False)
        self._run("INSERT OR IGNORE INTO arrays VALUES (?, ?)", photo, sealed(photo, stream.getvalue()))

    def packs(self) -> set[str]:
        """The names of the packs that `put_pack` has stored."""
        return {name.decode(errors="replace") for name in self._run("SELECT CAST(name AS BLOB) FROM packs") if name}

    def put_pack(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        for photo, array in arrays.items():
            self.put(photo, array)
        self._run("INSERT OR IGNORE INTO packs VALUES (?)", name)

    def forget(self, photos: Iterable[str]) -> None:
        self._run("PRAGMA secure_delete=ON")
        for photo in photos:
            self._run("DELETE FROM arrays WHERE photo = ?", photo)

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _npy(self, photo: str) -> bytes | None:
        for stored in self._run("SELECT ifnull(CAST(npy AS BLOB), x'') FROM arrays WHERE photo = ?", photo):
            if unsealed(photo, stored) or _is_bare_npy(stored):
                return stored
            self._run("DELETE FROM arrays WHERE photo = ?", photo)
        return None

    def _run(self, query: str, *values: str | bytes, may_begin_again: bool = True) -> list[bytes]:
        """The first column of the result."""
        try:
            if not self._database:
                self._database = sqlite3.connect(self._path, timeout=60, isolation_level=None)
                self._database.executescript(
                    "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                    "CREATE TABLE IF NOT EXISTS arrays (photo TEXT PRIMARY KEY, npy BLOB NOT NULL);"
                    "CREATE TABLE IF NOT EXISTS packs (name TEXT PRIMARY KEY)"
                )
            return [row[0] for row in self._database.execute(query, values)]
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # SQLite's message may quote the damaged bytes
            self.close()
            if not may_begin_again or getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF not in _DAMAGE:
                raise HowhardError(f"{self._path}: this cache of features cannot be used ({error})") from error
        logger.warning("%s is damaged; its features are extracted again", self._path)
        for file in sqlite_files(self._path):
            file.unlink(missing_ok=True)
        return self._run(query, *values, may_begin_again=False)


def _is_bare_npy(stored: bytes) -> bool:
    """As earlier releases wrote them, with no checksum. They may have taken hours, so they are kept."""
    try:
        np.lib.format.read_array(stream := io.BytesIO(stored))
    except Exception:  # numpy parses the header as Python, which fails in many ways
        return False
    return not stream.read()


@dataclass(frozen=True)
class Portable:
    """A computation of features, with the plain values from which another machine can set up the same one."""

    compute: Compute
    kind: str
    """`vectors`, `crops` or `baselines`: those that `predictor.rebuilding` knows."""
    settings: Mapping[str, Any]
    """JSON values."""

    def __call__(self, sources: Iterable[Source]) -> Iterable[np.ndarray | DamagedPhoto]:
        return self.compute(sources)


Filler = Callable[[ArrayCache, Mapping[str, Source], Portable, Callable[[int], None]], None]
"""Puts these photos' arrays into the cache with the help of other machines, and reports how many it has done."""
FILLER: ContextVar[Filler | None] = ContextVar("filler", default=None)


def cached_by_hash(
    name: str, photos: Sequence[Photo], compute: Compute, folder: Path, step: str, progress: Progress
) -> Iterator[tuple[str, np.ndarray]]:
    """Each distinct content hash, in order, with its array. Only those not in the cache `name` are computed.

    A damaged photo stops the work, and is named.
    """
    sources = {photo.content_hash: photo.source for photo in photos}
    with closing(ArrayCache(name, folder)) as cache:
        missing = {photo: sources[photo] for photo in cache.lacking(sources)}
        if missing and (fill := FILLER.get()) and isinstance(compute, Portable):
            known = len(sources) - len(missing)
            fill(cache, missing, compute, lambda done: progress(step, known + done, len(sources)))
            missing = {photo: sources[photo] for photo in cache.lacking(missing)}  # such as a damaged one
            step = "Reading the features"
        computed = iter(compute(list(missing.values())) if missing else ())
        for done, photo in enumerate(sources):
            progress(step, done, len(sources))
            if photo not in missing:
                if (kept := cache.get(photo)) is not None:
                    yield photo, kept
                    continue
                # The cache has been begun again since it was looked through.
                missing = dict(islice(sources.items(), done, None))
                computed = iter(compute(list(missing.values())))
            if isinstance(array := next(computed), DamagedPhoto):
                raise HowhardError(f"image {next(each.name for each in photos if each.content_hash == photo)}: {array}")
            cache.put(photo, array)
            yield photo, array
        progress(step, len(sources), len(sources))


def cached_rows(
    name: str, photos: Sequence[Photo], compute: Compute, folder: Path, step: str, progress: Progress
) -> np.ndarray:
    rows = defaultdict(list)
    for row, photo in enumerate(photos):
        rows[photo.content_hash].append(row)
    stacked = np.empty(0)
    for key, array in cached_by_hash(name, photos, compute, folder, step, progress):
        if not stacked.size:  # filled in place, because stacking at the end would hold it all twice
            stacked = np.empty((len(photos), *array.shape), array.dtype)
        stacked[rows[key]] = array
    return stacked
