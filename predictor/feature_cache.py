"""Features kept by photo content and backbone, so that training again is quick and a killed extraction resumes."""

import io
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from howhard.errors import HowhardError
from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress
from predictor.features import Compute, Source
from predictor.learning import Photo


class ArrayCache:
    """An array for each content hash. Whatever changes the arrays must change `name`."""

    def __init__(self, name: str, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.name = name
        self._database = sqlite3.connect(folder / f"{name}.sqlite3", timeout=60, isolation_level=None)
        self._database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS arrays (photo TEXT PRIMARY KEY, npy BLOB NOT NULL);"
            "CREATE TABLE IF NOT EXISTS packs (name TEXT PRIMARY KEY)"
        )

    def lacking(self, photos: Iterable[str]) -> list[str]:
        query = "SELECT 1 FROM arrays WHERE photo = ?"
        return [photo for photo in photos if not self._database.execute(query, [photo]).fetchone()]

    def get(self, photo: str) -> np.ndarray:
        (npy,) = self._database.execute("SELECT npy FROM arrays WHERE photo = ?", [photo]).fetchone()
        return np.load(io.BytesIO(npy))

    def put(self, photo: str, array: np.ndarray) -> None:
        """Store a photo's array unless it has one, so that work under way never sees its features change."""
        np.save(stream := io.BytesIO(), array, allow_pickle=False)
        self._database.execute("INSERT OR IGNORE INTO arrays VALUES (?, ?)", [photo, stream.getvalue()])

    def packs(self) -> set[str]:
        """The names of the packs that `put_pack` has stored."""
        return {name for (name,) in self._database.execute("SELECT name FROM packs")}

    def put_pack(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        for photo, array in arrays.items():
            self.put(photo, array)
        self._database.execute("INSERT OR IGNORE INTO packs VALUES (?)", [name])

    def close(self) -> None:
        self._database.close()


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
                yield photo, cache.get(photo)
                continue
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
